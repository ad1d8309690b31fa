import { messageOf, problemOf } from "../../core/failure.ts";
import { layout } from "../../store/layout.ts";
import { greet } from "../../system/detached.ts";
import { replace } from "../../system/files.ts";
import { explainDenial } from "../../system/host.ts";
import { addressOf, takeLease } from "../../system/lease.ts";
import { listen } from "../../system/socket.ts";
import { clearKeeper, recover, recoverOthers } from "../recovery.ts";
import { Keeper } from "./keeper.ts";
import type { Greeting } from "./protocol.ts";

// The keeper's process: its arguments are a session and its own id. Run again with `--died`, it tidies up after itself.

const [session = "", id = "", died] = process.argv.slice(2);

if (died) void recover(session, id);
else void open();

async function open(): Promise<void> {
  process.on("uncaughtException", (error) => {
    try {
      replace(layout.keeper(session, id, "crash.txt"), messageOf(error));
    } finally {
      process.exit(1);
    }
  });
  try {
    let keeper: Keeper | undefined;
    await listen(addressOf(id), (socket) => void (keeper ? keeper.serve(socket) : socket.destroy()));
    if (!(await takeLease(layout.session(session, "leases"), id))) leave({ leased: false });
    keeper = new Keeper(session, id, recoverOthers(session, id));
    for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) {
      process.on(signal, () =>
        keeper.shutDown({
          code: "cancelled",
          message: `The run's keeper got ${signal}.`,
          remedy: "Continue its session to go on from where it stopped.",
        }),
      );
    }
    greet({ leased: true });
  } catch (error) {
    leave({ problem: problemOf(explainDenial(error)) });
  }
}

function leave(greeting: Greeting): never {
  greet(greeting);
  try {
    clearKeeper(session, id);
  } finally {
    process.exit(0);
  }
}
