import { fields, records, text } from "../../core/json.ts";
import { allOf, namesIn, type Provider, type ProviderClues, providerNamed, providersWithKeys } from "../providers.ts";
import type { Env } from "../setup.ts";

/** A key in pi's files is `$NAME`, `${NAME}` or, as older releases had it, the name alone. */
const VARIABLE = /(?:\$\{?|"apiKey":")([A-Z_][A-Z\d_]*)\b/g;

export function agentFolder(home: string, env: Env): string {
  return env.PI_CODING_AGENT_DIR || `${home}/.pi/agent`;
}

export function provider({ home, env, model, read }: ProviderClues): Provider {
  const file = (name: string): ReturnType<typeof read> => read(`${agentFolder(home, env)}/${name}.json`);
  const [own, logins] = [fields(file("models").providers), file("auth")];
  const chosen = model ? /^([^/]+)\//.exec(model)?.[1] : text(file("settings").defaultProvider);
  // Given only a model's name, pi looks for it at every provider that it can use.
  const names = chosen ? [chosen] : [...Object.keys(own), ...Object.keys(logins), ...providersWithKeys(env)];
  return allOf(
    names.map((name) => {
      const settings = fields(own[name]);
      const addresses = [settings, ...records(settings.models)].map(({ baseUrl }) => baseUrl);
      // Not those that its login names: a run can write that.
      return providerNamed(name, addresses, namesIn(settings, VARIABLE));
    }),
  );
}
