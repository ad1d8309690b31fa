import { type GatewayAgent, readLogins, writeLogin } from "../config/logins.ts";
import { Failure } from "../core/failure.ts";
import { baseOf } from "./address.ts";
import { type Access, callJson } from "./http.ts";
import * as wire from "./wire.ts";

/** What `--base` and `--token` gave. */
export interface Choice {
  base?: string | undefined;
  token?: string | undefined;
}

/** The gateway that is meant: by a flag, a variable, or the last login. Its token may be missing. */
export function accessOf(choice: Choice = {}): Access | undefined {
  const { ERRAND_BASE, AGENTIIS_BASE, ERRAND_TOKEN, AGENTIIS_TOKEN } = process.env;
  const { current, logins } = readLogins();
  const named = choice.base || ERRAND_BASE || AGENTIIS_BASE || current;
  if (!named) return undefined;
  const base = baseOf(named);
  const token = (choice.token || ERRAND_TOKEN || AGENTIIS_TOKEN)?.trim() || logins[base]?.token;
  if (token && /[^!-~]/.test(token))
    throw new Failure("usage", "The gateway's token holds a space or an odd character.", {
      remedy: "Copy it again, alone.",
    });
  return { base, token };
}

/** For a run or a session that began at `base`. A token from a flag or a variable is meant only for the gateway that is named with it. */
export function accessAt(base: string, choice: Choice = {}): Access {
  const chosen = accessOf(choice);
  return chosen?.base === base ? chosen : { base, token: readLogins().logins[base]?.token };
}

export function requireLogin(access: Access | undefined): Access {
  if (access?.token) return access;
  const message = access ? `You are not logged in to ${access.base}.` : "You are not logged in to a gateway.";
  throw new Failure("unauthenticated", message, {
    remedy: `Run \`errand login --base ${access?.base ?? "URL"}\`.`,
  });
}

/** As the gateway last described them. It is not asked. */
export function storedAgents(access: Access | undefined): GatewayAgent[] {
  return (access?.token && readLogins().logins[access.base]?.agents) || [];
}

/** Asks the gateway who the token is, and keeps what it says of its agents. */
export async function fetchAccount(access: Access): Promise<wire.Me> {
  const me = await callJson(requireLogin(access), "me", wire.me);
  writeLogin(access.base, { ...readLogins().logins[access.base], agents: me.agents });
  return me;
}
