import { sql } from "kysely";
import { type Migration, Migrator } from "kysely/migration";
import { Refusal } from "../core/refusal.ts";
import type { Database } from "./schema.ts";

/** In order. One that has been released is never edited: a change is a new entry. */
const MIGRATIONS: Record<string, string> = {
  "0001-accounts": `
    create table "user" (
      id text primary key, name text not null, email text not null unique, "emailVerified" boolean not null, image text,
      role text not null default 'member' check (role in ('operator', 'member')),
      disabled boolean not null default false,
      "createdAt" timestamptz not null default now(), "updatedAt" timestamptz not null default now());
    create table session (
      id text primary key, token text not null unique, "userId" text not null references "user" on delete cascade,
      "expiresAt" timestamptz not null, "ipAddress" text, "userAgent" text,
      "createdAt" timestamptz not null, "updatedAt" timestamptz not null);
    create index on session ("userId");
    create table account (
      id text primary key, "accountId" text not null, "providerId" text not null,
      "userId" text not null references "user" on delete cascade,
      "accessToken" text, "refreshToken" text, "idToken" text, scope text, password text,
      "accessTokenExpiresAt" timestamptz, "refreshTokenExpiresAt" timestamptz,
      "createdAt" timestamptz not null, "updatedAt" timestamptz not null);
    create index on account ("userId");
    create table verification (
      id text primary key, identifier text not null, value text not null, "expiresAt" timestamptz not null,
      "createdAt" timestamptz not null, "updatedAt" timestamptz not null);
    create index on verification (identifier);
    create table token (
      id text primary key, "userId" text not null references "user" on delete cascade, name text not null,
      hash text not null unique, "createdAt" timestamptz not null default now(), "usedAt" timestamptz);
    create table login (
      hash text primary key, name text not null, challenge text, "userCodeHash" text unique, address text,
      "userId" text references "user" on delete cascade, "expiresAt" timestamptz not null);
    create table attempt (key text primary key, count integer not null, "resetsAt" timestamptz not null);
    create index on attempt ("resetsAt");
    create table setting (name text primary key, value text not null)`,
  "0002-runs": `
    create table agent (
      id text primary key, slug text not null unique, name text not null, description text not null,
      instructions text not null, driver text not null, model text not null, api text not null, "baseUrl" text,
      key text not null, everyone boolean not null, "maxTokens" integer not null, "timeoutSeconds" integer not null,
      "inputPrice" double precision, "outputPrice" double precision, "createdAt" timestamptz not null default now());
    create table access (
      "agentId" text references agent on delete cascade, "userId" text references "user" on delete cascade,
      primary key ("agentId", "userId"));
    create table budget (
      id text primary key, "agentId" text references agent on delete cascade,
      "userId" text references "user" on delete cascade, unit text not null, period text not null,
      amount double precision not null, check (("agentId" is null) <> ("userId" is null)));
    create table run (
      id text primary key, "userId" text not null references "user", "agentId" text references agent on delete set null,
      session text, key text, message json not null, state text not null, cancelled boolean not null default false,
      receipt json not null, "createdAt" timestamptz not null, deadline timestamptz not null, unique ("userId", key));
    create index on run ("userId", "createdAt");
    create index on run ("userId", session);
    create index on run (deadline) where state <> 'ended';
    create table event (
      "runId" text references run on delete cascade, number integer, event json not null, primary key ("runId", number));
    create table ledger (
      "runId" text primary key references run, "userId" text not null, "agentId" text, at timestamptz not null,
      tokens integer not null, usd double precision, settled boolean not null);
    create index on ledger ("userId", at);
    create index on ledger ("agentId", at)`,
  // Receipts are read as text, since PostgreSQL's JSON operators fail on one that holds a NUL.
  "0003-operators": String.raw`
    alter table run add "agentSlug" text, add outcome text, add cause text,
      add refused boolean not null default false, add "cancelledByOperator" boolean not null default false;
    update run set
      "agentSlug" = coalesce(
        (select slug from agent where id = "agentId"),
        substring(receipt::text from '"agent":\{"id":("(?:[^"\\]|\\.)*")')::json #>> '{}'),
      outcome = case when state = 'ended' then substring(receipt::text from '"outcome":"(\w+)"') end;
    alter table run alter "agentSlug" set not null;
    create index on run ("createdAt", id);
    alter table attempt add account text, add most integer;
    create table note (hash text primary key, content text, "createdAt" timestamptz not null);
    create index on note ("createdAt")`,
  "0004-coding": `
    alter table agent add codes boolean not null default false, add hosts text[] not null default '{}';
    alter table run add codes boolean not null default false;
    create table upload (
      id text primary key, "userId" text not null references "user" on delete cascade, repository text not null,
      "expiresAt" timestamptz not null);
    create index on upload ("userId");
    create table bundle (
      "uploadId" text references upload on delete cascade, tree text, size integer not null, content bytea not null,
      primary key ("uploadId", tree));
    create table coding (
      "runId" text primary key references run, "uploadId" text not null references upload on delete cascade,
      request json not null, "largestChange" integer not null, result bytea);
    create index on coding ("uploadId")`,
};

/** Brings the schema up to date. Kysely's lock lets any number of processes start at once. */
export async function migrate(db: Database): Promise<void> {
  const migrations = Object.entries(MIGRATIONS).map(([name, script]): [string, Migration] => [
    name,
    {
      async up(transaction) {
        // One at a time, as PGlite takes them.
        for (const statement of script.split(";")) await sql.raw(statement).execute(transaction);
      },
    },
  ]);
  const provider = { getMigrations: async () => Object.fromEntries(migrations) };
  const { error } = await new Migrator({ db, provider }).migrateToLatest();
  if (!error) return;
  if (!/previously executed migration .* is missing/.test(String(error))) throw error;
  throw new Refusal(409, {
    code: "too_old",
    message: "The database has been upgraded by a later release of the gateway.",
    remedy: "Install that release here too.",
  });
}
