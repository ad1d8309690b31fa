import type { ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import * as z from "zod/mini";
import { listModels } from "../../api/agents.ts";
import { Bounds } from "../../api/delegation/bounds.ts";
import { delegatedRequest } from "../../api/delegation/delegate.ts";
import { runParameters } from "../../api/delegation/parameters.ts";
import { type Reply, refusal, reply } from "../../api/delegation/reply.ts";
import { reportOf } from "../../api/delegation/report.ts";
import { type Problem, problemOf } from "../../core/failure.ts";
import { described, jsonSchemaOf, readArguments } from "../../core/parameters.ts";
import { printable } from "../../core/printable.ts";
import { argument, phrase } from "../../core/validation.ts";
import { type Picture, picturesOf } from "../../features/media/pictures.ts";
import { MEDIA_TOOLS } from "../../features/media/tools.ts";
import { explainDenial } from "../../system/host.ts";
import { Conversation } from "./conversation.ts";
import type { FollowOptions } from "./follow.ts";
import type { Host } from "./host.ts";
import { resultText, withoutRoutine } from "./result.ts";
import { WORDING } from "./wording.ts";
import { perform, type Work } from "./work.ts";

type Result = Reply & { pictures?: Picture[] };

const injectContext = described(
  z.boolean(),
  "Send the project's state, recent messages and memory along. Default: the user's setting",
);

const agyParameters = z.strictObject({
  prompt: z.string(),
  mode: described(
    z.enum(["chat", "image", "analyze"]),
    "chat (default) and analyze are read-only; image makes a picture",
  ),
  model: described(argument, "A label or id from agy_models"),
  effort: z.optional(argument),
  newConversation: z.optional(z.boolean()),
  addDir: described(phrase, "One more folder for the workspace"),
  filePath: described(phrase, "A text, image, audio or video file to look at"),
  yolo: described(z.boolean(), "Let agy edit files and run any command, unasked. Only if the user wants that"),
  injectContext,
});

const errandParameters = z.extend(runParameters, {
  agent: described(phrase, "agy, claude, opencode, pi, codex, or one from the user's config"),
  posture: described(
    runParameters.shape.posture.def.innerType,
    "edit: edits, and commands that only look. confined: any command, in a sandbox. supervised: the user approves each. autonomous: anything, so only if the user wants that",
  ),
  worktree: described(z.boolean(), "Work in a private copy, whose changes can be applied afterwards"),
  checks: described(
    z.array(phrase),
    "Names of checks in the user's config or the project file; errand runs them afterwards",
  ),
  wait_seconds: described(
    z.number().check(z.nonnegative()),
    "Return after this long, and leave it running. Default: wait for the end",
  ),
  injectContext,
});

/** Registers the 13 tools. `closing` aborts when pi's session ends. */
export function registerTools(host: Host, closing: AbortSignal): void {
  const conversation = (context: ExtensionContext): Conversation => new Conversation(host, context);

  offer(
    "agy",
    "Ask agy (Google Antigravity), which also sees, hears and draws. It remembers this session's earlier turns.",
    agyParameters,
    ({ newConversation, injectContext, ...turn }, following) => {
      const current = conversation(following.context);
      if (newConversation) current.startAfresh();
      return report({ ...current.work(turn), injectContext }, following);
    },
  );
  for (const { name, description, parameters, takesContext, request } of Object.values(MEDIA_TOOLS)) {
    const schema = takesContext ? z.extend(parameters, { injectContext }) : parameters;
    offer<{ injectContext?: boolean | undefined }>(
      name,
      description,
      schema,
      ({ injectContext, ...given }, following) =>
        report(
          { injectContext: takesContext && injectContext, request: (folder) => request(given, { folder }) },
          following,
        ),
    );
  }
  offer(
    "agy_models",
    "List the models that agy offers this account now.",
    z.strictObject({}),
    async (_, { show, abort }) => {
      show("asking agy", "");
      return reply({ models: (await listModels("agy", false, abort)).map(({ id, name }) => ({ id, name })) });
    },
  );
  offer(
    "agy_conversation",
    "Show the id of the conversation with agy, list this session's, or start a new one.",
    z.strictObject({ action: z.enum(["id", "list", "reset"]) }),
    async ({ action }, { context }) => {
      const current = conversation(context);
      if (action === "reset") current.startAfresh();
      return reply({
        conversation: current.id ?? null,
        all: action === "list" ? current.all().filter(Boolean) : undefined,
      });
    },
  );
  offer(
    "errand",
    "Hand a task to another coding agent and get a receipt. Trust `outcome`, `changes` and `checks` over the answer.",
    errandParameters,
    ({ injectContext, ...given }, following) => {
      // pi's model has a shell of its own, so no bound here would hold it.
      const request: Work["request"] = (folder) => delegatedRequest(given, Bounds.none(folder));
      const waitMs = given.wait_seconds === undefined ? undefined : given.wait_seconds * 1000;
      return report({ injectContext, request }, { ...following, waitMs }, true);
    },
  );

  function offer<T>(
    name: string,
    description: string,
    schema: z.ZodMiniType<T>,
    answer: (given: T, following: FollowOptions) => Promise<Result>,
  ): void {
    const execute: ToolDefinition["execute"] = async (_, given, abort, onUpdate, context) => {
      const show = (activity: string, said: string): void =>
        onUpdate?.({ content: [{ type: "text", text: `${activity}\n${said}`.trim() }], details: undefined });
      const attempt = async (): Promise<Result> =>
        answer(readArguments(schema, given), { context, abort, closing, show });
      const {
        text,
        facts,
        isError,
        pictures = [],
      } = await attempt().catch((error) => refused(problemOf(explainDenial(error))));
      return {
        content: [{ type: "text", text: printable(text) }, ...pictures],
        details: { run: facts.run, outcome: facts.outcome },
        isError,
      };
    };
    host.pi.registerTool({
      name,
      label: name,
      description,
      promptSnippet: description,
      parameters: jsonSchemaOf(schema),
      execute,
    });
  }
}

async function report(work: Work, following: FollowOptions, allFacts = false): Promise<Result> {
  const receipt = await perform(work, following);
  const { facts, isError } = reportOf(receipt, WORDING);
  const text = resultText(allFacts ? facts : withoutRoutine(facts, receipt));
  return { facts, isError, text, pictures: await picturesOf(receipt) };
}

function refused(problem: Problem): Result {
  const { facts, isError } = refusal(problem);
  return { facts, isError, text: resultText(facts) };
}
