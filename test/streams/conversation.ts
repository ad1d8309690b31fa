import { DRIVERS } from "../../src/drivers/index.ts";

export const REASON = "Commands are refused.";

/** Opens a driver's dialogue as a user who allows every edit and nothing else. Recording and replay share this. */
export function converse(driver, setup, { write, emit }) {
  return DRIVERS[driver].open(setup, {
    write,
    emit(signal) {
      emit(signal);
      if (signal.type === "request") signal.reply(signal.action.kind === "edit", REASON);
    },
  });
}
