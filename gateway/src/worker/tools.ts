// A provider runs some tools itself, at a price that no token count shows, and on hosts that nobody has allowed.
import { type ApiFormat, type Json, object } from "./api-formats.ts";

/** The types of the tools that an agent runs. Anthropic's have none. */
const OWN_TOOLS: unknown[] = [undefined, "function", "custom", "namespace", "local_shell"];

/** All that a coding run may say in a call. Others choose a dearer tier, several answers, or what a provider has stored. */
const FIELDS = [
  ...["messages", "input", "system", "instructions", "tools", "tool_choice", "parallel_tool_calls"],
  ...["max_tokens", "max_completion_tokens", "max_output_tokens", "stream", "stream_options", "include"],
  ...["temperature", "top_p", "top_k", "stop", "stop_sequences", "thinking", "reasoning", "reasoning_effort"],
  ...["text", "response_format", "output_config", "context_management", "metadata", "prompt_cache_key", "store"],
];

/** Takes every tool out of a request, since codex cannot be told to offer none. Returns its conversation. */
export function dropTools(request: Json, format: ApiFormat): unknown[] {
  for (const field of ["tools", "tool_choice", "parallel_tool_calls"]) delete request[field];
  return [request[format.conversation]].flat().filter((item) => !listsTools(item));
}

/** Holds a coding run's request, which any of its commands may have written, to its model and its own tools. Returns its conversation. */
export function keepOwnTools(request: Json, format: ApiFormat, model: string): unknown[] {
  for (const field of Object.keys(request)) if (!FIELDS.includes(field)) delete request[field];
  // claude reads a suffix such as [1m] itself, and sends the rest.
  request.model = model.replace(/\[.*\]$/, "");
  const conversation = [request[format.conversation]].flat();
  for (const holder of [request, ...conversation.filter(listsTools).map(object)])
    holder.tools &&= [holder.tools].flat().filter(isOwn);
  return conversation;
}

function listsTools(item: unknown): boolean {
  return object(item).type === "additional_tools";
}

function isOwn(tool: unknown): boolean {
  const { type, execution } = object(tool);
  return OWN_TOOLS.includes(type) || (type === "tool_search" && execution === "client");
}
