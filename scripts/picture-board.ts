// Draws docs/board.png: the board during a batch of real agents, on the scripted model.
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CHECKOUT, prepareCheckout } from "../test/lab/checkout.ts";
import { openLab } from "../test/lab/lab.ts";

const cart = (line) =>
  `export function total(items) {\n  let sum = 0;\n  for (const item of items) {\n    sum += ${line};\n  }\n  return sum;\n}\n`;
const tests = (call, more = "") => `import assert from "node:assert";
import { test } from "node:test";
import { total } from "./cart.mjs";

${call}("adds up prices", () => assert.equal(total([{ price: 3 }]), 3));
${more}`;
const QUANTITIES = 'test("counts quantities", () =>\n  assert.equal(total([{ price: 3, quantity: 2 }]), 6));\n';
const TASKS = {
  "Count quantities": [
    "pi",
    `[[write cart.mjs ${cart("item.price * (item.quantity ?? 1)")}]] [[write cart.test.mjs ${tests("test", QUANTITIES)}]] [[say total() now multiplies by the quantity.]]`,
  ],
  "Round to cents": ["pi", `[[write cart.test.mjs ${tests("test.skip")}]] [[say All tests pass.]]`],
  "Document the cart": ["codex", "[[write CART.md The cart adds up prices.]] [[say Done.]]"],
  "Add discount codes": ["claude", "[[hang]]", "count-quantities"],
  "Show the discount on the bill": ["claude", "[[hang]]", "add-discount-codes"],
};

const checkout = prepareCheckout();
const lab = await openLab(checkout.root);
const browser = await createRequire(join(CHECKOUT, "gateway/package.json"))("playwright-core").chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
try {
  lab.write("cart.mjs", cart("item.price"));
  lab.write("cart.test.mjs", tests("test"));
  lab.sh("git add -A; git commit -qm cart");
  lab.model.scriptFor = (message) => TASKS[/^## (.*)/m.exec(message)?.[1]]?.[1] ?? "";
  const sections = Object.entries(TASKS).map(
    ([title, [agent, , after = ""]]) => `## ${title}\nagent: ${agent}\nafter: ${after}\n`,
  );
  await lab.errand([
    "batch",
    lab.write("../tasks.md", sections.join("\n")),
    "-d",
    "--test",
    "node --test",
    "--fix",
    "0",
  ]);
  const { output } = lab.spawn("errand", ["board", "--no-open"]);
  while (!output.stdout) await sleep(100);

  const page = await browser.newPage({ viewport: { width: 1200, height: 760 } });
  await page.goto(output.stdout.trim());
  await page.getByText("2 landed, 1 running, 1 waiting, 1 failed").waitFor();
  await page.getByRole("link", { name: "Count quantities" }).click();
  await page.locator(".d2h-wrapper").waitFor();
  await page.getByRole("heading", { name: "errand" }).click();
  await page.screenshot({ path: join(CHECKOUT, "docs/board.png") });
} finally {
  await browser.close();
  await lab.close();
  checkout.dispose();
}
