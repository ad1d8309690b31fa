import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const AGY_VERSION = "1.5.10";

const FLAGS = {
  "--add-dir": "a folder",
  "--conversation": "an id",
  "--dangerously-skip-permissions": "ask nothing",
  "--disable-slash-commands": "take a leading slash as text",
  "--effort": "(low|medium|high)",
  "--input-format": "(text, stream-json)",
  "--json-schema": "a schema",
  "--log-file": "a path",
  "--mode": "(accept-edits, plan)",
  "--model": "a model",
  "--output-format": "(text, json, stream-json)",
  "--print-timeout": "a limit (default 0s)",
  "--sandbox": "confine commands",
  "--settings": "JSON",
};

const MODELS = [
  "nimble-2-high\tNimble 2 (High)",
  "nimble-2-medium\tNimble 2 (Medium)",
  "nimble-2-low\tNimble 2 (Low)",
  "deep-1.5-high\tDeep 1.5 (High)",
  "deep-1.5-low\tDeep 1.5 (Low)",
  "plain-4\tPlain 4 (Thinking)",
];

/** A help text with the usual flags; a change of null takes one away. */
export function helpWith(changes = {}) {
  const lines = Object.entries({ ...FLAGS, ...changes }).flatMap(([flag, about]) =>
    about ? `  ${flag}  ${about}\n` : [],
  );
  return { stderr: `Usage of agy:\n${lines.join("")}` };
}

export const echo = ({ init, say, end, prompt }) => {
  init();
  say(`heard: ${prompt.slice(0, 200)}`);
  end();
};

/** Runs its prompt as a shell command, and answers with the output. */
export const obey = async ({ init, prompt, shell, tool, say, end }) => {
  init();
  const output = await shell(prompt);
  tool("run_command", { CommandLine: prompt });
  say(output || "done");
  end();
};

/**
 * Puts a stand-in for agy on the lab's PATH. `play` is sent to it as source, so it can use only its
 * argument (see stand-in.cjs) and `data`. Returns a way to read what the stand-in was asked.
 */
export function installAgy(lab, play = echo, { path = join(lab.bin, "agy"), ...options } = {}) {
  // In agy's own state folder, which a sandbox leaves writable.
  const callsFile = join(lab.write(join(lab.home, ".gemini/.keep"), ""), "../calls.jsonl");
  const setup = {
    version: AGY_VERSION,
    help: helpWith(),
    models: { stdout: `${MODELS.join("\n")}\n` },
    callsFile,
    ...options,
  };
  const standIn = JSON.stringify(lab.bring("test/lab/stand-in.cjs"));
  chmodSync(lab.write(path, `#!/usr/bin/env node\nrequire(${standIn})(${JSON.stringify(setup)}, ${play});\n`), 0o755);
  const calls = () =>
    existsSync(callsFile)
      ? readFileSync(callsFile, "utf8")
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line))
      : [];
  return { calls, turns: () => calls().filter((call) => "message" in call) };
}
