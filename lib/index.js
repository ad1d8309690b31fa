import { load } from "./bundle.cjs";

export const { run, start, openRun, listAgents, Failure, EXIT_CODES } = load("library");
