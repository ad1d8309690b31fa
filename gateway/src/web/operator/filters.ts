import { html } from "hono/html";
import type { Database } from "../../database/schema.ts";
import { agentSlugs } from "../../store/owners.ts";
import { listUsers } from "../../store/users.ts";
import type { Html } from "../components.ts";
import type { PageContext, Values } from "../context.ts";
import { controlsOf } from "../controls.ts";

type Choice = [name: string, label: string, options: [value: string, label: string][]];

/** These fields of the address's query. An empty one, which the form sends for "all", is left out. */
export function filterOf(context: PageContext, names: string[]): Record<string, string> {
  return Object.fromEntries(
    Object.entries(context.req.query()).flatMap(([name, value]) =>
      value && names.includes(name) ? [[name, value]] : [],
    ),
  );
}

/** A form that narrows its page to a person, an agent and whatever `more` offers. */
export async function filterForm(db: Database, context: PageContext, values: Values, more: Choice[]): Promise<Html> {
  const { select } = controlsOf(context, { values });
  const emails = (await listUsers(db)).map(({ email }) => email);
  const choices: Choice[] = [
    ["user", "Person", anyOf("Everyone", emails)],
    ["agent", "Agent", anyOf("All agents", await agentSlugs(db))],
    ...more,
  ];
  return html`<form class="row card" action="${context.req.path}">${choices.map((choice) => select(...choice))}<button>Show</button></form>`;
}

/** Options for each of `values`, after one for all of them. */
export function anyOf(all: string, values: readonly string[]): [string, string][] {
  return [["", all], ...values.map((value): [string, string] => [value, value])];
}
