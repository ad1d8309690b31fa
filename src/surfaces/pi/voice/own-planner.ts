import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Planner } from "../../../features/voice/dictation.ts";

/** pi's current model, asked outside the conversation and offered no tools. */
export function ownPlanner({ model, modelRegistry }: ExtensionContext): Planner {
  return {
    name: model ? `pi's model ${model.provider}/${model.id}` : "pi's model",
    async ask({ system, prompt }, signal) {
      if (!model) throw new Error("None is selected, and there is no Gemini key.");
      const messages = [{ role: "user" as const, content: prompt, timestamp: Date.now() }];
      const reply = await modelRegistry.streamSimple(model, { systemPrompt: system, messages }, { signal }).result();
      if (reply.stopReason !== "stop") throw new Error(reply.errorMessage ?? `It stopped early: ${reply.stopReason}.`);
      return reply.content.map((part) => (part.type === "text" ? part.text : "")).join("");
    },
  };
}
