import { type Fields, fields, number, parseJson, records, text } from "../../core/json.ts";
import { type Entry, type Transcripts, timeOf } from "../transcript.ts";

// Anchored, because a command that prints another transcript has the same words in its output.
const CREATED = /^(?:(?:Created|Completed) At: .*\n)*\s*Created the following subagents?:/;

export const transcripts: Transcripts = {
  source: (conversation, home) => ({
    folder: `${home}/.gemini/antigravity-cli/brain`,
    patterns: [`${conversation}/.system_generated/logs/transcript.jsonl`],
  }),
  reader(conversation) {
    // Results carry no call id, so subagents get the roles of the last request, in order.
    let roles: (string | undefined)[] = [];
    return (step) => {
      const at = timeOf(step.created_at);
      if (at === undefined) return [];
      const id = `${conversation} ${number(step.step_index) ?? at}`;
      const content = text(step.content) ?? "";
      if (step.type === "USER_INPUT") return [{ type: "prompt", at, id, text: requestIn(content) }];
      if (step.type === "PLANNER_RESPONSE") {
        roles = records(step.tool_calls).flatMap(rolesIn);
        return response(step, id, at);
      }
      // A result is GENERIC or, in older releases, named after its tool. Either way its call is already counted.
      if (!CREATED.test(content)) return [];
      return [...content.matchAll(/"conversationId"\s*:\s*"([^"]+)"/g)].map(
        ([, subagent = ""]): Entry => ({ type: "subagent", at, id: subagent, name: roles.shift() }),
      );
    };
  },
  grainMs: 1000,
  receiptOmitsSubagents: true,
};

function response(step: Fields, id: string, at: number): Entry[] {
  // Older releases write no token fields.
  const usage = {
    input: number(step.input_tokens),
    cached: number(step.cache_read_tokens),
    output: number(step.output_tokens),
  };
  return [
    { type: "reply", at, id, model: text(step.model), usage },
    ...records(step.tool_calls).map(
      ({ name }, index): Entry => ({ type: "tool", at, id: `${id} ${index}`, name: text(name) ?? "tool" }),
    ),
  ];
}

function requestIn(content: string): string {
  return /<USER_REQUEST>(.*?)(?:<\/USER_REQUEST>|$)/s.exec(content)?.[1] ?? content;
}

function rolesIn({ args }: Fields): (string | undefined)[] {
  const { Subagents } = fields(args);
  return records(typeof Subagents === "string" ? parseJson(Subagents) : Subagents).map(({ Role }) => text(Role));
}
