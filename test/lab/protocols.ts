// The three wire formats that the agents speak to their providers, as server-sent events.
// `read` reduces a request to its user messages and tool results; `send` plays one move.

/** What every answer reports. `input` leaves `cached` out; OpenAI's formats add the two. */
export const USAGE = { input: 100, cached: 40, output: 20 };

let serial = 0;
const newId = (kind) => `${kind}_${++serial}`;
const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n");
const allInput = USAGE.input + USAGE.cached;

const messages = {
  read: (body) =>
    body.messages
      .filter(({ role }) => role === "user")
      .flatMap(({ content }) => (typeof content === "string" ? [{ text: content }] : content))
      .map((block) => (block.type === "tool_result" ? { result: textOf(block.content) } : { user: block.text ?? "" })),
  send(emit, { text, name, args }, model) {
    const usage = {
      input_tokens: USAGE.input,
      cache_read_input_tokens: USAGE.cached,
      cache_creation_input_tokens: 0,
      output_tokens: 1,
    };
    const block = name ? { type: "tool_use", id: newId("toolu"), name, input: {} } : { type: "text", text: "" };
    const delta = name ? { type: "input_json_delta", partial_json: args } : { type: "text_delta", text };
    emit({
      type: "message_start",
      message: { id: newId("msg"), type: "message", role: "assistant", model, content: [], usage },
    });
    emit({ type: "content_block_start", index: 0, content_block: block });
    emit({ type: "content_block_delta", index: 0, delta });
    emit({ type: "content_block_stop", index: 0 });
    emit({
      type: "message_delta",
      delta: { stop_reason: name ? "tool_use" : "end_turn" },
      usage: { output_tokens: USAGE.output },
    });
    emit({ type: "message_stop" });
  },
};

const chat = {
  read: (body) =>
    body.messages.flatMap(({ role, content }) =>
      role === "user" ? { user: textOf(content) } : role === "tool" ? { result: textOf(content) } : [],
    ),
  send(emit, { text, name, args }, model) {
    const chunk = { id: newId("chatcmpl"), object: "chat.completion.chunk", created: 0, model };
    const delta = name
      ? { tool_calls: [{ index: 0, id: newId("call"), type: "function", function: { name, arguments: args } }] }
      : { content: text };
    const usage = {
      prompt_tokens: allInput,
      completion_tokens: USAGE.output,
      total_tokens: allInput + USAGE.output,
      prompt_tokens_details: { cached_tokens: USAGE.cached },
    };
    emit({ ...chunk, choices: [{ index: 0, delta: { role: "assistant", ...delta }, finish_reason: null }] });
    emit({ ...chunk, choices: [{ index: 0, delta: {}, finish_reason: name ? "tool_calls" : "stop" }] });
    emit({ ...chunk, choices: [], usage });
    emit("[DONE]");
  },
};

const responses = {
  read: (body) =>
    body.input.flatMap((item) =>
      item.role === "user"
        ? { user: textOf(item.content) }
        : item.type?.endsWith("_call_output")
          ? { result: textOf(item.output) }
          : [],
    ),
  send(emit, { text, name, namespace, args, custom }, model) {
    const id = newId("resp");
    const call = custom ? { type: "custom_tool_call", input: args } : { type: "function_call", arguments: args };
    const item = name
      ? { ...call, id: newId("fc"), call_id: newId("call"), name, namespace }
      : {
          type: "message",
          id: newId("msg"),
          role: "assistant",
          content: [{ type: "output_text", text, annotations: [] }],
        };
    const usage = {
      input_tokens: allInput,
      input_tokens_details: { cached_tokens: USAGE.cached },
      output_tokens: USAGE.output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: allInput + USAGE.output,
    };
    emit({ type: "response.created", response: { id, model } });
    emit({ type: "response.output_item.added", output_index: 0, item: name ? item : { ...item, content: [] } });
    if (!name)
      emit({ type: "response.output_text.delta", item_id: item.id, output_index: 0, content_index: 0, delta: text });
    emit({ type: "response.output_item.done", output_index: 0, item });
    emit({ type: "response.completed", response: { id, model, status: "completed", output: [item], usage } });
  },
};

export const PROTOCOLS = { "/v1/messages": messages, "/v1/chat/completions": chat, "/v1/responses": responses };
