import { hush } from "../../../features/voice/announce.ts";
import { type Host, tell } from "../host.ts";
import { Dictation } from "./dictation.ts";

const RETRY = { value: "retry", label: "retry", description: "Take up the last dictation that failed" };

/** F12, `/agy:record` and `/agy:record:stop`. */
export function registerVoice(host: Host): void {
  const { pi } = host;
  const dictation = new Dictation(host);
  const description = "Start or stop dictating a prompt";

  pi.registerShortcut("f12", { description, handler: (context) => dictation.toggle(context) });
  pi.registerCommand("agy:record", {
    description: `${description} (F12)`,
    // Not for the whole word, where the list would swallow the Enter.
    getArgumentCompletions: (start) =>
      start && start !== RETRY.value && RETRY.value.startsWith(start) ? [RETRY] : null,
    async handler(args, context) {
      if (args.trim() === "") dictation.toggle(context);
      else if (args.trim() === RETRY.value) dictation.retry(context);
      else tell(context, "Use /agy:record to start or stop dictating, or /agy:record retry after a failure.", "error");
    },
  });
  pi.registerCommand("agy:record:stop", {
    description: "Stop dictating, and transcribe",
    handler: async (_, context) => dictation.stop(context),
  });
  pi.on("session_shutdown", ({ reason }) => {
    dictation.close();
    if (reason === "quit") hush();
  });
}
