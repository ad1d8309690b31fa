import { listAgents, listModels } from "../../operations/agents.ts";
import type { Terminal } from "./terminal.ts";

export async function agentsCommand({ out }: Terminal, { json }: { json?: boolean }): Promise<void> {
  const agents = await listAgents();
  if (json) return out.json(agents);
  for (const [index, { id, name, description, installed }] of agents.entries()) {
    const notes = [name !== id && id, !installed && "not installed"].filter(Boolean).join(", ");
    out.line(`${index + 1}. ${name} — ${description}${notes && ` (${notes})`}`, installed ? undefined : "dim");
  }
}

export async function modelsCommand(
  terminal: Terminal,
  agent: string | undefined,
  { json }: { json?: boolean },
): Promise<void> {
  const models = await listModels(agent, terminal.isInteractive);
  if (agent === undefined) terminal.err.line(`errand: the models of ${models[0]?.agent}`, "dim");
  if (json) return terminal.out.json(models);
  terminal.out.table(
    models.map(({ id, name, efforts }) => [id, name === id ? "" : name, [efforts?.join(", ") ?? "", "dim"]]),
  );
}
