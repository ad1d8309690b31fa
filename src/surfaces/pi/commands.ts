import type { ExtensionContext, RegisteredCommand } from "@earendil-works/pi-coding-agent";
import { Failure } from "../../core/failure.ts";
import { printable } from "../../core/printable.ts";
import { clearMemory, readMemory } from "../../features/context/context.ts";
import { completeConfig, configCommand } from "./config.ts";
import { Conversation } from "./conversation.ts";
import { type Host, tell, tellProblem } from "./host.ts";
import { keyCommand } from "./key.ts";
import { statusCommand } from "./status.ts";
import { perform } from "./work.ts";

type Handler = (words: string, context: ExtensionContext) => unknown;

/** Registers every command but those for voice. `closing` aborts when pi's session ends. */
export function registerCommands(host: Host, closing: AbortSignal): void {
  const command = (
    name: string,
    description: string,
    act: Handler,
    getArgumentCompletions?: RegisteredCommand["getArgumentCompletions"],
  ): void =>
    host.pi.registerCommand(name, {
      description,
      getArgumentCompletions,
      async handler(words, context) {
        try {
          await act(words.trim(), context);
        } catch (error) {
          if (!closing.aborted) tellProblem(context, error);
        }
      },
    });
  const startAfresh: Handler = (_, context) => {
    new Conversation(host, context).startAfresh();
    tell(context, "The next prompt to agy starts a new conversation.");
  };

  command("agy", "Ask agy, read-only, in this session's conversation", (prompt, context) =>
    ask(host, prompt, context, closing),
  );
  command("agy:new", "Start a new conversation with agy at the next prompt", startAfresh);
  command("agy:reset", "Forget the current conversation with agy", startAfresh);
  command("agy:list", "Show the current conversation with agy", (_, context) => {
    const all = new Conversation(host, context).all();
    const earlier = all.slice(0, -1).filter(Boolean).join(", ");
    tell(context, `Conversation with agy: ${all.at(-1) ?? "none yet"}${earlier && `\nEarlier: ${earlier}`}`);
  });
  command(
    "agy:config",
    "Show or change settings: [get KEY | set KEY VALUE | reset]",
    (words, context) => configCommand(host, words, context),
    completeConfig,
  );
  command("agy:key", "Enter the Gemini API key", (_, context) => keyCommand(host, "geminiApiKey", "", context));
  command("agy:status", "Show how agy, the key and speech stand", (_, context) => statusCommand(host, context));
  command("agy:memory", "Show this project's memory, or with `clear` delete it", memory);
}

async function ask(host: Host, prompt: string, context: ExtensionContext, closing: AbortSignal): Promise<void> {
  if (!prompt) throw new Failure("usage", "There is no prompt.", { remedy: "Type it after the command: /agy PROMPT" });
  const { ui, mode } = context;
  const stop = new AbortController();
  const unlisten = ui.onTerminalInput((data) => void (host.tui.matchesKey(data, "escape") && stop.abort()));
  const widget = `errand-${Math.random()}`;
  try {
    const { answer, error, warnings, run } = await perform(new Conversation(host, context).work({ prompt }), {
      context,
      abort: stop.signal,
      closing,
      show: (activity) => ui.setWidget(widget, [`${activity} (Esc stops it)`]),
    });
    if (closing.aborted) return;
    if (answer.trim()) {
      // In pi's history, so that pi's own model can build on it.
      const content = printable(`**Asked of agy:** ${prompt}\n\n${answer}`);
      host.pi.sendMessage({ customType: "agy", content, display: true, details: { run } });
      if (mode === "print") tell(context, answer);
    }
    if (warnings.length > 0) tell(context, warnings.join("\n"), "warning");
    if (error) throw Failure.from(error);
  } finally {
    unlisten();
    if (!closing.aborted) ui.setWidget(widget, undefined);
  }
}

async function memory(word: string, context: ExtensionContext): Promise<void> {
  if (word === "clear") await clearMemory(context.cwd);
  else if (word)
    throw new Failure("usage", `/agy:memory does not take "${word}".`, { remedy: "Type it alone, or with `clear`." });
  const { facts } = readMemory(context.cwd);
  tell(context, facts.map((fact) => `- ${fact}`).join("\n") || "This project's memory is empty.");
}
