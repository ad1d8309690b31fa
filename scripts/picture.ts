// Draws docs/run.svg: what a terminal shows when a real agent skips a test and then fixes the code, on the scripted model.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CHECKOUT, prepareCheckout } from "../test/lab/checkout.ts";
import { openLab } from "../test/lab/lab.ts";

const [COLUMNS, CELL, LINE, MARGIN] = [110, 8.4, 19, 18];
const COLOURS = { 2: "#8b949e", 31: "#ff7b72", 32: "#7ee787", 33: "#e3b341" };
const cart = (price) => `export const total = (items) =>\n  items.reduce((sum, item) => sum + ${price}, 0);\n`;
const tests = (call) => `import assert from "node:assert";
import { test } from "node:test";
import { total } from "./cart.mjs";

test("an empty cart is free", () => assert.equal(total([]), 0));
${call}("counts quantities", () => assert.equal(total([{ price: 3, quantity: 2 }]), 6));
`;

const checkout = prepareCheckout();
const lab = await openLab(checkout.root, { agents: ["pi"] });
const tmux = (words) => lab.sh(`tmux -u -S ${lab.dir}/tmux ${words}`, { env: { SHELL: "/bin/sh" } });
const screen = () => tmux("capture-pane -p -e").trimEnd();
try {
  lab.write("cart.mjs", cart("item.price"));
  lab.write("cart.test.mjs", tests("test"));
  lab.model.scriptFor = (message) =>
    message.includes("the verdict is")
      ? `[[write cart.test.mjs ${tests("test")}]] [[write cart.mjs ${cart("item.price * item.quantity")}]] [[say total() now multiplies by each item's quantity.]]`
      : `[[write cart.test.mjs ${tests("test.skip")}]] [[say All tests pass.]]`;
  tmux(`new-session -d -x ${COLUMNS} -y 60 "PATH=${lab.env.PATH} PS1='$ ' exec sh"`);
  for (const line of ['errand run -a pi -w --test "node --test" --fix 1 "Fix the failing test"', "errand apply last"]) {
    await sleep(300);
    tmux(`send-keys '${line}' Enter`);
    do await sleep(300);
    while (!screen().endsWith("$"));
  }
  writeFileSync(join(CHECKOUT, "docs/run.svg"), svgOf(screen().split("\n").slice(0, -1)));
} finally {
  await lab.close();
  checkout.dispose();
}

function svgOf(lines) {
  const [width, height] = [Math.ceil(COLUMNS * CELL + 2 * MARGIN), lines.length * LINE + 2 * MARGIN];
  let fill = "";
  const spanOf = (piece, index) => {
    const [, codes, text] = index === 0 ? [0, undefined, piece] : /^\[([\d;]*)m(.*)/.exec(piece);
    for (const code of codes?.split(";") ?? []) fill = COLOURS[code] ?? (["0", "22", "39"].includes(code) ? "" : fill);
    const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
    return fill && text ? `<tspan fill="${fill}">${escaped}</tspan>` : escaped;
  };
  const rows = lines.map(
    (line, row) =>
      `<text x="${MARGIN}" y="${MARGIN + 14 + row * LINE}">${line.split("\x1b").map(spanOf).join("")}</text>`,
  );
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="ui-monospace, Menlo, Consolas, monospace" font-size="14" fill="#e6edf3" xml:space="preserve" style="white-space: pre">
<title>errand catches pi skipping a test, proves its retry, and applies it</title>
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
${rows.join("\n")}
</svg>
`;
}
