import { fields, text, texts } from "../../core/json.ts";
import { allOf, namesIn, type Provider, type ProviderClues, providerNamed, providersWithKeys } from "../providers.ts";
import type { Env } from "../setup.ts";

const VARIABLE = /\{env:(\w+)\}/g;

export function foldersOf(home: string, env: Env): Record<"data" | "state" | "cache" | "config", string> {
  return {
    data: `${env.XDG_DATA_HOME || `${home}/.local/share`}/opencode`,
    state: `${env.XDG_STATE_HOME || `${home}/.local/state`}/opencode`,
    cache: `${env.XDG_CACHE_HOME || `${home}/.cache`}/opencode`,
    config: `${env.XDG_CONFIG_HOME || `${home}/.config`}/opencode`,
  };
}

export function provider({ home, env, model, read }: ProviderClues): Provider {
  const { config, data } = foldersOf(home, env);
  const usual = ["config.json", "opencode.json", "opencode.jsonc"].map((name) => `${config}/${name}`);
  // The last one wins.
  const files = texts([...usual, env.OPENCODE_CONFIG]).map(read);
  const own = fields(Object.assign({}, ...files.map((file) => fields(file.provider))));
  const chosen = (model ?? texts(files.map((file) => file.model)).at(-1))?.split("/")[0];
  const usable = (): string[] => [
    "opencode",
    ...Object.keys({ ...own, ...read(`${data}/auth.json`) }),
    ...providersWithKeys(env),
  ];
  return allOf(
    (chosen ? [chosen] : usable()).map((name) => {
      const settings = fields(own[name]);
      const address = text(fields(settings.options).baseURL ?? settings.api);
      const filled = address?.replace(VARIABLE, (_, variable) => env[variable] ?? "");
      return providerNamed(name, [filled], [...namesIn(settings, VARIABLE), ...texts(settings.env)]);
    }),
  );
}
