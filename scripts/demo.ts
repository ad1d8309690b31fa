// Real agents fix a failing test in a dirty tree, review the fix, and merge it around the user's next edit.
// Only the model behind them is scripted, so it needs no account.
import assert from "node:assert/strict";
import { prepareCheckout } from "../test/lab/checkout.ts";
import { openLab } from "../test/lab/lab.ts";

const CART = `export function total(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}

export function label(item) {
  return item.name;
}
`;
const TEST = `import assert from "node:assert/strict";
import { total } from "./cart.mjs";

assert.equal(total([{ price: 3, quantity: 2 }]), 6);
`;
const DIRTY = `${CART}\nexport const CURRENCY = "EUR";\n`;
const CHECK = "node cart.test.mjs";

const checkout = prepareCheckout();
const lab = await openLab(checkout.root, { agents: ["pi", "claude"] });
try {
  console.log(
    "The agents are the real pi and claude. Their model is a SCRIPTED one on this machine, so no account is used.",
  );
  lab.write("cart.mjs", CART);
  lab.sh("git add . && git commit -qm 'Add the cart'");
  lab.write("cart.mjs", DIRTY);
  lab.write("cart.test.mjs", TEST);
  say("Your tree has an uncommitted edit, and a new test that fails.");
  await show("git", "status", "--short");

  say("pi first claims success with no fix. errand runs the check, and sends the failure back.");
  const fix = `[[write cart.mjs ${DIRTY.replace("item.price", "item.price * item.quantity")}]] [[say total() now multiplies by each item's quantity.]]`;
  lab.model.scriptFor = (message) => (message.includes("exited with code") ? fix : "[[say All tests pass.]]");
  await show("errand", "run", "-a", "pi", "-w", "--check", CHECK, "--fix", "1", "Fix the failing test");
  const { run } = await lab.json(["show", "last"]);
  await show("errand", "diff", run);

  const verdict = JSON.stringify({
    verdict: "approve",
    summary: "The fix is right, and the check proves it.",
    findings: [],
  });
  lab.model.scriptFor = () => `[[tool StructuredOutput ${verdict}]]`;
  await show("errand", "review", run);
  await show("errand", "show", run);

  say("Meanwhile you edit another function in the same file.");
  const mine = DIRTY.replace("item.name", "item.name.trim()");
  lab.write("cart.mjs", mine);
  await show("errand", "apply", run);
  await show(...CHECK.split(" "));
  assert.match(lab.read("cart.mjs"), /quantity.*trim.*EUR/s);
  say("The test passes, and both of your edits are there.");

  await show("errand", "undo", run);
  assert.equal(lab.read("cart.mjs"), mine);
  say("Your file is byte for byte as you left it.");
} finally {
  await lab.close();
  checkout.dispose();
}

function say(sentence) {
  console.log(`\n# ${sentence}`);
}

async function show(program, ...args) {
  console.log(`\n$ ${[program, ...args].map((word) => (word.includes(" ") ? `"${word}"` : word)).join(" ")}`);
  const { child, done } = lab.spawn(program, args);
  for (const stream of [child.stdout, child.stderr]) stream.pipe(process.stdout, { end: false });
  assert.equal((await done).code, 0);
}
