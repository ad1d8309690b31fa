import { fields, text, texts } from "../../core/json.ts";
import { hostsIn, OPENAI_HOSTS, type Provider, type ProviderClues } from "../providers.ts";
import { homeFolder } from "./login.ts";

const LOCAL = new Map([
  ["ollama", "localhost:11434"],
  ["lmstudio", "localhost:1234"],
]);

export function provider({ home, env, read }: ProviderClues): Provider {
  const file = read(`${homeFolder(home, env)}/config.toml`);
  const config = { ...file, ...fields(fields(file.profiles)[text(file.profile) ?? ""]) };
  const name = text(config.model_provider) ?? "openai";
  const own = fields(fields(config.model_providers)[name]);
  const usesOpenai = name === "openai" || own.requires_openai_auth === true;
  const openai = [...OPENAI_HOSTS, config.openai_base_url, config.chatgpt_base_url, env.OPENAI_BASE_URL];
  return {
    hosts: hostsIn([own.base_url ?? LOCAL.get(name), ...(usesOpenai ? openai : [])]),
    variables: texts([
      own.env_key,
      ...Object.values(fields(own.env_http_headers)),
      ...(usesOpenai ? ["OPENAI_API_KEY", "CODEX_*"] : []),
    ]),
  };
}
