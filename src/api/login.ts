import { accessOf, type Choice, fetchAccount, requireLogin } from "../client/access.ts";
import { type Access, callJson } from "../client/http.ts";
import * as wire from "../client/wire.ts";
import { readLogins, writeLogin } from "../config/logins.ts";
import { Failure, problemOf } from "../core/failure.ts";
import { loginByBrowser, loginByDevice } from "../features/gateway/login.ts";
import { allSessions } from "../store/sessions.ts";
import { eraseSession } from "./erase.ts";

export interface Account extends Omit<wire.Me, "agents"> {
  base: string;
  /** How many the user may ask. */
  agents: number;
}

export interface Logout {
  base: string | null;
  /** Whether the gateway no longer takes the token. Null if there was none. */
  revoked: boolean | null;
  /** The local sessions that were removed. */
  sessions: string[];
  warnings: string[];
}

/** Gets a token from the person's approval, or takes the one in `choice`, and stores it. `show` gets what they must open and type. */
export async function login(
  choice: Choice & { device?: boolean | undefined },
  show: (address: string, code?: string) => void,
): Promise<Account> {
  const chosen = accessOf(choice);
  if (!chosen)
    throw new Failure("usage", "No gateway is named.", {
      remedy: "Give its address with --base URL, or set ERRAND_BASE.",
    });
  const { base } = chosen;
  // Before a browser is sent to an address where there is no gateway.
  await callJson({ base }, "me", wire.me).catch((error) => error.code === "unauthenticated" || Promise.reject(error));
  const token = choice.token ? chosen.token : await (choice.device ? loginByDevice : loginByBrowser)(base, show);
  const me = await callJson({ base, token }, "me", wire.me);
  const replaced = readLogins().logins[base]?.token;
  writeLogin(base, { token, agents: me.agents }, base);
  if (replaced && replaced !== token) await revoke({ base, token: replaced });
  return { base, ...me, agents: me.agents.length };
}

export async function whoami(choice: Choice): Promise<Account> {
  const access = requireLogin(accessOf(choice));
  const me = await fetchAccount(access);
  return { base: access.base, ...me, agents: me.agents.length };
}

/** Revokes and removes the stored token; or revokes the one in `choice`. A token in a variable is not this command's to end. */
export async function logout({ all, ...choice }: Choice & { all?: boolean | undefined }): Promise<Logout> {
  const base = accessOf(choice)?.base;
  const { logins } = readLogins();
  const token = base && (choice.token ?? logins[base]?.token);
  const trouble = base && token ? await revoke({ base, token }) : undefined;
  if (base && token === logins[base]?.token) writeLogin(base, undefined);
  const sessions = all ? allSessions().filter(({ gateway }) => gateway) : [];
  for (const session of sessions) await eraseSession(session.id, { force: true });
  const warnings = [
    trouble && `${trouble} The token was not revoked: do that at ${base}, under Tokens.`,
    !choice.token && accessOf(choice)?.token && "A token in ERRAND_TOKEN or AGENTIIS_TOKEN is still in use.",
  ].flatMap((warning) => warning || []);
  return { base: base ?? null, revoked: token ? !trouble : null, sessions: sessions.map(({ id }) => id), warnings };
}

/** Returns why not, if it could not be done. A token that the gateway does not know is as good as revoked. */
function revoke(access: Access): Promise<string | undefined> {
  return callJson(access, "logout", wire.nothing, { body: {} }).then(
    () => undefined,
    (error) =>
      problemOf(error).code === "unauthenticated" ? undefined : `${problemOf(error).message.replace(/\.$/, "")}.`,
  );
}
