import { deleteSession, listSessions, showSession } from "../../api/sessions.ts";
import { counted, oneLine } from "../../core/printable.ts";
import { fitted } from "./fit.ts";
import { ago, elapsedOf, styleOf } from "./format.ts";
import type { Json } from "./options.ts";
import { printChanges } from "./summary.ts";
import { type Row, styled, type Terminal } from "./terminal.ts";

export async function listCommand({ out, err }: Terminal, options: Json & { here: boolean }): Promise<void> {
  const sessions = await listSessions({ here: options.here, onDamage: ({ message }) => err.warn(message) });
  if (options.json) return out.json(sessions);
  if (sessions.length === 0) return err.line('No sessions yet. Start one with `errand run "…"`.');
  const nameWidth = out.isTerminal ? Math.min(40, Math.floor(out.width / 6)) : 40;
  const rows = [
    styled("dim", ["SESSION", "NAME", "AGENT", "OUTCOME", "RUNS", "USED", "WHERE", "TASK"]),
    ...sessions.map(
      ({ session, name, agent, outcome, runCount, updatedAt, workspace, title }): Row => [
        session,
        oneLine(name ?? "-", nameWidth),
        agent,
        outcome ? [outcome, styleOf(outcome)] : "-",
        String(runCount),
        ago(updatedAt),
        workspace.worktree ? "worktree" : "in place",
        oneLine(title, 100),
      ],
    ),
  ];
  // On a narrow terminal, RUNS and WHERE make room for the task.
  const isNarrow = out.isTerminal && out.width < 100;
  out.table(fitted(out, isNarrow ? rows.map((row) => row.filter((_, at) => at !== 4 && at !== 6)) : rows));
}

export async function showCommand({ out, err }: Terminal, reference: string, { json }: Json): Promise<void> {
  const details = await showSession(reference);
  if (json) return out.json(details);
  const { workspace, runs, unapplied, warnings } = details;
  const facts = Object.entries({
    session: details.session,
    name: details.name,
    agent: details.agent,
    posture: details.posture,
    conversation: details.conversation,
    workspace: workspace.worktree ? details.scope : workspace.path,
    worktree: workspace.worktree && workspace.path,
    history: details.history,
    created: details.createdAt,
    unapplied: unapplied && (unapplied.length > 0 ? counted(unapplied.length, "file") : "nothing"),
  });
  out.table(facts.flatMap(([label, value]): Row[] => (value ? [[[label, "dim"], value]] : [])));
  printChanges(out, unapplied ?? []);
  for (const warning of warnings) err.warn(warning);
  const last = runs.at(-1);
  if (!last) return;
  out.line();
  const rows = [
    styled("dim", ["RUN", "OUTCOME", "STARTED", "TOOK", "TASK"]),
    ...runs.map(
      (run): Row => [
        run.run,
        [run.outcome, styleOf(run.outcome)],
        ago(run.startedAt),
        elapsedOf(run),
        oneLine(`${run.chat ? "(chat) " : ""}${run.title}`, 100),
      ],
    ),
  ];
  out.table(fitted(out, rows));
  if (unapplied?.length && out.isTerminal)
    err.line(`\nSee the work: errand diff ${last.run}   Take it: errand apply ${last.run}`, "dim");
}

export async function removeCommand(
  { out }: Terminal,
  reference: string,
  options: Json & { force: boolean },
): Promise<void> {
  const deleted = await deleteSession(reference, { force: options.force });
  if (options.json) out.json(deleted);
  else out.line(`Deleted the session ${deleted.name ?? deleted.session} and ${counted(deleted.runs.length, "run")}.`);
}
