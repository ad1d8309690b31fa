import type { ToolAnnotations } from "@modelcontextprotocol/server";
import type * as z from "zod/mini";
import type { Answer } from "./answer.ts";
import type { Call } from "./call.ts";

export interface Tool<T = unknown> {
  name: string;
  description: string;
  parameters: z.ZodMiniType<T>;
  /** Only where they differ from the protocol's defaults, which are the worst case: it destroys, and reaches outside. */
  annotations: ToolAnnotations;
  answer(parameters: T, call: Call): Promise<Answer>;
}

/** Infers a tool's parameters from its schema. */
export function tool<T>(definition: Tool<T>): Tool {
  return definition;
}

export const READS: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };
/** It changes no file, but it starts an agent, which spends quota and sends files to its provider. */
export const ASKS: ToolAnnotations = { destructiveHint: false, openWorldHint: true };
/** An agent may overwrite files, and talks to its provider. */
export const DELEGATES: ToolAnnotations = { destructiveHint: true, openWorldHint: true };
