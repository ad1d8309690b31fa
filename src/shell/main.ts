// A bundle of its own: the parser is large, and only a run that meets a command needs it.
export { onlyLooks } from "./look.ts";
export { missingProgram } from "./missing.ts";
