// Times how long a proof keeps the user waiting, beside one run of the same suite.
import { interleave, report } from "./measure.ts";
import { withPeers } from "./peers.ts";

const [SUITE_MS, ROUNDS] = [5000, 3];
const COMMAND = "node --test";

const testFile = (body) => `const test = require("node:test"), assert = require("node:assert");\n${body}\n`;

await withPeers([], ["pi"], async (lab, { errand }) => {
  for (let n = 0; n < 200; n++) lab.write(`src/file${n}.js`, `// ${n}\n`);
  lab.write("slow.test.js", testFile(`test("waits", () => require("node:timers/promises").setTimeout(${SUITE_MS}));`));
  lab.write("count.js", "module.exports = 0;\n");
  lab.write("count.test.js", testFile('test("counts", () => assert.ok(require("./count.js") >= 0));'));
  lab.sh("git add -A; git commit -qm suite");

  let serial = 0;
  const succeed = async (program, ...args) => {
    const { code, stdout, stderr } = await lab.spawn(program, args).done;
    if (code !== 0) throw new Error(stdout + stderr);
  };
  const code = () => ["count.js", `module.exports = ${++serial};\n`];
  const test = () => [
    "count.test.js",
    `${lab.read("count.test.js")}test("is new", () => assert.equal(require("./count.js"), ${serial}));\n`,
  ];
  const prove =
    (...edits) =>
    () => {
      for (const edit of edits) lab.write(...edit());
      return succeed(errand, "prove", "--test", COMMAND);
    };
  // The agent works for longer than the suite takes, on a tree whose result is not known.
  const run =
    (flags, ...edits) =>
    () => {
      lab.write("README.md", `${++serial}\n`);
      const writes = edits.map((edit) => `[[write ${edit().join(" ")}]]`).join(" ");
      const task = `[[shell sleep ${SUITE_MS / 1000 + 1}]] ${writes}`;
      return succeed(errand, "run", "-a", "pi", "-w", "--posture", "autonomous", ...flags, task);
    };
  const ms = await interleave(
    ROUNDS,
    {
      "the suite": () => succeed("sh", "-c", COMMAND),
      "prove, with no test changed": prove(code),
      "prove, with a test changed": prove(code, test),
      "a run without a proof": run([], code),
      "a run, with no test changed": run(["--test", COMMAND], code),
      "a run, with a test changed": run(["--test", COMMAND], code, test),
    },
    () => lab.sh("git checkout -q ."),
  );
  const alone = (name, target) => [`${name}, against the suite`, ms[name] / ms["the suite"], target];
  const added = (name, target) => [
    `added to ${name}`,
    (ms[name] - ms["a run without a proof"]) / ms["the suite"],
    target,
  ];
  console.log(`Medians of ${ROUNDS} interleaved rounds\n`);
  report(ms, [
    alone("prove, with no test changed", 1.25),
    alone("prove, with a test changed", 3.3),
    added("a run, with no test changed", 1.25),
    added("a run, with a test changed", 3.3),
  ]);
});
