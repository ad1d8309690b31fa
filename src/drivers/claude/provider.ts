import { fields, text } from "../../core/json.ts";
import { ANTHROPIC_HOSTS, hostsIn, type Provider, type ProviderClues } from "../providers.ts";
import { configFolder } from "./login.ts";

const VARIABLES = ["ANTHROPIC_*", "CLAUDE_CODE_*", "MAX_THINKING_TOKENS", "MAX_MCP_OUTPUT_TOKENS"];

export function provider({ home, env: inherited, read }: ProviderClues): Provider {
  const env = { ...inherited, ...fields(read(`${configFolder(home, inherited)}/settings.json`).env) };
  const either = (address: unknown, usual: string[]): string[] => hostsIn(address ? [address] : usual);
  if (env.CLAUDE_CODE_USE_BEDROCK) {
    const region = text(env.AWS_REGION) ?? "us-east-1";
    const usual = ["bedrock", "bedrock-runtime"].map((service) => `${service}.${region}.amazonaws.com`);
    return { hosts: either(env.ANTHROPIC_BEDROCK_BASE_URL, usual), variables: [...VARIABLES, "AWS_*"] };
  }
  if (env.CLAUDE_CODE_USE_VERTEX) {
    const usual = ["aiplatform", `${text(env.CLOUD_ML_REGION) ?? "us-east5"}-aiplatform`, "oauth2"];
    const hosts = either(
      env.ANTHROPIC_VERTEX_BASE_URL,
      usual.map((service) => `${service}.googleapis.com`),
    );
    return { hosts, variables: [...VARIABLES, "GOOGLE_APPLICATION_CREDENTIALS"] };
  }
  // Behind another address, a subscription is still renewed at Anthropic's.
  const renewal = env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN ? [] : ["platform.claude.com"];
  return { hosts: [...either(env.ANTHROPIC_BASE_URL, ANTHROPIC_HOSTS), ...renewal], variables: VARIABLES };
}
