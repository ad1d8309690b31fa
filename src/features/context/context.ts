import { loadWholeConfig } from "../../config/config.ts";
import { clip, oneLine } from "../../core/printable.ts";
import type { Receipt } from "../../core/receipt.ts";
import { secretsOf } from "../../core/secrets.ts";
import type { FullRequest } from "../../run/request.ts";
import type { RunSpec } from "../../run/spec.ts";
import { layout } from "../../store/layout.ts";
import { readSession, runsOf } from "../../store/sessions.ts";
import { startDetached } from "../../system/detached.ts";
import { readPieces, remove } from "../../system/files.ts";
import { TO_SET_KEY } from "../media/service/endpoint.ts";
import { mediaSettings } from "../media/settings.ts";
import { importAgyPiMemory } from "./agy-pi-memory.ts";
import { renderBlocks } from "./blocks.ts";
import { describeEnvironment } from "./environment.ts";
import { masking } from "./masking.ts";
import { Memory } from "./memory.ts";
import { explained, summaryFailed } from "./warnings.ts";
import { searchWeb } from "./web.ts";

const LAST_MESSAGES = 6;
const LONGEST_MESSAGE = 500;
const LONGEST_TURN = { prompt: 2000, answer: 4000 };
const MOST_WAITING = 200;

/** Adds the context blocks to what a run's agent is told. Whatever cannot be gathered becomes a warning. */
export async function withContext(spec: RunSpec, signal?: AbortSignal): Promise<RunSpec> {
  const { text, warnings } = await gather(spec, signal).catch((error) => ({
    text: "",
    warnings: [`The run has no context. ${explained(error)}`],
  }));
  return {
    ...spec,
    instructions: [spec.instructions, text].filter(Boolean).join("\n\n"),
    warnings: [...spec.warnings, ...secretsOf(spec).hideIn(warnings)],
  };
}

/** Remembers a run that had context and completed. */
export function rememberRun({ context, prompt }: FullRequest, { outcome, session, gateway, answer }: Receipt): void {
  const cwd = context && outcome === "completed" && !gateway ? readSession(session)?.cwd : undefined;
  if (cwd) noteTurn({ cwd, prompt, answer });
}

/** Keeps a turn for the project's memory and, when enough have gathered, has them condensed in the background. */
function noteTurn({ cwd, prompt, answer }: { cwd: string; prompt: string; answer: string }): void {
  try {
    const { memoryTurns, geminiApiKey } = loadWholeConfig();
    if (memoryTurns === 0) return;
    const memory = new Memory(cwd);
    const mask = masking();
    memory.addTurn({
      prompt: clip(mask(prompt), LONGEST_TURN.prompt),
      answer: clip(mask(answer), LONGEST_TURN.answer),
    });
    const waiting = memory.turnFiles();
    const most = memoryTurns + MOST_WAITING;
    for (const file of waiting.slice(0, -most)) remove(file);
    if (waiting.length > most)
      memory.warnOnce("full", `${most} turns are waiting for a summary, so the oldest are now being dropped.`);
    if (waiting.length < memoryTurns) return;
    if (geminiApiKey) {
      startDetached("summariser", [memory.project]).catch((error) => leaveWarning(cwd, summaryFailed(error)));
    } else {
      memory.warnOnce("key", summaryFailed(`There is no Gemini API key. ${TO_SET_KEY.gemini}`));
    }
  } catch (error) {
    leaveWarning(cwd, `A turn was not kept for the project's memory. ${explained(error)}`);
  }
}

/** The facts of the repository or folder that holds `cwd`. Throws a `Failure` if their file cannot be read. */
export function readMemory(cwd: string): { facts: string[]; file: string } {
  const memory = new Memory(cwd);
  return { facts: memory.facts(), file: memory.file };
}

/** Forgets a project's facts and waiting turns, and whatever a summary under way would have added. */
export async function clearMemory(cwd: string): Promise<void> {
  await new Memory(cwd).clear();
}

async function gather(spec: RunSpec, signal?: AbortSignal): Promise<{ text: string; warnings: string[] }> {
  const { cwd, id: session } = spec.session;
  const { config, notices: warnings } = await mediaSettings();
  const mask = masking();
  const memory = new Memory(cwd);
  async function attempt<T>(failed: string, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!signal?.aborted) warnings.push(`${failed} ${explained(error)}`);
      return undefined;
    }
  }

  const [environment = [], facts = [], web] = await Promise.all([
    attempt("The workspace could not be described.", () => describeEnvironment(cwd, spec.workspace.path, signal)),
    attempt("The project's memory was left out.", async () => {
      warnings.push(...(await importAgyPiMemory(memory, mask)));
      return memory.facts();
    }),
    attempt("The run has no web context.", () => searchWeb(spec, config, mask, signal)),
  ]);
  if (signal?.aborted) return { text: "", warnings: warnings.map(mask) };

  const said = (spec.context?.messages ?? promptsOf(session)).filter((message) => message.trim()).slice(-LAST_MESSAGES);
  const { text, omitted } = renderBlocks(
    {
      environment_snapshot: { items: environment.map(mask) },
      session_state: { items: said.map((each) => `User: ${oneLine(mask(each), LONGEST_MESSAGE)}`), keepsEnd: true },
      durable_memory: { items: facts.map((fact) => `- ${mask(fact)}`) },
      web_context: web,
    },
    config.contextTokens,
  );
  if (omitted.length > 0)
    warnings.push(`contextTokens is ${config.contextTokens}, which leaves no room for ${omitted.join(", ")}.`);
  return { text, warnings: [...warnings, ...memory.takeWarnings()].map(mask) };
}

function promptsOf(session: string): string[] {
  const runs = runsOf(session).slice(-LAST_MESSAGES);
  return runs.map((run) => [...readPieces(layout.run(run, "prompt"), 0, 32_768)].join(""));
}

function leaveWarning(cwd: string, warning: string): void {
  try {
    new Memory(cwd).warn("summary", warning);
  } catch {
    // Where nothing can be written, the next run fails with the reason itself.
  }
}
