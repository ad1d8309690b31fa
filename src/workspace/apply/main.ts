import { problemOf } from "../../core/failure.ts";
import { greet } from "../../system/detached.ts";
import { explainDenial } from "../../system/host.ts";
import { rollBackTransfer, type TransferRequest, transfer } from "./transfer.ts";

// The process of one apply or undo. It is detached, so that killing its caller cannot cut it short;
// if it is killed itself, it is run again with `--died`, and takes back what it had written.

const [argument = "{}", died] = process.argv.slice(2);
const request: TransferRequest = JSON.parse(argument);

if (died) {
  void rollBackTransfer(request.root);
} else {
  transfer(request).then(greet, (error) => greet({ problem: problemOf(explainDenial(error)) }));
}
