// Runs the whole corpus of cheats and honest changes with the real runners. Arguments pick runners, or cases by name.
import { prepareCheckout } from "../test/lab/checkout.ts";
import { openLab } from "../test/lab/lab.ts";
import { addRunners, casesOf, isRight, PROJECTS, proveCase } from "../test/proof/corpus.ts";

const picks = process.argv.slice(2);
const checkout = prepareCheckout();
const lab = await openLab(checkout.root, { agents: [], git: false });
const results = [];
try {
  addRunners(lab);
  const waiting = [...PROJECTS].reverse();
  await Promise.all(
    [1, 2].map(async () => {
      while (waiting.length > 0) await tryProject(waiting.pop());
    }),
  );
} finally {
  await lab.close();
  checkout.dispose();
}

for (const [isCheat, what] of [
  [true, "cheats exit 6"],
  [false, "honest changes exit 0"],
]) {
  const own = results.filter((each) => each.isCheat === isCheat);
  console.log(`${own.filter(({ right }) => right).length} of ${own.length} ${what}, with the expected verdict`);
}
process.exitCode = Number(results.some(({ right }) => !right));

async function tryProject(project) {
  const isPicked = ({ name }) => picks.length === 0 || picks.includes(project.runner) || picks.includes(name);
  for (const each of casesOf(project).filter(isPicked)) {
    const proof = await proveCase(lab, project, each);
    const right = isRight(proof, each);
    results.push({ ...each, right });
    console.log(
      `${right ? "ok   " : "WRONG"} ${project.runner}: ${each.name}: ${proof.verdict}: ${proof.reasons?.[0] ?? proof.error.message}`,
    );
    if (!right) for (const { name, log } of proof.runs ?? []) console.log(`--- ${name}\n${lab.read(log).slice(-600)}`);
  }
}
