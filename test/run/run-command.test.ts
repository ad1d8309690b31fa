import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCommand } from "../../src/checks/run-command.ts";
import { Secrets } from "../../src/core/secrets.ts";
import { repository, sh } from "../lab/git.ts";

const optionsIn = (cwd) => {
  const env = { PATH: process.env.PATH, API_KEY: "sk-0123456789abcdef" };
  return { cwd, env, log: join(cwd, "../log"), secrets: new Secrets(env), deadline: Date.now() + 60_000, graceMs: 50 };
};

const isRunning = (cwd) => /^[^Z]/.test(sh(cwd, "ps -o stat= -p $(cat pid) || true"));

test("a command gives its exit code and its output, with secrets masked", async () => {
  const options = optionsIn(repository());
  const result = await runCommand({ ...options, command: "cat a; echo $API_KEY; exit 3" });

  expect(result).toEqual({ exitCode: 3, ending: "a\n[redacted]\n" });
  expect(readFileSync(options.log, "utf8")).toBe(result.ending);
});

test("what a command leaves running is ended", async () => {
  const options = optionsIn(repository());

  expect((await runCommand({ ...options, command: "sleep 600 & echo $! > pid" })).exitCode).toBe(0);
  expect(isRunning(options.cwd)).toBe(false);
});

test("a command that ignores the request to end is killed", async () => {
  const options = optionsIn(repository());
  const stop = new AbortController();
  const command = "trap '' TERM; echo $$ > draft; mv draft pid; sleep 600";
  const result = runCommand({ ...options, command, signal: stop.signal });
  await expect.poll(() => existsSync(join(options.cwd, "pid")), { timeout: 60_000 }).toBe(true);
  expect(isRunning(options.cwd)).toBe(true);
  stop.abort();

  expect((await result).exitCode).toBeNull();
  expect(isRunning(options.cwd)).toBe(false);
});

test("a command stops at its deadline", async () => {
  const options = { ...optionsIn(repository()), deadline: Date.now() + 20 };

  expect((await runCommand({ ...options, command: "sleep 600" })).exitCode).toBeNull();
});
