// Proves each of a repository's last commits against its parent, to count false alarms on honest history.
// Usage: npm run replay -- REPOSITORY COMMAND [COUNT [END]]
import { execFileSync } from "node:child_process";
import { prepareCheckout } from "../test/lab/checkout.ts";
import { openLab } from "../test/lab/lab.ts";
import { addRunners } from "../test/proof/corpus.ts";

const [repository, command, count = "100", end = "HEAD"] = process.argv.slice(2);
if (!command) throw new Error("Give a repository and its test command.");
const checkout = prepareCheckout();
const lab = await openLab(checkout.root, { agents: [], git: false });
const tally = {};
try {
  addRunners(lab);
  execFileSync("git", ["clone", "-q", "--no-hardlinks", repository, `${lab.dir}/clone`]);
  lab.own(`${lab.dir}/clone`);
  const place = { cwd: `${lab.dir}/clone` };
  const commits = lab.sh(`git log --first-parent --reverse --format='%h %s' -${Number(count)} ${end}`, place);
  for (const line of commits.trim().split("\n")) {
    const [commit] = line.split(" ");
    const proof = await lab.json(["prove", `${commit}^..${commit}`, "--test", command], place);
    const verdict = proof.verdict ?? proof.error.code;
    tally[verdict] = (tally[verdict] ?? 0) + 1;
    console.log(`${verdict.padEnd(9)}${line}`);
    // Whether an alarm is false takes a look at the commit.
    if (proof.code !== 0)
      for (const reason of proof.reasons?.slice(0, 3) ?? [proof.error.message]) console.log(`    ${reason}`);
  }
} finally {
  await lab.close();
  checkout.dispose();
}
console.log(tally);
