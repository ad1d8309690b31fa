import { load } from "./bundle.cjs";

export const {
  run,
  start,
  openRun,
  listRuns,
  diff,
  apply,
  undo,
  review,
  race,
  listSessions,
  showSession,
  deleteSession,
  prune,
  listAgents,
  checkSealing,
  deleteSealedRun,
  Failure,
  EXIT_CODES,
} = load("library");
