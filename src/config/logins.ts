import { join } from "node:path";
import { readRecord, replace } from "../system/files.ts";
import { stateFolder } from "../system/home.ts";

/** What a gateway says of one of its agents. It never says more. */
export interface GatewayAgent {
  id: string;
  slug: string;
  name: string;
  description: string;
  model: string | null;
  /** Whether it takes coding runs. */
  codes?: boolean | undefined;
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
  return readRecord<Logins>(loginsFile()) ?? { version: 1, current: null, logins: {} };
}

/** Stores or, with no `login`, forgets one gateway's. */
export function writeLogin(base: string, login: Login | undefined, current = readLogins().current): void {
  const logins = { ...readLogins().logins, [base]: login };
  replace(loginsFile(), JSON.stringify({ version: 1, current, logins } satisfies Logins));
}

function loginsFile(): string {
  return join(stateFolder(), "logins.json");
}
