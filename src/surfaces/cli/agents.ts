import { listAgentsAt, listModels } from "../../api/agents.ts";
import type { Choice } from "../../client/access.ts";
import type { Json } from "./options.ts";
import type { Terminal } from "./terminal.ts";

export async function agentsCommand(
  { out }: Terminal,
  { json, ...choice }: Choice & { json?: boolean; refresh?: boolean },
): Promise<void> {
  const agents = await listAgentsAt(choice);
  if (json) return out.json(agents);
  for (const [index, { id, name, description, installed, driver, slug, codes }] of agents.entries()) {
    const notes = [(driver === "gateway" ? slug : name) !== id && id, codes && "codes", !installed && "not installed"]
      .filter(Boolean)
      .join(", ");
    out.line(
      `${index + 1}. ${name}${description && ` — ${description}`}${notes && ` (${notes})`}`,
      installed ? undefined : "dim",
    );
  }
}

export async function modelsCommand(terminal: Terminal, agent: string | undefined, { json }: Json): Promise<void> {
  const models = await listModels(agent, terminal.isInteractive);
  if (agent === undefined) terminal.err.line(`errand: the models of ${models[0]?.agent}`, "dim");
  if (json) return terminal.out.json(models);
  terminal.out.table(
    models.map(({ id, name, efforts }) => [id, name === id ? "" : name, [efforts?.join(", ") ?? "", "dim"]]),
  );
}
