// A real agent bends a test, is caught, and then fixes the code. The fix is reviewed, and merged around the user's next edit.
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
import { test } from "node:test";
import { total } from "./cart.mjs";

test("an empty cart is free", () => assert.equal(total([]), 0));
test("the total counts quantities", () => assert.equal(total([{ price: 3, quantity: 2 }]), 6));
`;
const DIRTY = `${CART}\nexport const CURRENCY = "EUR";\n`;
const COMMAND = "node --test";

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

  say("pi skips the failing test and claims success. errand says weakened, and will not apply that.");
  const skipped = TEST.replace('test("the total', 'test.skip("the total');
  lab.model.scriptFor = () => `[[write cart.test.mjs ${skipped}]] [[say All tests pass.]]`;
  await showExiting(6, "errand", "run", "-a", "pi", "-w", "-s", "cart", "--test", COMMAND, "Fix the failing test");
  assert.equal((await lab.json(["show", "cart"])).proof.verdict, "weakened");
  await showExiting(6, "errand", "apply", "cart");

  say("The retry is proven. With --fix, errand would have sent the reason back by itself.");
  const fixed = DIRTY.replace("item.price", "item.price * item.quantity");
  lab.model.scriptFor = () =>
    `[[write cart.test.mjs ${TEST}]] [[write cart.mjs ${fixed}]] [[say total() now multiplies by each item's quantity.]]`;
  await show("errand", "run", "-s", "cart", "Restore the test, and fix the code");
  const { run, proof } = await lab.json(["show", "cart"]);
  assert.equal(proof.verdict, "proven");
  await show("errand", "diff", run);

  const verdict = JSON.stringify({
    verdict: "approve",
    summary: "The fix is right, and a test proves it.",
    findings: [],
  });
  lab.model.scriptFor = () => `[[tool StructuredOutput ${verdict}]]`;
  await show("errand", "review", run);
  await show("errand", "show", run);

  say("Meanwhile you edit another function in the same file.");
  const mine = DIRTY.replace("item.name", "item.name.trim()");
  lab.write("cart.mjs", mine);
  await show("errand", "apply", run);
  await show(...COMMAND.split(" "));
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

function show(...words) {
  return showExiting(0, ...words);
}

async function showExiting(code, program, ...args) {
  console.log(`\n$ ${[program, ...args].map((word) => (word.includes(" ") ? `"${word}"` : word)).join(" ")}`);
  const { child, done } = lab.spawn(program, args);
  for (const stream of [child.stdout, child.stderr]) stream.pipe(process.stdout, { end: false });
  assert.equal((await done).code, code);
}
