import { hostOf } from "../core/hosts.ts";
import { type Fields, texts } from "../core/json.ts";
import type { Env } from "./setup.ts";

/** What a confined agent needs in order to reach its model. */
export interface Provider {
  hosts: string[];
  /** The names of variables. One that ends in `*` is the start of a name. */
  variables: string[];
}

/** What says which provider an agent will use. */
export interface ProviderClues {
  home: string;
  env: Env;
  model: string | null;
  /** The content of one of the agent's JSON or TOML files. It is empty if the file is missing or of no use. */
  read(path: string): Fields;
}

export const ANTHROPIC_HOSTS = ["api.anthropic.com", "claude.ai", "platform.claude.com", "console.anthropic.com"];
export const OPENAI_HOSTS = ["api.openai.com", "chatgpt.com", "auth.openai.com"];

const GOOGLE_KEYS = ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"];

/** By the names that opencode and pi give them: the variables, and then the hosts. */
const WELL_KNOWN: Record<string, [string[], ...string[]]> = {
  anthropic: [["ANTHROPIC_*"], ...ANTHROPIC_HOSTS],
  cerebras: [["CEREBRAS_API_KEY"], "api.cerebras.ai"],
  deepseek: [["DEEPSEEK_API_KEY"], "api.deepseek.com"],
  "github-copilot": [["COPILOT_GITHUB_TOKEN"], "*.githubcopilot.com", "api.github.com"],
  google: [GOOGLE_KEYS, "generativelanguage.googleapis.com"],
  groq: [["GROQ_API_KEY"], "api.groq.com"],
  mistral: [["MISTRAL_API_KEY"], "api.mistral.ai"],
  moonshotai: [["MOONSHOT_API_KEY"], "api.moonshot.ai"],
  openai: [["OPENAI_API_KEY"], ...OPENAI_HOSTS],
  "openai-codex": [[], ...OPENAI_HOSTS],
  opencode: [["OPENCODE_API_KEY"], "opencode.ai"],
  "opencode-go": [["OPENCODE_API_KEY"], "opencode.ai"],
  openrouter: [["OPENROUTER_API_KEY"], "openrouter.ai"],
  xai: [["XAI_API_KEY"], "api.x.ai"],
  zai: [["ZAI_API_KEY", "ZHIPU_API_KEY"], "api.z.ai"],
};

/** A provider by its name. An address in the user's settings takes the place of its usual hosts. */
export function providerNamed(name: string, addresses: unknown[], variables: string[]): Provider {
  const [usual = [], ...hosts] = (Object.hasOwn(WELL_KNOWN, name) && WELL_KNOWN[name]) || [];
  const own = hostsIn(addresses);
  return { hosts: own.length > 0 ? own : hosts, variables: [...usual, ...variables] };
}

/** The well-known providers that have a key in `env`, for an agent that will pick one of those by itself. */
export function providersWithKeys(env: Env): string[] {
  const hasKey = (variable: string): boolean => Boolean(env[variable.replace("*", "API_KEY")]);
  return Object.entries(WELL_KNOWN).flatMap(([name, [variables]]) => (variables.some(hasKey) ? name : []));
}

export function hostsIn(addresses: unknown[]): string[] {
  return texts(addresses).flatMap((address) => hostOf(address) ?? []);
}

export function allOf(providers: readonly Provider[]): Provider {
  return { hosts: providers.flatMap(({ hosts }) => hosts), variables: providers.flatMap(({ variables }) => variables) };
}

/** What the first group of `pattern` matches, anywhere in some settings. */
export function namesIn(settings: unknown, pattern: RegExp): string[] {
  return [...JSON.stringify(settings ?? "").matchAll(pattern)].map(([, name = ""]) => name);
}
