import { html } from "hono/html";
import type { TokenInfo } from "../store/tokens.ts";
import { type Content, type Html, table, time } from "./components.ts";
import type { PageContext } from "./context.ts";
import { rowButton } from "./controls.ts";

/** Tokens, each with a button that posts to `path`/ID/revoke. */
export function tokenTable(context: PageContext, tokens: TokenInfo[], path: string, empty: Content): Html {
  const rows = tokens.map(({ id, name, createdAt, usedAt }) => [
    html`<b>${name}</b>`,
    time(createdAt),
    usedAt ? time(usedAt) : "Never",
    rowButton(context, `${path}/${id}/revoke`, "Revoke", name),
  ]);
  return table(["Token", "Made", "Last used", ""], rows, empty);
}
