import * as z from "zod";
import { singleLine } from "../core/validate.ts";
import type { Api, Driver } from "../database/schema.ts";

// What an operator may give for an agent, and what it has otherwise.

/** The APIs that each driver speaks; the first is its default. agy is absent, since it cannot be run without tools. */
export const APIS: Record<Driver, Api[]> = {
  claude: ["anthropic"],
  codex: ["openai"],
  opencode: ["openai", "anthropic"],
  pi: ["openai", "anthropic"],
};

export const DEFAULTS = {
  description: "",
  instructions: "",
  baseUrl: null,
  ...usualLimits(false),
  inputPrice: null,
  outputPrice: null,
  codes: false,
  hosts: [],
};
export const LIMITS = ["maxTokens", "timeoutSeconds"] as const;
export const LONGEST_TIMEOUT = 43_200;

const price = z.number().nonnegative().nullable();

// A number would be taken for a place in `errand agents`.
const name = singleLine(80).regex(/\D/, "must not be empty or a number");

const host = z
  .string()
  .trim()
  .toLowerCase()
  .overwrite((given) => given.replace(/^https?:\/\/([^/]*).*/, "$1"))
  .regex(/^(\*\.)?\w([\w.-]*\w)?(:[1-9]\d{0,4})?$/, "must each be like example.com, *.example.com or example.com:443")
  // Or a run would reach the gateway, its database and whatever else listens on the worker.
  .refine((given) => !/(^|\.)localhost$|^(127|0)[\d.]*$/.test(given), "must give a port for the worker itself");

export const agentFields = z.object({
  name,
  /** What members' commands call it. It is made from the first name, and a new name leaves it as it is. */
  slug: name.transform(slugOf),
  description: singleLine(300),
  instructions: z
    .string()
    .max(100_000)
    .regex(/^[^\0]*$/, "must be text"),
  driver: z.enum(Object.keys(APIS) as Driver[]),
  model: singleLine(200).regex(/^\w[\w.:/@[\]-]*$/, "must be a model's id"),
  api: z.enum(["anthropic", "openai"]),
  baseUrl: z
    .url({ protocol: /^https?$/ })
    .regex(/^[^@?#]*$/, "must hold no password or query")
    .nullable(),
  key: z
    .string()
    .trim()
    .regex(/^[!-~]+$/, "must be the key alone")
    .refine((key) => !key.startsWith("sk-ant-oat"), "is a personal login, not an API key"),
  /** Addresses, or everyone. */
  users: z.union([z.literal("everyone"), z.array(z.string())]),
  /** Either limit may be null, for the usual one. */
  maxTokens: z.int().positive().max(100_000_000).nullable(),
  timeoutSeconds: z.int().positive().max(LONGEST_TIMEOUT).nullable(),
  inputPrice: price,
  outputPrice: price,
  codes: z.boolean(),
  hosts: z.array(host).max(200),
});

export type AgentFields = z.infer<typeof agentFields>;

export const newAgent = agentFields.partial().required({ name: true, driver: true, model: true, key: true });

/** A coding run sends its whole conversation with each of many calls. */
export function usualLimits(codes: boolean | undefined): Record<(typeof LIMITS)[number], number> {
  return codes ? { maxTokens: 2_000_000, timeoutSeconds: 1800 } : { maxTokens: 20_000, timeoutSeconds: 300 };
}

/** The same rule as errand's own, so that an agent is found by the name that a user types. */
export function slugOf(name: string): string {
  return name
    .normalize()
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, "-");
}
