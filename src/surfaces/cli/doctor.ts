import { type AgentHealth, examine, tryLive } from "../../api/doctor.ts";
import { EXIT_CODES } from "../../core/outcome.ts";
import { oneLine } from "../../core/printable.ts";
import { printClosing } from "./summary.ts";
import type { Output, Terminal } from "./terminal.ts";

/** Exits 1 if no run could start here. */
export async function doctorCommand(
  terminal: Terminal,
  { live, json }: { live?: string; json?: boolean },
): Promise<number> {
  if (live !== undefined) return liveCommand(terminal, live, json);
  const { out } = terminal;
  const health = await examine();
  if (json) {
    out.json(health);
  } else {
    out.table([
      ["errand", `${health.errand}, on Node ${health.node}`],
      ["git", health.git ?? "not installed, so changes have no line counts"],
      ["sandbox", health.sandbox.available ? health.sandbox.detail : `none: ${health.sandbox.detail}`],
      ["config", health.config],
      ["state", health.state],
    ]);
    for (const problem of health.problems) out.problem(problem, "\nproblem");
    for (const agent of health.agents) printAgent(out, agent);
  }
  return health.problems.length === 0 && health.agents.some(({ problem }) => !problem) ? 0 : 1;
}

async function liveCommand({ out, err }: Terminal, agent: string, json = false): Promise<number> {
  err.line(`errand: asking ${agent} to copy one word between two files, on your own account`, "dim");
  const { steps, receipt } = await tryLive(agent);
  if (json) {
    out.json({ ...receipt, steps });
  } else {
    for (const { name, passed } of steps) out.line(`${passed ? "✓" : "✗"} ${name}`, passed ? "green" : "red");
    printClosing(err, { ...receipt, conversation: null });
  }
  return EXIT_CODES[receipt.outcome] || (steps.every(({ passed }) => passed) ? 0 : 1);
}

function printAgent(out: Output, agent: AgentHealth): void {
  const { id, installed, path, version, problem, signedIn, signIn, postures, lastError } = agent;
  out.line();
  out.line(
    installed ? [id, version, path].filter(Boolean).join("  ") : `${id}  not installed`,
    installed ? "bold" : "dim",
  );
  if (problem && installed) out.line(`  ${problem.message}`, "red");
  if (problem) out.line(`  ${problem.remedy}`);
  if (signedIn === false) out.line(`  Not signed in. ${signIn}`, "yellow");
  out.table(
    Object.entries(postures ?? {}).map(([name, { available, summary }]) => [
      `  ${name}`,
      available ? summary : [`Not available: ${summary}`, "yellow"],
    ]),
  );
  if (lastError)
    out.line(`  last error  ${lastError.at}, run ${lastError.run}: ${oneLine(lastError.message, 300)}`, "yellow");
}
