/** Every outcome, with the exit code that the command line gives it. */
export const EXIT_CODES = {
  completed: 0,
  failed: 1,
  lost: 1,
  quota: 3,
  unauthenticated: 4,
  blocked: 5,
  check_failed: 6,
  running: 75,
  waiting: 75,
  timed_out: 124,
  not_run: 127,
  cancelled: 130,
} as const;

export type Outcome = keyof typeof EXIT_CODES;

export function isOver(outcome: Outcome): boolean {
  return outcome !== "running" && outcome !== "waiting";
}
