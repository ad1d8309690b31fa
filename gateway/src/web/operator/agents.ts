import { Hono } from "hono";
import { html } from "hono/html";
import { addAgent, changeAgent, findAgent, listAgents, removeAgent, usersOf } from "../../store/agents.ts";
import { table } from "../components.ts";
import type { Env, Site } from "../context.ts";
import { submit } from "../form.ts";
import { done, page } from "../layout.ts";
import { agentForm, agentIn, NEW_AGENT, valuesOfAgent } from "./agent-form.ts";

const LIST = "/operator/agents";

export function agentPages(site: Site): Hono<Env> {
  const { db } = site;
  return new Hono<Env>()
    .get("/", async (context) => {
      const rows = await Promise.all(
        (await listAgents(db)).map(async ({ id, name, driver, model, everyone, maxTokens }) => [
          html`<a href="${LIST}/${id}">${name}</a>`,
          driver,
          model,
          everyone ? "Everyone" : (await usersOf(db, id)).join(", ") || "Nobody",
          maxTokens.toLocaleString("en"),
        ]),
      );
      const action = html`<a class="button primary" href="${LIST}/new">Add an agent</a>`;
      return page(
        context,
        { title: "All agents", lead: "Each runs with no tools, on a key that stays on the gateway.", action },
        table(["Name", "Driver", "Model", "Who may ask", "#Max tokens"], rows, "No agents yet."),
      );
    })
    .get("/new", (context) => agentForm(context, NEW_AGENT))
    .post("/new", (context) =>
      submit(
        context,
        (values) => addAgent(site, agentIn(values)).then(() => done(context, LIST, "added")),
        (form) => agentForm(context, form),
      ),
    )
    .get("/:id", async (context) => {
      const agent = await findAgent(db, context.req.param("id"));
      return agentForm(context, { values: valuesOfAgent(agent, await usersOf(db, agent.id)) }, agent);
    })
    .post("/:id", async (context) => {
      const agent = await findAgent(db, context.req.param("id"));
      return submit(
        context,
        (values) => changeAgent(site, agent.id, agentIn(values)).then(() => done(context, LIST, "saved")),
        (form) => agentForm(context, form, agent),
      );
    })
    .post("/:id/remove", async (context) => {
      await removeAgent(db, context.req.param("id"));
      return done(context, LIST, "removed");
    });
}
