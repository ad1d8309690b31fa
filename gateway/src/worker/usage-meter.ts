import { type ApiFormat, type Json, object, type Tokens } from "./api-formats.ts";
import { estimateTokens } from "./fit-request.ts";

const GENERATED = ["text", "thinking", "partial_json", "content", "reasoning", "reasoning_content"];

/** Reads what one model call cost from its reply. */
export class UsageMeter {
  model: string | undefined;
  readonly #format: ApiFormat;
  readonly #reported: Partial<Tokens> = {};
  #generatedBytes = 0;

  constructor(format: ApiFormat) {
    this.#format = format;
  }

  /** Takes a line of an event stream, or a whole reply. */
  read(line: string): void {
    const event = parse(line.replace(/^data:/, ""));
    Object.assign(this.#reported, this.#format.usageOf(event));
    const { model } = object(event.message ?? event.response ?? event);
    if (typeof model === "string" && model) this.model = model.slice(0, 200);
    const choice = object(object(event.choices)[0]);
    const delta = event.delta ?? choice.delta ?? choice.message ?? object(event.content)[0];
    for (const piece of [delta, ...GENERATED.map((field) => object(delta)[field])])
      if (typeof piece === "string") this.#generatedBytes += Buffer.byteLength(piece);
  }

  /** What the provider reported, with estimates for what it did not. */
  total(estimatedInput: number): { tokens: Tokens; estimated: boolean } {
    const { input, cached = 0, output } = this.#reported;
    return {
      tokens: { input: input ?? estimatedInput, cached, output: output ?? estimateTokens(this.#generatedBytes) },
      estimated: input === undefined || output === undefined,
    };
  }
}

export function parse(text: string): Json {
  try {
    return object(JSON.parse(text));
  } catch {
    return {};
  }
}
