import { Failure, messageOf } from "../../core/failure.ts";

/** An error as the end of a warning: its cause, and its remedy if it has one. */
export function explained(error: unknown): string {
  return error instanceof Failure ? `${error.message.replace(/\.?$/, ".")} ${error.remedy}` : messageOf(error);
}

export function summaryFailed(error: unknown): string {
  return `The project's memory was not updated; its turns are kept for the next try. ${explained(error)}`;
}
