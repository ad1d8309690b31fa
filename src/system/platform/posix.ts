import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from "node:child_process";
import { renameSync, symlinkSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { makeFolder, ownFolderInTmp } from "../files.ts";
import { digest, newId } from "../ids.ts";
import { nodeProgram } from "../install.ts";
import type { Platform } from "./platform.ts";
import { PosixTree, signal } from "./posix-tree.ts";
import { startTimeOf } from "./process-table.ts";

// A constant: the program and its arguments reach it as parameters, never as text. The shell
// exits at once, which orphans the subshell. The trap keeps that alive when it reports
// the script's death to a pipe that nobody reads any more.
const DETACH = 'trap "" PIPE; ( "$@" || "$@" --died ) </dev/null &';

// sun_path holds 104 bytes on macOS, and longer paths are cut short without an error.
const LONGEST_SOCKET_PATH = 100;

const channel = (isWanted = false): "ipc"[] => (isWanted ? ["ipc"] : []);

export const posix: Platform = {
  spawn: (program, args, { hasChannel, ...place }) =>
    spawn(program, args, {
      ...place,
      detached: true,
      stdio: ["pipe", "pipe", "pipe", ...channel(hasChannel)],
    }) as ChildProcessWithoutNullStreams,

  foreground: (program, args, { hasChannel, ...place }) =>
    spawn(program, args, { ...place, stdio: [0, 2, 2, ...channel(hasChannel)] }),

  saveTerminal() {
    const stty = (arg: string): string | null =>
      spawnSync("stty", [arg], { stdio: ["inherit", "pipe", "ignore"], encoding: "utf8" }).stdout;
    const modes = stty("-g")?.trim();
    return () => void (modes && stty(modes));
  },

  detach(nodeArgs, place) {
    const shell = spawn("/bin/sh", ["-c", DETACH, "errand", nodeProgram(), ...nodeArgs], {
      ...place,
      detached: true,
      stdio: ["ignore", "pipe", "pipe"],
    });
    shell.on("error", (error) => shell.stdout.destroy(error));
    return [shell.stdout, shell.stderr];
  },

  tree: (marker, root, foreground = false) => new PosixTree(marker, root, foreground),
  identify: (pid) => ({ pid, started: startTimeOf(pid) }),
  kill: (pid) => signal(-pid, "SIGKILL"),
  spawnInto: (fd, program, args, place) =>
    spawn(program, args, { ...place, detached: true, stdio: ["ignore", fd, "ignore"] }),

  socketAddress(stateFolder, name) {
    const fits = Buffer.byteLength(join(stateFolder, "sockets", name)) <= LONGEST_SOCKET_PATH;
    const folder = fits ? join(stateFolder, "sockets") : ownFolderInTmp(digest(stateFolder));
    makeFolder(folder);
    return join(folder, name);
  },

  shell: (command) => ["/bin/sh", "-c", command],
  searchFolders: (env) => (env.PATH ?? "").split(delimiter).filter(isAbsolute),
  programFiles: (path) => [path],

  point(path, target) {
    const draft = `${path}.${newId()}.tmp`;
    symlinkSync(target, draft);
    renameSync(draft, path);
  },
};
