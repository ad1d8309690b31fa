// How errand keeps up with a long history and with many runs at once, and what an idle keeper weighs.
import { execFileSync } from "node:child_process";
import { appendFileSync, closeSync, mkdirSync, openSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { installAgy } from "../test/lab/agy.ts";
import { interleave, median, report } from "./measure.ts";
import { withPeers } from "./peers.ts";

const rounds = 21;
const mibOf = (pids) =>
  String(execFileSync("ps", ["-o", "rss=", "-p", pids.join(",")]))
    .trim()
    .split(/\s+/)
    .map((kib) => kib / 1024);

await withPeers([], [], async (lab, { errand }) => {
  installAgy(lab, async ({ init, prompt, fs, end }) => {
    init();
    // A named pipe, which opens once it has a writer. Polling would cost more the longer a crowd takes to gather.
    if (prompt.startsWith("/")) await fs.promises.open(prompt);
    if (prompt === "edit") await fs.promises.appendFile("README.md", "more\n");
    end({ response: "ok" });
  });
  const command = async (args, env) => {
    const { code, stdout, stderr } = await lab.spawn(errand, args, { env }).done;
    if (code !== 0) throw new Error(`errand ${args.join(" ")} failed: ${stdout}${stderr}`);
    return stdout;
  };
  const keepers = () => lab.processes().filter(({ command }) => /^\S*node .*keeper\.cjs/.test(command));

  /** A store of one real run, and copies of it under other ids. */
  const storeOf = async (count) => {
    const env = { ERRAND_HOME: join(lab.dir, `store${count}`) };
    const { run, startedAt } = JSON.parse(await command(["run", "-a", "agy", "--json", "hello"], env));
    const folder = join(env.ERRAND_HOME, "runs");
    const files = readdirSync(join(folder, run), { withFileTypes: true }).filter((entry) => entry.isFile());
    for (let n = 1; n < count; n++) {
      const id = n.toString(16).padStart(8, "0");
      mkdirSync(join(folder, id));
      for (const { name } of files)
        writeFileSync(join(folder, id, name), readFileSync(join(folder, run, name), "utf8").replaceAll(run, id));
      appendFileSync(join(env.ERRAND_HOME, "history"), `${id} ${startedAt}\n`);
    }
    lab.own(env.ERRAND_HOME);
    return {
      [`runs, of ${count}`]: () => command(["runs"], env),
      [`show, of ${count}`]: () => command(["show", run.slice(0, 6)], env),
    };
  };
  const ms = await interleave(rounds, { ...(await storeOf(10)), ...(await storeOf(10_000)) });
  report(
    ms,
    ["runs", "show"].map((name) => [
      `${name} with 10,000 stored, against 10`,
      ms[`${name}, of 10000`] / ms[`${name}, of 10`],
      1.3,
    ]),
  );

  let serial = 0;
  /** Every run waits for the last to have started, so they really are all at work at once. */
  const crowd = async (count) => {
    const gate = join(lab.dir, `gate${serial++}`);
    lab.sh(`mkfifo "${gate}"`);
    const before = readFileSync(join(lab.home, ".gemini/calls.jsonl"), "utf8").split('"message"').length;
    const start = performance.now();
    const done = Promise.all(Array.from({ length: count }, () => command(["run", "-a", "agy", gate])));
    while (readFileSync(join(lab.home, ".gemini/calls.jsonl"), "utf8").split('"message"').length < before + count)
      await sleep(100);
    const pause = performance.now();
    const mib = median(mibOf(keepers().map(({ pid }) => pid)));
    const paused = performance.now() - pause;
    const writer = openSync(gate, "r+");
    await done;
    closeSync(writer);
    return { ms: (performance.now() - start - paused) / count, mib };
  };
  await crowd(2);
  const crowds = { 10: [], 100: [] };
  for (const count of [10, 100, 10, 100, 10, 100]) crowds[count].push(await crowd(count));
  for (const [key, unit, what] of [
    ["ms", "ms", "time"],
    ["mib", "MiB", "a keeper's memory"],
  ]) {
    const [few, many] = [10, 100].map((count) => median(crowds[count].map((each) => each[key])));
    console.log();
    report(
      { [`${what} for each of 10 runs at once`]: few, [`${what} for each of 100`]: many },
      [["100 against 10", many / few, 1]],
      unit,
    );
  }

  const idleAfter = async (prompt) => {
    const others = keepers().map(({ pid }) => pid);
    for (const _ of [1, 2, 3]) await command(["run", "-a", "agy", "-s", prompt, prompt]);
    return keepers().find(({ pid }) => !others.includes(pid)).pid;
  };
  const pids = [await idleAfter("hello"), await idleAfter("edit")];
  const idle = lab.spawn("node", ["-e", "setInterval(() => {}, 1000)"]);
  // V8 gives back unused memory after about eight idle seconds.
  await sleep(12_000);
  const [node, keeper, editor] = [idle.child.pid, ...pids].flatMap((pid) => mibOf([pid]));
  console.log();
  report(
    { "an idle Node": node, "an idle keeper": keeper, "one whose runs changed a file": editor },
    [
      ["an idle keeper, against an idle Node", keeper / node, 1.3],
      ["one whose runs changed a file", editor / node, 1.3],
    ],
    "MiB",
  );
});
