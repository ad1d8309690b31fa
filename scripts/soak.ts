// `npm run soak [-- RUNS [SEED]]`: mixed runs with random kills. It fails on an untrue receipt or on a leak.
// SOAK_PRELOAD names a script to load into each process that is weighed, so that a test can plant a leak.
import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { keepersOf, leftovers, namesIn } from "../test/faults/leftovers.ts";
import { SURFACES } from "../test/faults/surfaces.ts";
import { installAgy } from "../test/lab/agy.ts";
import { prepareCheckout } from "../test/lab/checkout.ts";
import { kill, openLab } from "../test/lab/lab.ts";

const [RUNS = 1000, SEED = 1] = process.argv.slice(2).map(Number);
assert(Number.isInteger(RUNS) && RUNS > 0 && Number.isInteger(SEED), "Give whole numbers: soak -- RUNS SEED");
assert.equal(process.platform, "linux", "The soak reads /proc, so it needs Linux.");

const LANES = 4;
/**
 * Between the middle and the end, for a process that has served `runs` in that time. One figure for any length
 * would be either too tight for a long soak or out of a short one's reach. Resident memory moves in steps of several MB.
 */
const mostGrowth = (runs) => ({ descriptors: 0, heldKb: 256 + 4 * runs, residentKb: 16_384 });
/** Buffers lie outside the heap. Compiled code is left out, since it comes and goes whatever the process holds. */
const PROBE = `process.on("SIGUSR2", () => {
  gc();
  gc();
  const spaces = require("node:v8").getHeapSpaceStatistics().filter(({ space_name }) => !/code|trusted/.test(space_name));
  const held = spaces.reduce((sum, space) => sum + space.space_used_size, process.memoryUsage().arrayBuffers);
  require("node:fs").writeFileSync(process.env.HOME + "/held", String(held));
});`;

/** The prompt is the run's number and how to end. `out.txt` is the work, and the mark says that it has been done. */
async function play({ init, say, fs, shell, tool, hang, end, prompt }) {
  const [number, ending] = prompt.split(" ");
  init();
  fs.writeFileSync("out.txt", number);
  say(`did ${number}`);
  if (ending === "breed" || ending === "hang") {
    await shell("(setsid sleep 900 >/dev/null 2>&1 &)");
    tool("run_command", { CommandLine: "sleep" });
  }
  fs.writeFileSync(`${process.env.HOME}/marks/${number}`, String(process.pid));
  if (ending === "crash") process.exit(3);
  return ending === "hang" ? hang() : end();
}

/** Each takes a turn to its receipt, and returns that with the outcomes that would be true of it. */
const KINDS = {
  plain: async ({ via, ask }) => [await via.run(ask("end")), "completed"],
  leftover: async ({ via, ask }) => [await via.run(ask("breed")), "completed"],
  crash: async ({ via, ask }) => [await via.run(ask("crash")), "failed"],
  deadline: async ({ via, ask }) => [await via.run(ask("hang", { timeoutMs: 1000 })), "timed_out"],
  session: async ({ via, ask, lane }) => [await via.run(ask("end", { session: `lane-${lane}` })), "completed"],
  warm: async ({ number }) => [await warm.via.run({ prompt: `${number} end`, session: "warm" }), "completed"],
  async check({ via, ask, coin }) {
    return [await via.run(ask("end", { checks: [String(coin)] })), coin ? "completed" : "check_failed"];
  },
  async worktree({ via, ask, cwd, number, coin }) {
    const receipt = await via.run(ask("end", { worktree: true }));
    if (coin) assert.equal((await lab.errand(["apply", receipt.run], { cwd })).code, 0);
    assert.equal(work(cwd) === String(number), coin);
    const stored = storedFile(lab, receipt.run, "receipt.json");
    assert.equal((await lab.errand(["session", "rm", receipt.session, "--force"], { cwd })).code, 0);
    return [receipt, "completed", stored];
  },
  async cancel({ via, ask, moment }) {
    const run = await via.start(ask("hang"));
    await moment();
    return [await via.cancel(run), "cancelled"];
  },
  async "agent killed"({ via, ask, number }) {
    const run = await via.start(ask("hang"));
    kill(Number(await soon(() => markOf(number))), "SIGKILL");
    return [await via.wait(run), "failed"];
  },
  async "keeper killed"({ via, ask, moment, coin }) {
    const run = await via.start(ask(coin ? "hang" : "end"));
    await moment();
    const { keeper } = storedFile(lab, run, "request.json");
    for (const { pid } of keepersOf(lab, { id: keeper })) kill(pid, "SIGKILL");
    return [await via.wait(run), coin ? "lost" : "lost completed"];
  },
  async "caller killed"({ via, surface, ask, number }) {
    const victim = await SURFACES[surface](lab);
    const call = victim.run(ask("end")).catch(() => {});
    const run = await soon(() => runTitled(`${number} end`));
    victim.caller().child.kill("SIGKILL");
    await call;
    return [await via.wait(run), "completed"];
  },
};

