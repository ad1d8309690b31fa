// The process in a worker's sandbox. It makes a repository of the uploaded trees, and does an ordinary run there.
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { DEFAULTS } from "../../config/config.ts";
import type { Project } from "../../config/project.ts";
import { type CodingRequest, type CodingResult, resultOfProblem } from "../../core/coding.ts";
import { Failure, problemOf } from "../../core/failure.ts";
import { printableJson } from "../../core/printable.ts";
import { sealingOf } from "../../drivers/index.ts";
import { sessionSpan } from "../../run/proof.ts";
import type { FullRequest } from "../../run/request.ts";
import { layout } from "../../store/layout.ts";
import { listFolder, makeFolder, readPieces, remove, replace, sizeOf } from "../../system/files.ts";
import { commitArguments, git } from "../../system/git.ts";
import { aborted } from "../../system/timing.ts";
import { withTreesOf } from "../../workspace/apply-state.ts";
import { bundleOf } from "../../workspace/bundle.ts";
import { worktreeState } from "../../workspace/live-tree.ts";
import { startRun } from "../run.ts";
import { type Assignment, BUNDLES, type Report } from "./protocol.ts";

const LONGEST_LOG = 2 ** 18;

const home = homedir();
const cancelled = new AbortController();

createInterface(process.stdin)
  .on("close", () => cancelled.abort())
  .once("line", async (line) => {
    const result = await carryOut(JSON.parse(line)).catch((error) => resultOfProblem(problemOf(error)));
    await report({ result });
    process.exit(0);
  });

function report(line: Report): Promise<unknown> {
  return new Promise((written) => process.stdout.write(`${printableJson(line)}\n`, written));
}

async function carryOut(assignment: Assignment): Promise<CodingResult> {
  const { request, allowHosts, allowEnv, largestChange } = assignment;
  const { setup, test } = request;
  const scope = join(home, "project");
  const commit = await makeRepository(scope, request);
  const project: Project = {
    cwd: join(scope, request.cwd),
    scope,
    config: { ...DEFAULTS, allowHosts, allowEnv, stopGrace: "2s" },
    // Only the project's own test runs in the top folder, whatever the run's is.
    file: { setup, ...(test?.cwd === "" && { test: test.command, junit: test.junit }) },
    warnings: [],
  };
  makeFolder(project.cwd);
  const handle = await startRun(requestOf(assignment, commit), { signal: cancelled.signal }, project);
  void aborted(cancelled.signal).then(() => handle.cancel());
  const { agent, startedAt: at } = await handle.receipt();
  await report({ event: { type: "agent", version: agent.version ?? undefined, at } });
  for await (const event of handle.events()) await report({ event });

  const { run, session, outcome, error, answer, structured, exit, proof } = await handle.receipt();
  const change = await changeOf(session, request.tip, largestChange);
  return { outcome, error, answer, structured, exit, proof: proof ?? null, change, logs: logsOf(run) };
}

/** Returns its one commit, which has the tree that the session began with. No file is checked out. */
async function makeRepository(cwd: string, { base }: CodingRequest): Promise<string> {
  makeFolder(cwd);
  const run = async (...args: string[]): Promise<string> => (await git(args, { cwd })).trim();
  await run("init", "--quiet", "--initial-branch=main", `--object-format=${base.length === 64 ? "sha256" : "sha1"}`);
  for (const name of listFolder(join(home, BUNDLES))) await run("bundle", "unbundle", join(home, BUNDLES, name));
  remove(join(home, BUNDLES));
  const commit = await run(...commitArguments(base));
  await run("update-ref", "HEAD", commit);
  return commit;
}

function requestOf(assignment: Assignment, commit: string): FullRequest {
  const { agent, prompt, instructions, deadline, request } = assignment;
  const { posture, tip, test, checks, fix, schema, maxTokens } = request;
  const { env, files } = sealingOf(agent).connect({ ...assignment, home });
  for (const [path, content] of Object.entries(files)) replace(path, content);
  const attachments = request.attachments.map(({ name, base64 }, index) => {
    const path = join(home, "attachments", String(index + 1), basename(name));
    replace(path, Buffer.from(base64, "base64"));
    return path;
  });
  return {
    ...{ agent, prompt, instructions, posture, checks, fix, schema, maxTokens, attachments },
    ...(test && { test: test.command, mayEdit: test.mayEdit, mayFail: test.mayFail, keepTests: test.keepTests }),
    worktree: true,
    base: { commit, work: tip },
    env: { ...process.env, ...env },
    deadline: new Date(deadline),
    // Or the default would end a long run early.
    timeoutMs: Math.max(0, deadline - Date.now()),
    onWorker: true,
  };
}

async function changeOf(session: string, start: string, limit: number): Promise<CodingResult["change"]> {
  const state = worktreeState(session);
  const tree = state && (await sessionSpan({ id: session })).tip;
  if (!tree || tree === start) return null;
  const file = layout.session(session, "ledger.json");
  const { size, bytes } = await withTreesOf(file, state, (own) => bundleOf(own, tree, [start], limit));
  if (bytes) return { tree, base64: bytes.toString("base64") };
  throw new Failure("output_limit", `The change is ${size} bytes, and the gateway carries ${limit}.`, {
    remedy: "Have git ignore what a build makes, and run it again.",
  });
}

function logsOf(run: string): CodingResult["logs"] {
  const folder = layout.run(run, "checks");
  const endOf = (path: string): string => [...readPieces(path, Math.max(0, sizeOf(path) - LONGEST_LOG))].join("");
  return Object.fromEntries(listFolder(folder).map((name) => [name, endOf(join(folder, name))]));
}
