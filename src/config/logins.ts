import { layout } from "../store/layout.ts";
import { readRecord, replace } from "../system/files.ts";

/** What a gateway says of one of its agents. It never says more. */
export interface GatewayAgent {
  id: string;
  slug: string;
  name: string;
  description: string;
  model: string | null;
}

export interface Login {
  /** Absent where the token came from a variable or a flag. */
  token?: string | undefined;
  agents: GatewayAgent[];
}

interface Logins {
  version: 1;
  /** The gateway of the last login, which outlasts a logout. */
  current: string | null;
  /** By base URL, so that a token is only ever sent where it came from. */
  logins: Record<string, Login | undefined>;
}

export function readLogins(): Logins {
  return readRecord<Logins>(layout.logins()) ?? { version: 1, current: null, logins: {} };
}

/** Stores or, with no `login`, forgets one gateway's. */
export function writeLogin(base: string, login: Login | undefined, current = readLogins().current): void {
  const logins = { ...readLogins().logins, [base]: login };
  replace(layout.logins(), JSON.stringify({ version: 1, current, logins } satisfies Logins));
}
