import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  lchownSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { USER } from "./checkout.ts";
import { put, writeHome } from "./home.ts";
import { startModel } from "./model.ts";

export const REAL_AGENTS = ["claude", "opencode", "pi", "codex"];

/**
 * A small machine of its own: a fresh home, a git workspace, a scripted model, and a PATH that holds
 * errand and only the named agents. Everything in it runs as an unprivileged user. `at` and `port` fix its folder and its model's port.
 * With `defaultFolders`, ERRAND_HOME is unset, and errand's state and config lie apart in the home.
 */
export async function openLab(root, { agents = REAL_AGENTS, git = true, at, port, defaultFolders } = {}) {
  if (at) mkdirSync(at);
  const dir = realpathSync(at ?? mkdtempSync(join(tmpdir(), "errand-")));
  const [bin, home, workspace] = ["bin", "home", "work"].map((name) => join(dir, name));
  for (const folder of [bin, workspace]) mkdirSync(folder);
  for (const name of ["node", ...agents])
    symlinkSync(join(realpathSync(join(root, "node_modules")), ".bin", name), join(bin, name));
  symlinkSync(join(root, "bin/errand.cjs"), join(bin, "errand"));
  const model = await startModel(port);
  const env = writeHome(home, model.url, `${bin}:${systemPrograms(dir)}`);
  if (!defaultFolders) env.ERRAND_HOME = join(dir, "state");
  put(join(home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n");

  const place = (options) => ({ cwd: options.cwd ?? workspace, env: { ...env, ...options.env }, ...USER });
  own(dir);

  const lab = {
    root,
    dir,
    bin,
    home,
    workspace,
    env,
    model,
    own,
    path: (name) => resolve(workspace, name),
    exists: (name) => existsSync(lab.path(name)),
    read: (name) => readFileSync(lab.path(name), "utf8"),
    write(name, content) {
      const made = mkdirSync(resolve(lab.path(name), ".."), { recursive: true });
      put(lab.path(name), content);
      own(made ?? lab.path(name));
      return lab.path(name);
    },
    /** Copies one of the project's files into the lab. A sandbox would not show a checkout that lies under /tmp. */
    bring: (file) => lab.write(join(dir, file), readFileSync(join(root, file))),
    configure: (config) =>
      lab.write(defaultFolders ? lab.sh("errand config path").trim() : join(env.ERRAND_HOME, "config.json"), config),
    sh: (command, options = {}) =>
      execFileSync("sh", ["-ec", command], { ...place(options), encoding: "utf8", stdio: "pipe" }),

    /** Starts a program. `output` grows as it prints, and `done` has its exit and all that it printed. */
    spawn(program, args, options = {}) {
      const child = spawn(program, args, { ...place(options), detached: true });
      const output = { stdout: "", stderr: "" };
      for (const stream of ["stdout", "stderr"]) {
        child[stream].setEncoding("utf8").on("data", (piece) => {
          output[stream] += piece;
        });
      }
      child.stdin.on("error", () => {});
      if (!options.keepStdinOpen) child.stdin.end(options.input);
      return { child, output, done: once(child, "close").then(([code, signal]) => ({ code, signal, ...output })) };
    },
    errand: (args, options) => lab.spawn("errand", args, options).done,

    /** Runs an errand command with --json, and returns what it printed, with the exit code as `code`. */
    async json([command, ...args], options) {
      const { code, stdout, stderr } = await lab.errand([command, "--json", ...args], options);
      if (!stdout) throw new Error(`errand printed nothing and exited ${code}: ${stderr}`);
      return Object.defineProperty(JSON.parse(stdout), "code", { value: code });
    },
    run: (args, options) => lab.json(["run", ...args], options),
    detach: async (args, options) => (await lab.errand(["run", "-d", ...args], options)).stdout.trim(),

    /** Every living process that has this lab's home. */
    processes: () => (process.platform === "linux" ? fromProc : fromPs)(`HOME=${home}`),

    async close() {
      for (const signal of ["SIGSTOP", "SIGKILL"]) for (const { pid } of lab.processes()) kill(pid, signal);
      await model.close();
      // Root removes what a test has locked.
      if (!USER.uid) execFileSync("chmod", ["-R", "u+rwX", dir]);
      rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
    },
  };
  if (git) lab.sh("git init -q && echo hello > README.md && git add . && git commit -qm first");
  return lab;
}

/** Gives a file or a tree to the lab's user. Not `chown -hR`: a fork of a test's process costs more than the work. */
function own(path) {
  if (!USER.uid) return;
  lchownSync(path, USER.uid, USER.gid);
  if (!lstatSync(path).isDirectory()) return;
  // As bytes, since a name need not be UTF-8.
  for (const name of readdirSync(path, "buffer")) own(Buffer.concat([Buffer.from(path), Buffer.from("/"), name]));
}

export function kill(pid, signal) {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

export function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    // It has ended, or is another user's.
    return "";
  }
}

/** Not `ps`, which a minimal Linux lacks. */
function fromProc(variable) {
  return readdirSync("/proc")
    .filter((pid) => /^\d+$/.test(pid) && readProc(pid, "environ").includes(variable))
    .map((pid) => ({ pid: Number(pid), command: readProc(pid, "cmdline").replaceAll("\0", " ").trim() }));
}

function fromPs(variable) {
  const list = (how) =>
    execFileSync("ps", [how, "-o", "pid=,args="], { encoding: "utf8", maxBuffer: 2 ** 28 }).split("\n");
  const ours = new Set(
    list("-axEww")
      .filter((line) => line.includes(variable))
      .map((line) => Number.parseInt(line, 10)),
  );
  return list("-axww")
    .map((line) => ({ pid: Number.parseInt(line, 10), command: line.trim().replace(/^\d+ /, "") }))
    .filter(({ pid }) => ours.has(pid));
}

/** The system's folders for PATH, less any agent or errand that is installed in them. */
function systemPrograms(dir) {
  const folders = ["/usr/bin", "/bin"];
  const hidden = [...REAL_AGENTS, "agy", "pi-agent", "errand"];
  if (!folders.some((folder) => hidden.some((name) => existsSync(join(folder, name))))) return folders.join(":");
  const copy = join(dir, "system");
  mkdirSync(copy);
  for (const folder of folders) {
    for (const name of readdirSync(folder)) {
      if (!hidden.includes(name) && !lstatSync(join(copy, name), { throwIfNoEntry: false }))
        symlinkSync(join(folder, name), join(copy, name));
    }
  }
  return copy;
}
