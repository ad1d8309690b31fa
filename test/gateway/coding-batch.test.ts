// Coding runs where workers fail: one is killed in a batch, one has no sandbox, and one sends a change that it should not.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { landedOn, usersState } from "../batch/helpers.ts";
import { query } from "../lab/gateway.ts";
import { eventually, needsConfinement, needsGateway, needsPostgres, newLab } from "../lab/testing.ts";
import { CALL, feature, makeProject, openTeam } from "./team.ts";

async function teamLab(context, agents) {
  for (const need of [needsConfinement, needsGateway, needsPostgres]) need(context);
  const lab = await newLab({ agents });
  return { lab, team: await openTeam(lab) };
}

const times = (n) => feature(`times${n}`, `(x) => ${n} * x`, `times${n}(2)`, 2 * n);
const STALL = "sleep 86399";

test("twelve tasks on three workers, one of which is killed: each lands once, proved, and is charged as counted", {
  timeout: 600_000,
}, async (context) => {
  const { lab, team } = await teamLab(context);
  lab.write("NOTES", "dollar\n");
  makeProject(lab);
  const drivers = ["claude", "codex", "pi", "opencode"];
  const [workers] = await Promise.all([
    Promise.all([0, 1, 2].map((n) => team.worker(`worker${n}`, ["--concurrency", "1"]))),
    ...drivers.map((driver) => team.addCoder(`team-${driver}`, driver, "--input-price", "3", "--output-price", "15")),
  ]);
  // claude is the quickest to start, so it has most. The first two conflict, and the last builds on the third.
  const tasks = Array.from({ length: 12 }, (_, n) => ({
    id: `t${n}`,
    agent: `team-${{ 1: "codex", 3: "opencode", 7: "pi" }[n] ?? "claude"}`,
    command: `${times(n)}${n < 2 ? `; echo note ${n} >> NOTES` : ""}${n === 11 ? "; cp src/times2.js src/copy.js" : ""}`,
  }));
  let hasStalled = false;
  lab.model.scriptFor = (message) => {
    if (message.includes("- NOTES")) return "[[shell perl -ni -e 'print unless /^[<=>]{7}/' NOTES]] [[say Settled.]]";
    const task = tasks.find(({ id }) => message.includes(`## ${id}\n`));
    return task ? `[[shell ${task.id === "t5" && !hasStalled ? STALL : task.command}]] [[say Done.]]` : "";
  };
  const sections = tasks.map(({ id, agent }) => `## ${id}\n\nagent: ${agent}\n${id === "t11" ? "after: t2\n" : ""}`);
  const before = usersState(lab);
  const batch = lab.json(["batch", lab.write("../tasks.md", sections.join("\n")), "-j", "3"]);

  const stalled = `select "runId" as run from event where event->>'detail' = '${STALL}' limit 1`;
  await eventually(() => query(team.env, stalled), 500).toHaveLength(1);
  const [{ run: lost }] = query(team.env, stalled);
  hasStalled = true;
  const victim = workers.find((worker) => worker.log().some(({ run }) => run === lost));
  await victim.stop("SIGKILL");
  const receipt = await batch;

  expect(
    receipt.tasks.map(({ state, verdict }) => `${state} ${verdict}`),
    JSON.stringify(receipt, null, 1),
  ).toEqual(Array(12).fill("landed proven"));
  expect(landedOn(lab).toSorted()).toEqual(tasks.map(({ id }) => id).toSorted());
  expect(lab.sh("git show errand/tasks:NOTES").split("\n").toSorted()).toEqual(["", "dollar", "note 0", "note 1"]);
  expect(usersState(lab)).toEqual(before);
  lab.sh("git clone -q -b errand/tasks . ../morning");
  lab.sh("for commit in $(git rev-list origin/main..); do git checkout -q $commit; node --test; done", {
    cwd: join(lab.dir, "morning"),
  });

  const ledger = query(team.env, 'select id, outcome, tokens, usd, settled from run join ledger on id = "runId"');
  const total = (column) => ledger.reduce((sum, row) => sum + row[column], 0);
  expect(ledger.map(({ id }) => id).toSorted()).toEqual(receipt.tasks.flatMap(({ runs }) => runs).toSorted());
  expect(ledger.filter(({ outcome, settled }) => outcome !== "completed" || !settled)).toMatchObject([
    { id: lost, outcome: "lost", tokens: CALL, settled: true },
  ]);
  expect(total("tokens")).toBe(lab.model.requests.length * CALL);
  expect(total("usd")).toBeCloseTo((lab.model.requests.length * (140 * 3 + 20 * 15)) / 1e6, 9);
  expect(receipt.usage.costUsd).toBeCloseTo(total("usd"), 6);
  expect(lab.sh(`pgrep -cf '^${STALL}' || true`).trim()).toBe("0");
});

test("a worker without a sandbox takes no coding run, and no change from a gateway writes outside the worktree", async (context) => {
  const { lab, team } = await teamLab(context, ["pi"]);
  lab.sh("mkdir ../outside; ln -s ../outside link");
  makeProject(lab, { test: undefined });
  const broken = lab.write(join(lab.dir, "broken/bwrap"), "#!/bin/sh\necho forbidden >&2; exit 1\n");
  chmodSync(broken, 0o755);
  const [worker] = await Promise.all([
    team.worker("worker", [], { env: { PATH: `${join(broken, "..")}:${lab.env.PATH}` } }),
    team.addCoder("coder", "pi"),
  ]);
  expect(worker.log().find(({ msg }) => msg.includes("takes none")).cause).toContain("forbidden");

  /** Ends a run as a worker would, with a tree of the project's files and these entries. */
  const answerWith = async (entries) => {
    const run = await lab.detach(["-a", "coder", "hi"]);
    await eventually(() => query(team.env, `select state from run where id = '${run}'`), 300).toEqual([
      { state: "queued" },
    ]);
    const [tree, base64] = lab
      .sh(`rm -rf ../forged; git clone -q . ../forged; cd ../forged
        file=$(printf '100644 blob %s\\tplanted\\n' $(echo planted | git hash-object -w --stdin) | git mktree)
        tree=$({ git ls-tree HEAD | grep -v link; printf '${entries}' $file; } | git mktree)
        git branch result $(git commit-tree -m result $tree); echo $tree; git bundle create -q - result | base64 -w0`)
      .split("\n");
    const logs = { "../../../../outside/log": "planted" };
    const result = {
      error: null,
      answer: "",
      structured: null,
      exit: null,
      proof: null,
      logs,
      change: { tree, base64 },
    };
    query(team.env, `update coding set result = '${JSON.stringify(result)}' where "runId" = '${run}' returning 1`);
    const completed = `replace(receipt::text, '"running"', '"completed"')::json`;
    query(team.env, `update run set state = 'ended', receipt = ${completed} where id = '${run}' returning 1`);
    return lab.json(["wait", run]);
  };
  for (const name of ["..", ".git", ".GIT"])
    expect(await answerWith(`040000 tree %s\\t${name}\\n`)).toMatchObject({ error: { code: "damaged" }, changes: [] });
  const overLink = await answerWith("040000 tree %s\\tlink\\n");
  expect(await lab.json(["apply", overLink.run])).toMatchObject({ code: 0 });

  expect(lab.sh("cat link/planted; test ! -L link; ls ../outside")).toBe("planted\n");
  expect(await lab.json(["ask", "coder", "[[say still answers]]"])).toMatchObject({ answer: "still answers" });
  expect(worker.log().filter(({ msg }) => msg === "run started")).toHaveLength(1);
});