const checkout = prepareCheckout();
const [lab, warm] = [await soakLab("20s"), await soakLab("1h")];
const outcomes = {};
const faults = [];
try {
  await soak();
  console.log(faults.length > 0 ? faults.join("\n") : `${RUNS} runs, each with a true receipt; nothing leaked.`);
} finally {
  await Promise.all([lab.close(), warm.close()]);
  checkout.dispose();
}
process.exitCode = faults.length > 0 ? 1 : 0;

async function soak() {
  const node = probedNode(lab);
  const surfaces = {
    cli: SURFACES.cli(lab),
    mcp: await SURFACES.mcp(lab, { node }),
    library: SURFACES.library(lab, { node }),
  };
  // In a lab of its own, since the other sessions would retire it.
  warm.via = SURFACES.library(warm, { node: startingProbedKeepers(warm) });
  await warm.via.run({ prompt: "first end", session: "warm" });
  const [keeper] = keepersOf(warm);
  const gauge = async () => ({
    "MCP server": await weigh(lab, surfaces.mcp.caller().child.pid),
    "library process": await weigh(lab, surfaces.library.caller().child.pid),
    "warm keeper": { ...(await weigh(warm, keeper.pid)), residentKb: residentKb(keeper.pid) },
  });
  // So that both have loaded what they load late, however few runs follow.
  for (const name of ["mcp", "library"]) await surfaces[name].run({ prompt: `${name} end`, cwd: lab.path("0") });

  const turns = await draw();
  await inLanes(turns.slice(0, RUNS / 2), surfaces);
  const middle = await gauge();
  await inLanes(turns.slice(RUNS / 2), surfaces);
  for (const [name, figures] of Object.entries(await gauge())) {
    const runs = turns.slice(RUNS / 2).filter((turn) => servedBy(turn) === name).length;
    for (const [figure, last] of Object.entries(figures)) {
      const [first, most] = [middle[name][figure], mostGrowth(runs)[figure]];
      const line = `${name}: ${figure} ${first} in the middle, ${last} after ${runs} more runs; it may grow by ${most}`;
      console.log(line);
      if (last - first > most) faults.push(`leak in the ${line}`);
    }
  }
  console.log(`outcomes: ${JSON.stringify(outcomes)}`);

  for (const via of [...Object.values(surfaces), warm.via]) await via.close();
  kill(keeper.pid, "SIGTERM");
  const left = () => [...leftovers(lab), ...leftovers(warm), ...namesIn(join(lab.env.ERRAND_HOME, "worktrees"))];
  await soon(() => left().length === 0).catch(() => faults.push(...left().map((each) => `left behind: ${each}`)));
  for (let lane = 0; lane < LANES; lane++) {
    const worktrees = lab.sh(`git -C ${lane} worktree list`).trim().split("\n").slice(1);
    faults.push(...worktrees.map((each) => `left behind: ${each}`));
  }
}

function servedBy({ kind, surface }) {
  return kind === "warm" ? "warm keeper" : { mcp: "MCP server", library: "library process" }[surface];
}

/** The first turns take each kind once, so that a short soak misses none. */
async function draw() {
  const kinds = Object.keys(KINDS);
  const turn = fc.record({
    kind: fc.constantFrom(...kinds, "warm", "warm", "warm", "session", "session"),
    surface: fc.constantFrom(...Object.keys(SURFACES)),
    delayMs: fc.integer({ min: 0, max: 400 }),
    coin: fc.boolean(),
  });
  const turns = await fc.sample(turn, { seed: SEED, numRuns: RUNS, unbiased: true });
  return turns.map((each, number) => ({ ...each, number, kind: kinds[number] ?? each.kind }));
}

/** Each lane has a repository to itself, so that every change in it is one run's. */
function inLanes(turns, surfaces) {
  const drive = async (_, lane) => {
    for (let turn = turns.shift(); turn; turn = turns.shift()) {
      const { number, kind, surface } = turn;
      await take(turn, lane, surfaces[surface]).catch((error) => {
        console.error(faults[faults.push(`run ${number}, ${kind} through ${surface}: ${error.message}`) - 1]);
      });
      if (number % 100 === 99) console.error(`${number + 1} runs`);
    }
  };
  return Promise.all(Array.from({ length: LANES }, drive));
}

