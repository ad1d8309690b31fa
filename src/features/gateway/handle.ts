import { requireLogin } from "../../client/access.ts";
import type { Access } from "../../client/http.ts";
import { cancelRun, fetchReceipt, followRun } from "../../client/runs.ts";
import type { GatewayReceipt } from "../../client/wire.ts";
import { type Problem, problemOf } from "../../core/failure.ts";
import type { RunHandle } from "../../core/handle.ts";
import { isOver } from "../../core/outcome.ts";
import { printable } from "../../core/printable.ts";
import type { Receipt } from "../../core/receipt.ts";
import { answerOf } from "../../store/answer.ts";
import { endRun, eventLine, readEvents } from "../../store/events.ts";
import { layout } from "../../store/layout.ts";
import { type RunRecord, storedReceipt } from "../../store/runs.ts";
import { append, readText, replace } from "../../system/files.ts";
import { Tail } from "../../system/growing-file.ts";
import { withTimeLimit } from "../../system/timing.ts";

const LOOK_MS = 3000;
/** How long after its deadline a run is still waited for: the gateway needs this long to find it lost. */
const OVERDUE_MS = 60_000;

/** The handle of a run that a gateway has taken. Whoever first hears that it has ended stores the receipt here. */
export function gatewayHandle(record: RunRecord, accessOf: () => Access): RunHandle {
  const { run: id, gateway, bound } = record.draft;
  const theirs = gateway?.run ?? "";
  const access = (): Access => requireLogin(accessOf());
  const handle: RunHandle = {
    id,
    async receipt() {
      try {
        return storedReceipt(id) ?? adopt(record, await fetchReceipt(access(), theirs, AbortSignal.timeout(LOOK_MS)));
      } catch (error) {
        const warning = `How the run stands now is not known. ${problemOf(error).message}`;
        return storedReceipt(id) ?? { ...record.draft, warnings: [...record.draft.warnings, warning] };
      }
    },
    async *events({ signal } = {}) {
      if (storedReceipt(id)) return yield* readEvents(new Tail(layout.run(id, "events")), { text: true });
      const until = Date.parse(bound.deadline ?? "") + OVERDUE_MS;
      const ended = yield* followRun(access(), theirs, until, signal);
      if (ended) yield { type: "end", outcome: adopt(record, ended).outcome, at: new Date().toISOString() };
    },
    async wait(options = {}) {
      await withTimeLimit(options.timeoutMs, options.signal, async (signal) => {
        for await (const _ of handle.events({ signal }));
      });
      return handle.receipt();
    },
    async cancel(options) {
      if (!storedReceipt(id)) await cancelRun(access(), theirs);
      return handle.wait(options);
    },
    decide: async () => null,
  };
  return handle;
}

/** The gateway's receipt, with this machine's names for the run and its files. */
function adopt({ draft }: RunRecord, theirs: GatewayReceipt): Receipt {
  const { run, session } = draft;
  const receipt: Receipt = {
    ...draft,
    ...theirs,
    error: theirs.error as Problem | null,
    agent: { ...draft.agent, ...theirs.agent },
    posture: { ...draft.posture, ...theirs.posture },
    bound: { ...draft.bound, ...theirs.bound },
    gateway: { run: null, ...draft.gateway, ...theirs.gateway },
    warnings: [...draft.warnings, ...theirs.warnings],
  };
  if (!isOver(receipt.outcome) || storedReceipt(run)) return storedReceipt(run) ?? receipt;
  const { answer } = receipt;
  replace(layout.run(run, "answer"), answer);
  return endRun({ ...receipt, ...answerOf(run), changes: [] }, () => {
    append(layout.run(run, "events"), eventLine({ type: "text", text: answer }));
    append(layout.run(run, "log"), printable(answer));
    const turn = `## You, ${draft.startedAt}\n\n${readText(layout.run(run, "prompt"))}\n\n## ${draft.agent.id}, ${receipt.outcome}\n\n${answer}\n\n`;
    append(layout.session(session, "history.md"), printable(turn));
  });
}
