import { html } from "hono/html";
import { wrongUsage } from "../../core/refusal.ts";
import type { Driver } from "../../database/schema.ts";
import { APIS, DEFAULTS, LIMITS, LONGEST_TIMEOUT, usualLimits } from "../../store/agent-fields.ts";
import type { Agent } from "../../store/agents.ts";
import { alert, card } from "../components.ts";
import type { PageContext, Values } from "../context.ts";
import { controlsOf, postForm } from "../controls.ts";
import { type Form, numberIn } from "../form.ts";
import { type Page, page } from "../layout.ts";

const LIMIT = { type: "number", min: 1 };
const PRICE = { type: "number", min: 0, step: "any" };

const usual = (limit: (typeof LIMITS)[number]): string =>
  `Empty for ${usualLimits(false)[limit].toLocaleString("en")}, or ${usualLimits(true)[limit].toLocaleString("en")} if it codes.`;

export const NEW_AGENT: Form = { values: valuesOfAgent({ ...DEFAULTS, everyone: true }, []) };

/** The form for a new agent, or for changing `agent`. */
export function agentForm(context: PageContext, form: Form, agent?: Agent): Page {
  const { post, input, area, select } = controlsOf(context, form);
  const path = `/operator/agents/${agent?.id ?? "new"}`;
  const keyHint = agent ? "Leave it empty to keep the stored one." : "It is stored encrypted, and never shown again.";
  const nameHint = agent && html`Commands call it <code>${agent.slug}</code>, whatever its name.`;
  return page(context, { title: agent?.name ?? "Add an agent" }, [
    alert(form.problem),
    post(
      path,
      html`
      ${card("What users get", [
        html`<div class="row">
          ${input("name", "Name", { required: true, maxlength: 80 }, nameHint)}
          ${input("description", "Description", { maxlength: 300 })}
        </div>`,
        area(
          "instructions",
          "Instructions",
          5,
          "The agent is told this first. Whoever may ask it can get it to repeat them.",
        ),
      ])}
      ${card(
        "Provider",
        html`<div class="row">
          ${select(
            "driver",
            "Driver",
            Object.keys(APIS).map((driver) => [driver, driver]),
          )}
          ${select("api", "API", [
            ["", "The driver's own"],
            ["anthropic", "Anthropic"],
            ["openai", "OpenAI"],
          ])}
          ${input("model", "Model", { required: true, spellcheck: "false" })}
        </div>
        <div class="row">
          ${input("baseUrl", "Base URL", { type: "url" }, "Empty for Anthropic or OpenAI. A new one needs the key again.")}
          ${input("key", "API key", { type: "password", autocomplete: "new-password", required: !agent }, keyHint)}
        </div>`,
      )}
      ${card(
        "Coding",
        html`<div class="row">
          ${select("codes", "What it does", [
            ["false", "Only answers questions"],
            ["true", "Also codes, on the workers"],
          ])}
          ${area("hosts", "Allowed hosts", 2, "All that its coding runs may reach, such as registry.npmjs.org. One a line.")}
        </div>`,
      )}
      ${card("Limits and access", [
        html`<div class="row">
          ${input("maxTokens", "Max tokens", LIMIT, `For one run; reserved first. ${usual("maxTokens")}`)}
          ${input("timeoutSeconds", "Timeout", { ...LIMIT, max: LONGEST_TIMEOUT }, `Seconds for one run. ${usual("timeoutSeconds")}`)}
        </div>
        <div class="row">
          ${input("inputPrice", "Input price", PRICE, "$ for a million tokens.")}
          ${input("outputPrice", "Output price", PRICE, "A budget in $ needs both.")}
        </div>
        <div class="row">
          ${select("access", "Who may ask", [
            ["everyone", "Everyone"],
            ["listed", "Only the listed users"],
          ])}
          ${area("users", "Listed users", 2, "One address a line.")}
        </div>`,
      ])}
      <div class="actions"><button class="primary">${agent ? "Save" : "Add agent"}</button><a class="button" href="/operator/agents">Cancel</a></div>`,
    ),
    agent &&
      html`<details class="card"><summary>Remove this agent</summary>
        ${postForm(
          context,
          `${path}/remove`,
          html`<p>Its key and its budgets are deleted. Its runs are kept.</p>
          <div><button class="danger">Remove for good</button></div>`,
        )}
      </details>`,
  ]);
}

export function valuesOfAgent({ everyone, createdAt: _, ...agent }: Partial<Agent>, users: string[]): Values {
  return {
    ...Object.fromEntries(Object.entries(agent).map(([name, value]) => [name, String(value ?? "")])),
    // So that changing only the driver does not keep an API that the new one cannot speak.
    api: agent.driver && agent.api !== APIS[agent.driver][0] ? agent.api : "",
    // Left empty, a usual limit follows what the agent does.
    ...Object.fromEntries(
      LIMITS.flatMap((limit) => (agent[limit] === usualLimits(agent.codes)[limit] ? [[limit, ""]] : [])),
    ),
    hosts: agent.hosts?.join("\n") ?? "",
    access: everyone ? "everyone" : "listed",
    users: users.join("\n"),
  };
}

/** What the store takes, from what the form sent. */
export function agentIn(values: Values): Record<string, unknown> {
  const { name, description, instructions, driver, model, codes, hosts } = values;
  const listIn = (text = ""): string[] => text.split(/[\s,]+/).filter(Boolean);
  const listed = listIn(values.users);
  if (values.access === "everyone" && listed.length > 0)
    throw wrongUsage("Users are listed, but everyone may ask.", "Choose only the listed users, or empty the list.");
  return {
    name,
    description,
    instructions,
    driver,
    model,
    api: values.api || APIS[driver as Driver]?.[0],
    baseUrl: values.baseUrl?.trim() || null,
    key: values.key || undefined,
    users: values.access === "everyone" ? "everyone" : listed,
    codes: codes === undefined ? undefined : codes === "true",
    hosts: hosts === undefined ? undefined : listIn(hosts),
    maxTokens: numberIn(values.maxTokens) ?? null,
    timeoutSeconds: numberIn(values.timeoutSeconds) ?? null,
    inputPrice: numberIn(values.inputPrice) ?? null,
    outputPrice: numberIn(values.outputPrice) ?? null,
  };
}
