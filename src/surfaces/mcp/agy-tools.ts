import * as z from "zod/mini";
import { listModels } from "../../api/agents.ts";
import { positive } from "../../api/delegation/parameters.ts";
import { reply } from "../../api/delegation/reply.ts";
import { sessionHolding } from "../../api/runs.ts";
import { described } from "../../core/parameters.ts";
import { argument, phrase } from "../../core/validation.ts";
import { errandWait } from "./core-tools.ts";
import { DELEGATES, type Tool, tool } from "./tool.ts";

// The names and defaults that users of the agy-mcp server have in their prompts and settings.

const DEFAULT_TIMEOUT_SECONDS = 300;

const prompt = z.string();
const timeout_seconds = described(positive, `The run's deadline. Default: ${DEFAULT_TIMEOUT_SECONDS}`);

export const AGY_TOOLS: Tool[] = [
  tool({
    name: "agy_prompt",
    description:
      "Give agy (Google Antigravity) a task in a new conversation. If it is still `running` after 50 s, call errand_wait.",
    parameters: z.strictObject({
      prompt,
      cwd: z.optional(phrase),
      add_dirs: described(z.array(phrase), "More folders for the workspace"),
      mode: described(z.enum(["accept-edits", "plan"]), "accept-edits (default) may edit; plan is read-only"),
      model: described(argument, "A label or id from agy_models"),
      effort: described(argument, "Such as low, medium or high (default for a model with levels)"),
      timeout_seconds,
    }),
    annotations: DELEGATES,
    answer: ({ add_dirs, mode, timeout_seconds = DEFAULT_TIMEOUT_SECONDS, ...passed }, call) =>
      call.run(() => ({
        ...passed,
        agent: "agy",
        posture: mode === "plan" ? "readonly" : "edit",
        ownRules: mode !== "plan",
        addDirs: add_dirs,
        timeoutMs: timeout_seconds * 1000,
        staysWarm: true,
      })),
  }),
  tool({
    name: "agy_conversation",
    description: "Continue a conversation with agy, in the folder, mode and model that it began with.",
    parameters: z.strictObject({ conversation_id: argument, prompt, timeout_seconds }),
    annotations: DELEGATES,
    answer: ({ conversation_id: conversation, prompt, timeout_seconds = DEFAULT_TIMEOUT_SECONDS }, call) =>
      call.run(() => {
        const request = { prompt, timeoutMs: timeout_seconds * 1000, staysWarm: true };
        const session = sessionHolding(conversation, "agy", call.bounds.folder);
        if (session) return { ...request, session };
        const warning = `errand did not begin this conversation, so it goes on in ${call.bounds.folder} with accept-edits.`;
        return { ...request, agent: "agy", posture: "edit", ownRules: true, conversation, warnings: [warning] };
      }),
  }),
  tool({
    name: "agy_models",
    description: "List the models that agy offers this account now.",
    parameters: z.strictObject({}),
    annotations: { readOnlyHint: true, openWorldHint: true },
    answer: async () => reply({ models: (await listModels("agy", false)).map(({ id, name }) => ({ id, name })) }),
  }),
  errandWait,
];
