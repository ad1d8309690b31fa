// Loaded into a caller, this has its keepers started through the lab's `mortal-node`, which loads it into them too.
// There it counts each record that is published and each program that is started, and kills the keeper after
// the step whose number is in ~/step.
const childProcess = require("node:child_process");
const fs = require("node:fs");

// A kill after one of these leaves the same state as a kill before it. So does one that fills a private git directory.
const READS =
  /^(rev-parse|status|ls-files|ls-tree|diff-tree|diff-index|check-attr|for-each-ref|update-index|write-tree)$/;
const isReading = ([program, args]) => program === "git" && args.some((arg) => READS.test(arg));

const order = `${process.env.HOME}/step`;

if (!process.argv[1].endsWith("keeper.cjs")) process.execPath = `${process.env.HOME}/mortal-node`;
else if (!process.argv.includes("--died") && fs.existsSync(order)) {
  let left = Number(fs.readFileSync(order, "utf8"));
  for (const [owner, name] of [
    [fs, "renameSync"],
    [fs, "linkSync"],
    [childProcess, "spawn"],
  ]) {
    const original = owner[name];
    owner[name] = (...args) => {
      const result = original(...args);
      if (isReading(args) || --left > 0) return result;
      fs.unlinkSync(order);
      return process.kill(process.pid, "SIGKILL");
    };
  }
}
