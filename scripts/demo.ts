// A real agent fixes a failing test in a sample repository. Only the model behind it is scripted,
// so it needs no account. `npm run demo -- codex` picks the agent.
import { prepareCheckout } from "../test/lab/checkout.ts";
import { openLab, REAL_AGENTS } from "../test/lab/lab.ts";

const BROKEN = `export function total(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}
`;
const FIXED = BROKEN.replace("item.price", "item.price * item.quantity");
const TEST = `import assert from "node:assert/strict";
import { total } from "./cart.mjs";

assert.equal(total([{ price: 3, quantity: 2 }]), 6);
`;

const agent = process.argv[2] ?? "claude";
if (!REAL_AGENTS.includes(agent)) {
  console.error(`The demo runs one of: ${REAL_AGENTS.join(", ")}.`);
  process.exit(2);
}

const checkout = prepareCheckout();
const lab = await openLab(checkout.root, { agents: [agent] });
try {
  lab.write("cart.mjs", BROKEN);
  lab.write("cart.test.mjs", TEST);
  lab.sh("git add . && git commit -qm 'Add the cart' && echo 'An edit of my own, not committed.' >> README.md");
  lab.model.script = [
    `[[tool Read {"file_path":"${lab.path("cart.mjs")}"}]]`.repeat(Number(agent === "claude")),
    `[[write ${lab.path("cart.mjs")} ${agent === "codex" ? FIXED.trimEnd() : FIXED}]]`,
    "[[shell node cart.test.mjs]]",
    "[[shell git push]]".repeat(Number(agent !== "codex")),
    "[[say total() ignored each item's quantity. It now multiplies by it, and the test passes.]]",
  ].join(" ");

  console.log(`The agent is the real ${agent}. Its model is a SCRIPTED one on this machine, so no account is used.`);
  const before = await test();
  await show("errand", "run", "-a", agent, "--allow-command", "node", "Fix the failing test");
  const { code } = await show("errand", "show", "last");
  const after = await test();
  process.exitCode = code === 0 && !before && after ? 0 : 1;
} finally {
  await lab.close();
  checkout.dispose();
}

async function test() {
  const { code } = await lab.spawn("node", ["cart.test.mjs"]).done;
  console.log(`\n$ node cart.test.mjs\n${code === 0 ? "passes" : "fails"}`);
  return code === 0;
}

async function show(program, ...args) {
  console.log(`\n$ ${[program, ...args].map((word) => (word.includes(" ") ? `"${word}"` : word)).join(" ")}`);
  const { child, done } = lab.spawn(program, args);
  for (const stream of [child.stdout, child.stderr]) stream.pipe(process.stdout, { end: false });
  return done;
}
