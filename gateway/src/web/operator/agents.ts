import { Hono } from "hono";
import { html } from "hono/html";
import { addAgent, changeAgent, findAgent, listAgents, removeAgent, usersOf } from "../../store/agents.ts";
import { badge, table } from "../components.ts";
import type { Env, PageContext, PageServices } from "../context.ts";
import { type Edit, showEdit, submitEdit } from "../edit.ts";
import { submit } from "../form.ts";
import { page, redirectWithNotice } from "../layout.ts";
import { agentForm, agentIn, NEW_AGENT, valuesOfAgent } from "./agent-form.ts";

const LIST = "/operator/agents";

export function agentPages(services: PageServices): Hono<Env> {
  const { db } = services;
  const editOf = async (context: PageContext): Promise<Edit> => {
    const agent = await findAgent(db, context.req.param("id") ?? "");
    const { id } = agent;
    return {
      table: "agent",
      id,
      read: async (db) => valuesOfAgent(await findAgent(db, id), await usersOf(db, id)),
      write: (db, values) => changeAgent({ ...services, db }, id, agentIn(values)),
      show: (form) => agentForm(context, form, agent),
      list: LIST,
    };
  };
  return new Hono<Env>()
    .get("/", async (context) => {
      const rows = await Promise.all(
        (await listAgents(db)).map(async ({ id, name, driver, model, everyone, maxTokens, codes }) => [
          html`<div><a href="${LIST}/${id}">${name}</a> ${codes && badge("codes")}</div>`,
          driver,
          model,
          everyone ? "Everyone" : (await usersOf(db, id)).join(", ") || "Nobody",
          maxTokens.toLocaleString("en"),
        ]),
      );
      const action = html`<a class="button primary" href="${LIST}/new">Add an agent</a>`;
      return page(
        context,
        { title: "All agents", lead: "Their keys stay on the gateway. Only one that codes has tools.", action },
        table(["Name", "Driver", "Model", "Who may ask", "#Max tokens"], rows, "No agents yet."),
      );
    })
    .get("/new", (context) => agentForm(context, NEW_AGENT))
    .post("/new", (context) =>
      submit(
        context,
        (values) => addAgent(services, agentIn(values)).then(() => redirectWithNotice(context, LIST, "added")),
        (form) => agentForm(context, form),
      ),
    )
    .get("/:id", async (context) => showEdit(db, await editOf(context)))
    .post("/:id", async (context) => submitEdit(db, context, await editOf(context)))
    .post("/:id/remove", async (context) => {
      await removeAgent(db, context.req.param("id"));
      return redirectWithNotice(context, LIST, "removed");
    });
}
