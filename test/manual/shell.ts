import { execFileSync } from "node:child_process";
import { realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../src/system/paths.ts";

/** Returns a function that runs one command in a lab. The folder and variables carry over, as in a reader's terminal. */
export function openShell(lab, cwd = lab.workspace) {
  const state = lab.write(join(lab.dir, "shell-state"), "");
  const remember = `{ export -p; printf 'cd %q\\n' "$PWD"; } > ${state}`;
  return (command) =>
    lab.spawn("bash", ["-c", `. ${state}\nset -ao pipefail\n${command}\nset -- $?\n${remember}\nexit $1`], { cwd })
      .done;
}

/** Puts the real npm and npx on a lab's PATH. They are a copy, since the lab's user may not be able to read this one's. */
export function bringNpm(lab) {
  execFileSync("cp", ["-a", join(realpathSync(findProgram(["npm"], process.env)), "../.."), join(lab.dir, "npm")]);
  for (const name of ["npm", "npx"]) symlinkSync(join(lab.dir, `npm/bin/${name}-cli.js`), join(lab.bin, name));
}
