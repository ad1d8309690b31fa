import { type Fields, fields, records, text } from "../../core/json.ts";

export type Category = "model" | "thought_level" | "mode";

/** One thing about an ACP session that a client can choose. */
export interface Selector {
  current: string | undefined;
  choices: { id: string; name: string }[];
  /** The method and parameters that make a choice. */
  choose(value: string): [method: string, params: object];
}

/** Finds a selector in the reply that opened or configured a session. */
export function selectorOf(session: Fields, category: Category): Selector | undefined {
  const option = records(session.configOptions).find((candidate) => candidate.category === category);
  if (option) {
    const ungrouped = records(option.options).flatMap((entry) => (entry.options ? records(entry.options) : [entry]));
    return {
      current: text(option.currentValue),
      choices: choicesOf(ungrouped, "value"),
      choose: (value) => ["session/set_config_option", { configId: option.id, value }],
    };
  }
  // Agents written before config options list their models this way.
  if (category !== "model" || !session.models) return undefined;
  const { currentModelId, availableModels } = fields(session.models);
  return {
    current: text(currentModelId),
    choices: choicesOf(records(availableModels), "modelId"),
    choose: (modelId) => ["session/set_model", { modelId }],
  };
}

function choicesOf(entries: Fields[], key: string): Selector["choices"] {
  return entries.flatMap((entry) => {
    const id = text(entry[key]);
    return id ? [{ id, name: text(entry.name) ?? id }] : [];
  });
}
