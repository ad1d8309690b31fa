import { join } from "node:path";
import { eventually, needs } from "./testing.ts";

/** Opens a shell in a real terminal, on a tmux server of the lab's own. */
export function openTerminal(context, lab, name = "main") {
  needs(context, "tmux");
  const tmux = (...args) =>
    lab.sh(
      ["tmux", "-u", "-S", join(lab.dir, "tmux"), ...args]
        .map((word) => `'${word.replaceAll("'", "'\\''")}'`)
        .join(" "),
      { env: { SHELL: "/bin/sh" } },
    );
  tmux("new-session", "-d", "-s", name, "-x", "200", "-y", "60", `PATH=${lab.env.PATH} PS1='$ ' exec sh`);
  const screen = () => tmux("capture-pane", "-p", "-J", "-S", "-200", "-t", name);
  return {
    tmux,
    screen,
    press: (key) => tmux("send-keys", "-t", name, key),
    /** After a pause, as a person would: errand takes an instant reply for one that was typed ahead. */
    type: (line) => tmux("run-shell", "sleep 0.2", ";", "send-keys", "-t", name, "-l", `${line}\n`),
    shows: (pattern) => eventually(screen, 200).toMatch(pattern),
  };
}
