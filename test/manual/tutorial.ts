import assert from "node:assert/strict";
import { join } from "node:path";
import { isInstall } from "./elsewhere.ts";
import { blocksOf, commandsIn } from "./pages.ts";
import { openShell } from "./shell.ts";

export const TUTORIAL = "docs/tutorial.md";

const FIXED_CART = `export function total(items) {
  return items.reduce((sum, item) => sum + item.price * item.quantity, 0);
}
`;

/**
 * Types the tutorial into a lab that has errand, claude and npm. A command must succeed unless its comment says "fails",
 * and each line of output that the page shows must have been printed by the command before it.
 */
export async function followTutorial(lab) {
  // The agent claims success at first, and works only once the check's failure has come back.
  lab.model.scriptFor = (message) =>
    message.includes("the total counts quantities")
      ? `[[tool Read {"file_path":"cart.js"}]] [[write cart.js ${FIXED_CART}]] [[say Fixed.]]`
      : "[[say All tests pass.]]";
  const shell = openShell(lab, lab.home);
  const steps = [];

  for (const block of blocksOf(TUTORIAL)) {
    if (block.language !== "sh") assertPrinted(steps.at(-1), block.text);
    for (const { command, comment } of commandsIn(block).filter(({ command }) => !isInstall(command))) {
      const { code, stdout, stderr } = await shell(command);
      assert.equal(code, comment === "fails" ? 1 : 0, `${command} exited ${code}:\n${stdout}${stderr}`);
      steps.push({ command, code, stdout });
    }
  }

  const story = steps
    .filter(({ command }) => /^(npm test|errand (run|apply|undo))/.test(command))
    .map(({ command, stdout }) => (command === "npm test" ? countsIn(stdout) : command.split(" ")[1]));
  assert.deepEqual(story, ["pass 0, fail 1", "run", "apply", "pass 1, fail 0", "undo", "pass 0, fail 1"]);
  assert.equal(lab.sh("git status --porcelain", { cwd: join(lab.home, "cart") }), "?? .errand.json\n");
}

function assertPrinted({ command, stdout }, shown) {
  for (const line of shown.trimEnd().split("\n"))
    assert.ok(stdout.split("\n").includes(line), `${command} did not print "${line}":\n${stdout}`);
}

const countsIn = (report) => report.match(/(pass|fail) \d+$/gm)?.join(", ");