async function take(turn, lane, via) {
  const { number, kind, delayMs } = turn;
  const cwd = lab.path(String(lane));
  const before = work(cwd);
  const ask = (ending, more) => ({ prompt: `${number} ${ending}`, cwd, ...more });
  const [told, allowed, kept] = await KINDS[kind]({ ...turn, via, lane, cwd, ask, moment: () => sleep(delayMs) });
  assert(allowed.split(" ").includes(told.outcome), `not ${allowed}: ${JSON.stringify(told)}`);
  const stored = kept ?? storedFile(kind === "warm" ? warm : lab, told.run, "receipt.json");
  assert.deepEqual([stored.outcome, stored.answer, stored.changes], [told.outcome, told.answer, told.changes]);
  const wasStopped = ["timed_out", "cancelled", "lost"].includes(told.outcome);
  if (!wasStopped || told.answer !== "") assert.equal(told.answer.trim(), `did ${number}`);
  const worked = kind === "warm" || kind === "worktree" || work(cwd) !== before;
  const paths = told.changes.map(({ path }) => path);
  assert.deepEqual(paths, worked ? ["out.txt"] : []);
  outcomes[told.outcome] = (outcomes[told.outcome] ?? 0) + 1;
}

async function soakLab(keepWarm) {
  const made = await openLab(checkout.root, { agents: [], git: false });
  installAgy(made, play);
  // The agent's process id is no use from inside a sandbox.
  made.sh(`printf '#!/bin/sh\\nexit 1\\n' > ../bin/bwrap; chmod +x ../bin/bwrap; mkdir ~/marks`);
  made.configure({ agent: "agy", keepWarm, checks: { true: "true", false: "false" } });
  for (let lane = 0; lane < LANES; lane++)
    made.sh(`git init -q ${lane}; cd ${lane}; echo none > out.txt; git add .; git commit -qm first`);
  return made;
}

function probedNode({ write }) {
  const { SOAK_PRELOAD } = process.env;
  const scripts = [PROBE, ...(SOAK_PRELOAD ? [readFileSync(SOAK_PRELOAD)] : [])];
  return ["node", "--expose-gc", ...scripts.flatMap((text, n) => ["--require", write(`../preload-${n}.cjs`, text)])];
}

/** A keeper takes no options from its starter, but it does take its Node. */
function startingProbedKeepers(place) {
  const program = place.write("../probed-node", `#!/bin/sh\nexec ${probedNode(place).join(" ")} "$@"\n`);
  chmodSync(program, 0o755);
  return ["node", "--require", place.write("../starter.cjs", `process.execPath = ${JSON.stringify(program)};`)];
}

async function weigh({ home }, pid) {
  // The fewest of several looks, since a connection may still be closing.
  let descriptors = Number.POSITIVE_INFINITY;
  for (let look = 0; look < 10; look++) {
    descriptors = Math.min(descriptors, namesIn(`/proc/${pid}/fd`).length);
    await sleep(50);
  }
  const file = join(home, "held");
  rmSync(file, { force: true });
  kill(pid, "SIGUSR2");
  return { descriptors, heldKb: Math.round((await soon(() => Number(read(file)))) / 1024) };
}

function residentKb(pid) {
  return Number(/VmRSS:\s+(\d+)/.exec(read(`/proc/${pid}/status`))[1]);
}

/** Among the newest runs only, so that a look costs the same however long the soak has gone on. */
function runTitled(title) {
  const lines = read(join(lab.env.ERRAND_HOME, "history")).trim().split("\n");
  const runs = lines.slice(-4 * LANES).map((line) => line.split(" ")[0]);
  return runs.find((run) => storedFile(lab, run, "request.json")?.title === title);
}

async function soon(look) {
  for (const limit = Date.now() + 60_000; Date.now() < limit; await sleep(50)) {
    const value = look();
    if (value) return value;
  }
  throw new Error(`gave up waiting for ${look}`);
}

function storedFile({ env }, run, name) {
  return JSON.parse(read(join(env.ERRAND_HOME, "runs", run, name)) || "null");
}

function markOf(number) {
  return read(join(lab.home, "marks", String(number)));
}

function work(cwd) {
  return read(join(cwd, "out.txt"));
}

function read(path) {
  return existsSync(path) ? readFileSync(path, "utf8") : "";
}
