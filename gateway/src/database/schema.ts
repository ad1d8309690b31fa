import type { Outcome, Receipt, RunEvent } from "errand";
import type { ColumnType, Generated, Kysely } from "kysely";

/** Users' own text is kept in `json` columns, since `text` and `jsonb` cannot hold a NUL. It is written as JSON text. */
type Json<T> = ColumnType<T, string, string>;

export type Driver = "claude" | "codex" | "opencode" | "pi";
/** The protocol that a provider speaks. */
export type Api = "anthropic" | "openai";
export type Unit = "tokens" | "usd";
export type Period = "day" | "month";

/** Every table that the gateway reads itself. `user`, `session` and `account` are better-auth's. */
export interface Tables {
  user: {
    id: string;
    name: string;
    email: string;
    emailVerified: boolean;
    role: Generated<"operator" | "member">;
    disabled: Generated<boolean>;
    createdAt: Generated<Date>;
    updatedAt: Generated<Date>;
  };
  session: { id: string; userId: string };
  account: { id: string; userId: string; providerId: string };
  setting: { name: string; value: string };
  token: {
    id: string;
    userId: string;
    name: string;
    hash: string;
    createdAt: Generated<Date>;
    usedAt: Date | null;
  };
  /** A CLI that is being logged in. Through a browser it has a `challenge`; as a device, a user code. */
  login: {
    /** Of the code that the CLI trades for a token. */
    hash: string;
    name: string;
    challenge: string | null;
    userCodeHash: string | null;
    /** Where a device asked from. */
    address: string | null;
    /** Who approved it. */
    userId: string | null;
    expiresAt: Date;
  };
  /** The count of one rate limit in its present window. */
  attempt: {
    key: string;
    count: number;
    resetsAt: Date;
    /** The hash of the address whose account it can lock. */
    account: string | null;
    /** The count that locks it. */
    most: number | null;
  };
  /** What the pages remember between requests. Its content is encrypted. */
  note: { hash: string; content: string | null; createdAt: Date };
  agent: {
    id: string;
    slug: string;
    name: string;
    description: string;
    instructions: string;
    driver: Driver;
    model: string;
    api: Api;
    /** Null for the API's own maker. */
    baseUrl: string | null;
    /** Encrypted. */
    key: string;
    /** Whether every user may ask it. Otherwise those in `access` may. */
    everyone: boolean;
    /** For one run. This much is reserved before it starts. */
    maxTokens: number;
    timeoutSeconds: number;
    /** Dollars for a million tokens. */
    inputPrice: number | null;
    outputPrice: number | null;
    /** Whether it takes coding runs, and the hosts that those may reach. */
    codes: boolean;
    hosts: string[];
    createdAt: Generated<Date>;
  };
  access: { agentId: string; userId: string };
  /** Of one agent or of one user. */
  budget: { id: string; agentId: string | null; userId: string | null; unit: Unit; period: Period; amount: number };
  run: {
    id: string;
    userId: string;
    /** Null once the agent has been removed. */
    agentId: string | null;
    /** Which outlasts the agent. */
    agentSlug: string;
    session: string | null;
    /** The client's idempotency key. */
    key: string | null;
    message: Json<string>;
    state: "queued" | "running" | "ended";
    /** Whether it is a coding run. */
    codes: Generated<boolean>;
    cancelled: Generated<boolean>;
    cancelledByOperator: Generated<boolean>;
    /** A budget refused it, so it was never queued and has no row in `ledger`. */
    refused: Generated<boolean>;
    /** Its receipt's, once it has ended. */
    outcome: Outcome | null;
    /** Why it went wrong, for operators, where its receipt does not say it all. It holds no key and none of the user's text. */
    cause: string | null;
    /** Its first draft until it has ended. */
    receipt: Json<Receipt>;
    createdAt: Date;
    deadline: Date;
  };
  /** One user's files of one repository, as git bundles that each add to the others. It expires as a whole. */
  upload: { id: string; userId: string; repository: string; expiresAt: Date };
  bundle: { uploadId: string; tree: string; size: number; content: Buffer };
  /** The part of a coding run that holds its user's code, and so goes with its upload. */
  coding: {
    runId: string;
    uploadId: string;
    request: Json<{ posture: "confined" | "readonly" }>;
    largestChange: number;
    /** As JSON. */
    result: Buffer | null;
  };
  event: { runId: string; number: number; event: Json<RunEvent> };
  /** One row for each run that was queued: what is reserved for it, and once it is settled, what it was charged. */
  ledger: {
    runId: string;
    userId: string;
    agentId: string | null;
    at: Date;
    tokens: number;
    usd: number | null;
    settled: boolean;
  };
}

export type Database = Kysely<Tables>;
