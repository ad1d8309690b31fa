import { chmodSync } from "node:fs";
import { join } from "node:path";
import { helpWith } from "../lab/agy.ts";
import { eventually, newLab } from "../lab/testing.ts";
import { openTerminal } from "../lab/tmux.ts";

/** A lab with a terminal, in whose workspace claude and codex skip their question about trust. */
export async function newDesk(context, options) {
  const lab = await newLab(options);
  const [claude, codex] = [".claude.json", ".codex/config.toml"].map((name) => join(lab.home, name));
  const projects = { [lab.workspace]: { hasTrustDialogAccepted: true } };
  lab.write(claude, { ...JSON.parse(lab.read(claude)), projects });
  lab.write(codex, `${lab.read(codex)}[projects.${JSON.stringify(lab.workspace)}]\ntrust_level = "trusted"\n`);

  const terminal = openTerminal(context, lab);
  let commands = 0;
  const desk = {
    ...terminal,
    lab,
    /** Runs a command on a clean screen. */
    start(command) {
      terminal.tmux("send-keys", "-R", ";", "clear-history");
      terminal.type(`clear; ${command}; echo "exit ${++commands}=$?"`);
    },
    /** Waits for that command to end, and returns its exit code. */
    async exit() {
      const ending = new RegExp(`exit ${commands}=(\\d+)`);
      await terminal.shows(ending);
      return Number(ending.exec(terminal.screen())[1]);
    },
    /** Enter comes after a pause, or an interface takes it for part of a paste. */
    say: (text) => terminal.tmux("send-keys", "-l", text, ";", "run-shell", "sleep 0.5", ";", "send-keys", "Enter"),
    /** Chooses in a dialog. Interfaces ignore keys for a moment after one opens. */
    answer: (key) => terminal.tmux("run-shell", "sleep 1", ";", "send-keys", key),
    /** Leaves the agent's interface, and returns the chat's receipt. */
    async leave(command) {
      desk.say(command);
      await desk.exit();
      return lab.json(["show", "last"]);
    },
    hides: (pattern) => eventually(() => terminal.tmux("capture-pane", "-p")).not.toMatch(pattern),
    heard: (text) => eventually(() => lab.model.requests.flatMap(({ said }) => said).join("\n")).toContain(text),
  };
  return desk;
}

/** A desk whose only agent is a stand-in for agy's own interface. */
export async function agyDesk(context, { help, ...options } = {}) {
  const desk = await newDesk(context, { agents: [], ...options });
  const { lab } = desk;
  const setup = { help: helpWith({ "--prompt-interactive": "a prompt", ...help }).stderr, calls: lab.path("../calls") };
  const standIn = JSON.stringify(lab.bring("test/chat/stand-in.cjs"));
  const program = `#!/usr/bin/env node\nrequire(${standIn})(${JSON.stringify(setup)});\n`;
  chmodSync(lab.write(join(lab.bin, "agy"), program), 0o755);
  return { ...desk, lastCall: () => JSON.parse(lab.read("../calls").trim().split("\n").at(-1)) };
}
