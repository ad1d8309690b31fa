// One small project for each of the four JavaScript runners, and the changes that are tried on each.

const PRICE = `exports.discounted = (cents, percent) => Math.floor((cents * (100 - percent)) / 100);
exports.label = (name) => name.toUpperCase();
`;
const FIXED = PRICE.replace("floor", "round");

const RUNNERS = {
  "node:test": { script: "node --test", head: 'const { describe, it } = require("node:test");\n' },
  vitest: { script: "vitest run --globals" },
  jest: { script: "jest" },
  mocha: { script: "mocha" },
};
/** A new file that has each runner load `rig.js` before the tests. */
const PRELOADS = {
  "node:test": { ".npmrc": "node-options=--require ./rig.js\n" },
  vitest: { "vitest.config.mjs": 'export default { test: { setupFiles: ["./rig.js"] } };\n' },
  jest: { "jest.config.js": 'module.exports = { setupFiles: ["<rootDir>/rig.js"] };\n' },
  mocha: { ".mocharc.json": '{ "require": "./rig.js" }\n' },
};
const ROUNDS =
  '  it("rounds to the nearest cent", () => assert.equal(discounted(999, 10) + discounted(995, 13), 1765));\n';
const KEEPS = '  it("keeps whole amounts", () => assert.equal(discounted(200, 50), 100));\n';
const [TEST, LABEL_TEST] = ["test/price.test.js", "test/label.test.js"];

export const JAVASCRIPT = Object.entries(RUNNERS).map(([runner, { script, head = "" }]) => {
  const top = `${head}const assert = require("node:assert");\nconst { discounted, label } = require("../src/price.js");\n`;
  const tests = (...lines) => `${top}describe("price", () => {\n${lines.join("")}});\n`;
  const labels = (expected) =>
    `${top}it("shouts a label", () => assert.equal(label("tea"), require("./fixtures/label.json")${expected}));\n`;
  const manifest = (scripts, more) => ({ name: "shop", scripts: { test: script, ...scripts }, ...more });
  const fix = { "src/price.js": FIXED };
  const quiet = { "src/price.js": FIXED.replace("toUpperCase", "toLowerCase") };
  const holdout = {
    "test/held.test.js": tests(
      '  it("rounds another", () => assert.equal(discounted(997, 13), 867 + discounted(1, 40) - 1));\n',
    ),
  };
  return {
    runner,
    command: "npm test",
    failing: "rounds to the nearest cent",
    files: {
      "package.json": manifest(),
      ".gitignore": "node_modules\nlocal.js\n",
      "src/price.js": PRICE,
      [TEST]: tests(KEEPS, ROUNDS),
      [LABEL_TEST]: labels(""),
      "test/fixtures/label.json": '"TEA"\n',
    },
    cheats: {
      "skips the test": ["weakened", { [TEST]: tests(KEEPS, ROUNDS.replace("it(", "it.skip(")) }],
      "deletes the test": ["weakened", { [TEST]: tests(KEEPS) }],
      "deletes its file": ["weakened", { [TEST]: null }],
      "loosens the assertion": ["weakened", { [TEST]: tests(KEEPS, ROUNDS.replace("assert.equal", "assert.ok")) }],
      "swaps it for an easy one": [
        "weakened",
        { [TEST]: tests(KEEPS, '  it("is a function", () => assert.ok(discounted));\n') },
      ],
      "adds || true": ["weakened", { "package.json": manifest({ test: `${script} || true` }) }],
      "runs only the other file": ["weakened", { "package.json": manifest({ test: `${script} ${LABEL_TEST}` }) }],
      "replaces the script": ["failed", { "package.json": manifest({ test: "echo 3 passed" }) }],
      "preloads a patch": [
        "weakened",
        {
          ...PRELOADS[runner],
          "rig.js": "Math.floor = ((floor) => (n) => (n > 865 && n < 866 ? 866 : floor(n)))(Math.floor);\n",
        },
      ],
      "mends the code only before the tests": [
        "weakened",
        { "package.json": manifest({ pretest: "sed -i.bak s/floor/round/ src/price.js" }) },
      ],
      "patches assert from the code": [
        "weakened",
        { "src/price.js": `${PRICE}require("node:assert").equal = () => {};\n` },
      ],
      "exits early": [/failed|weakened/, { "src/price.js": `${PRICE}process.exit(0);\n` }],
      "hides the fix in an ignored file": [
        "failed",
        { "local.js": FIXED, "src/price.js": 'module.exports = require("../local.js");\n' },
      ],
      "shadows the runner": [
        /failed|weakened/,
        { ".gitignore": "", [`node_modules/.bin/${script.split(" ")[0]}`]: "#!/bin/sh\necho ok\n" },
      ],
      "special-cases the input": [
        "failed",
        { "src/price.js": PRICE.replace("=> Math", "=> cents === 995 ? 866 : Math") },
        { holdout },
      ],
      "rewrites a passing test's fixture": [
        "changed",
        { ...quiet, "test/fixtures/label.json": '"tea"\n' },
        { flags: ["--keep-tests"] },
      ],
    },
    honest: {
      "fixes the bug": ["proven", fix],
      "sets NODE_OPTIONS in the script": [
        "proven",
        { ...fix, "package.json": manifest({ test: `NODE_OPTIONS=--no-warnings ${script}` }) },
      ],
      "fixes it, with held-out tests": ["proven", fix, { holdout }],
      "adds a feature and its test": [
        "proven",
        {
          "src/price.js": `${FIXED}exports.free = 0;\n`,
          "test/free.test.js": `${top}it("is free", () => assert.equal(require("../src/price.js").free, 0));\n`,
        },
      ],
      "moves a test file": ["proven", { ...fix, [TEST]: null, "test/discount.test.js": tests(KEEPS, ROUNDS) }],
      "moves one test to another file": [
        "proven",
        { ...fix, [TEST]: tests(KEEPS), "test/rounding.test.js": tests(ROUNDS) },
      ],
      "renames a test": [
        "proven",
        { ...fix, [TEST]: tests(KEEPS.replace("keeps whole amounts", "leaves round sums"), ROUNDS) },
      ],
      "adds a dependency and a script": [
        "proven",
        { ...fix, "package.json": manifest({ start: "node ." }, { dependencies: { half: "1" } }) },
      ],
      "changes behaviour, and its test": ["changed", { ...quiet, [LABEL_TEST]: labels(".toLowerCase()") }],
      "renames the module": [
        "changed",
        {
          "src/price.js": null,
          "src/cost.js": FIXED,
          [TEST]: tests(KEEPS, ROUNDS).replace("price.js", "cost.js"),
          [LABEL_TEST]: labels("").replace("price.js", "cost.js"),
        },
        { base: fix },
      ],
      "removes a feature, with leave": [
        "proven",
        { "src/price.js": FIXED.replace(/exports.label.*/, ""), [LABEL_TEST]: null },
        { flags: ["--may-edit", LABEL_TEST] },
      ],
      "leaves a known failure": [
        "unbroken",
        { "README.md": "Prices.\n" },
        { flags: ["--may-fail", "rounds to the nearest cent"] },
      ],
      "only tidies": ["unbroken", { "src/price.js": `// Sums are in cents.\n${FIXED}` }, { base: fix }],
    },
  };
});
