import type { Fields } from "../core/json.ts";
import type { Signal } from "./dialogue.ts";
import type { Driver } from "./driver.ts";

/**
 * errand's own process for one call to a media service. As an agent, such a call has a deadline and a
 * receipt, and outlives its caller, like any other run. The process prints signals as they are.
 */
export const service: Driver = {
  id: "service",
  name: "Media service",
  description: "One call to Gemini or to an OpenAI-compatible server",
  binaries: [],
  install: "Install errand again.",
  signIn: "Check the service's key.",
  state: () => [],
  guarantee: () => ({ summary: "It has no tools.", enforced: true }),
  hasNoTools: true,
  singleTurn: true,
  media: "by path",
  artifactFolder: ({ scratch }) => artifactsIn(scratch),
  launch: () => ({ args: [], flags: [] }),
  open: ({ scratch }, wire) => ({
    send: ({ text }) => wire.write({ text, folder: artifactsIn(scratch) }),
    receive: (record: Fields) => wire.emit(record as Signal),
  }),
  models: { args: [], parse: () => [] },
};

function artifactsIn(scratch: string): string {
  return `${scratch}/artifacts`;
}
