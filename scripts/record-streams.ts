// `npm run record-streams [-- DRIVER…]`: saves what each real agent and its driver say to each other, in test/streams/.
// Only the model is scripted. Each line is one step: `prompt`, `interrupt`, `toAgent`, `fromAgent` or `stderr`.
import assert from "node:assert/strict";
import { hostname } from "node:os";
import { basename, join } from "node:path";
import { jsonLines } from "../src/drivers/common.ts";
import { DRIVERS } from "../src/drivers/index.ts";
import { CHECKOUT, prepareCheckout } from "../test/lab/checkout.ts";
import { put } from "../test/lab/home.ts";
import { openLab, REAL_AGENTS } from "../test/lab/lab.ts";
import { converse } from "../test/streams/conversation.ts";
import { ASKING_SETUP } from "../test/unit/fuzz.ts";

/** The prompts of each scenario, given the workspace. */
const SCENARIOS = {
  answer: () => ["[[say one]]", "[[say two]]"],
  approvals: (cwd) => [`[[write ${cwd}/a.txt text]] [[shell touch b.txt]] [[say done]]`],
  429: () => ["[[http 429]]"],
  401: () => ["[[http 401]]"],
};
/** The sample agent has no provider, and asks for the call that its prompt describes. */
const ACP_SCENARIOS = {
  answer: () => ["one", "two"],
  approvals: (cwd) =>
    [
      { kind: "edit", locations: [{ path: `${cwd}/a.txt` }] },
      { kind: "execute", rawInput: { command: "touch b.txt" } },
    ].map((call) => JSON.stringify(call)),
};
/** An agent would go on trying for minutes. */
const RETRIES = 2;
/** These lists and any longer string are an agent's own prompts and help, which no driver reads. */
const EMPTIED = ["toolsAdded", "availableCommands"];
const LONGEST_STRING = 400;
const PATIENCE_MS = 120_000;

const known = [...REAL_AGENTS, "acp"];
const drivers = process.argv.length > 2 ? process.argv.slice(2) : known;
for (const driver of drivers) assert(known.includes(driver), `Name any of: ${known.join(", ")}.`);

const checkout = prepareCheckout();
try {
  for (const driver of drivers) {
    for (const [name, prompts] of Object.entries(driver === "acp" ? ACP_SCENARIOS : SCENARIOS)) {
      const lab = await openLab(checkout.root, { agents: driver === "acp" ? [] : [driver] });
      try {
        const steps = await record(lab, driver, prompts(lab.workspace));
        put(join(CHECKOUT, "test/streams", driver, `${name}.jsonl`), scrub(lab, steps));
        console.log(`${driver}, ${name}: ${steps.length} steps`);
      } finally {
        await lab.close();
      }
    }
  }
} finally {
  checkout.dispose();
}

function record(lab, driver, prompts) {
  const setup = { ...ASKING_SETUP, cwd: lab.workspace, scratch: join(lab.dir, "scratch"), nonce: crypto.randomUUID() };
  const { args, env, files = {} } = DRIVERS[driver].launch(setup);
  for (const [path, content] of Object.entries(files)) lab.write(path, content);
  const [program, ...first] = driver === "acp" ? ["node", join(lab.root, "test/lab/acp-agent.mjs")] : [driver];
  const { child, done } = lab.spawn(program, [...first, ...args], { env, keepStdinOpen: true });

  return new Promise((resolve, reject) => {
    const steps = [];
    const signals = [];
    let retries = 0;
    const dialogue = converse(driver, setup, {
      write(message) {
        steps.push({ toAgent: message });
        child.stdin.write(`${JSON.stringify(message)}\n`);
      },
      emit: (signal) => signals.push(signal),
    });
    const nextTurn = () => {
      const prompt = prompts.shift();
      if (prompt === undefined) return resolve([...steps]);
      steps.push({ prompt });
      dialogue.send({ text: prompt, media: [] });
    };
    onLines(child.stderr, (stderr) => {
      steps.push({ stderr });
      dialogue.readStderr?.(stderr.trim());
    });
    onLines(child.stdout, (line) => {
      for (const fromAgent of jsonLines(line)) {
        steps.push({ fromAgent });
        dialogue.receive(fromAgent);
      }
      for (const { type } of signals.splice(0)) {
        if (type === "end") nextTurn();
        if (type === "retry" && ++retries === RETRIES) {
          steps.push({ interrupt: true });
          dialogue.interrupt();
        }
      }
    });
    const giveUp = (why) => reject(new Error(`${driver} ${why}, after:\n${scrub(lab, steps.slice(-5))}`));
    done.then(() => giveUp("has exited"));
    setTimeout(giveUp, PATIENCE_MS, "has not ended its turn").unref();
    nextTurn();
  });
}

function onLines(stream, take) {
  let pending = "";
  stream.on("data", (piece) => {
    const lines = (pending + piece).split("\n");
    pending = lines.pop();
    for (const line of lines) take(line);
  });
}

/** The steps as JSON lines, with the replay's paths for the lab's, and nothing else of this machine. */
function scrub(lab, steps) {
  const places = [
    [lab.workspace, ASKING_SETUP.cwd],
    [join(lab.dir, "scratch"), ASKING_SETUP.scratch],
    [lab.dir, "/lab"],
    // Agents also put a path into the name of a file, with its slashes changed.
    [basename(lab.dir), "lab"],
    [CHECKOUT, "/errand"],
    [lab.root, "/errand"],
    [lab.model.url, "http://model.invalid"],
  ];
  const clean = (key, value) => {
    if (EMPTIED.includes(key)) return [];
    if (typeof value !== "string") return value;
    if (value === hostname()) return "host";
    const text = places.reduce((rest, [real, standIn]) => rest.replaceAll(real, standIn), value);
    return text.length > LONGEST_STRING ? `${text.slice(0, 40)}…` : text;
  };
  return steps.map((step) => `${JSON.stringify(step, clean)}\n`).join("");
}
