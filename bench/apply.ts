// Times `errand apply` and `errand undo` beside `git apply`, for a change to every file of a repository.
import { setTimeout as sleep } from "node:timers/promises";
import { installAgy, obey } from "../test/lab/agy.ts";
import { median, report } from "./measure.ts";
import { withPeers } from "./peers.ts";

const ROUNDS = 3;

await withPeers([], [], async (lab, { errand }) => {
  installAgy(lab, obey);
  const ms = {};
  for (const files of [2000, 20_000]) {
    const cwd = lab.path(`../files${files}`);
    const sh = (script) => lab.sh(script, { cwd });
    const each = (text) =>
      `seq ${files} | awk '{ name = "d" int($1 / 100) "/f" $1; print ${text} >> name; close(name) }'`;
    lab.sh(`git init -q ${cwd}`);
    sh(`mkdir $(seq -f d%g 0 ${files / 100}); ${each('sprintf("%01000d", $1)')}; git add -A; git commit -qm files`);
    await lab.spawn(errand, ["run", "-a", "agy", "-w", each('"more"')], { cwd }).done;
    sh(`${errand} diff last > ../patch; test $(grep -c ^+more ../patch) = ${files}`);
    const times = { apply: [], undo: [], "git apply": [], "git apply -R": [] };
    const commands = [`${errand} apply last`, `${errand} undo last`, "git apply ../patch", "git apply -R ../patch"];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, name] of Object.keys(times).entries()) {
        // So that none pays for the last one's work: errand deletes its journal after it has answered.
        while (lab.processes().length > 0) await sleep(100);
        sh("sync");
        const start = performance.now();
        sh(`${commands[index]} > ../output`);
        times[name].push(performance.now() - start);
      }
    }
    for (const [name, list] of Object.entries(times)) ms[`${name}, ${files} files`] = median(list);
  }
  console.log(`Files of 1 KB, each with a line added; medians of ${ROUNDS} interleaved rounds\n`);
  report(
    ms,
    ["apply", "undo"].flatMap((name) => [
      [`${name} of 20,000 files, against 2,000`, ms[`${name}, 20000 files`] / ms[`${name}, 2000 files`], 12],
      [`${name} of 20,000 files, against git apply`, ms[`${name}, 20000 files`] / ms["git apply, 20000 files"], 3],
    ]),
  );
});
