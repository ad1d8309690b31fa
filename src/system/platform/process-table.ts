import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

export interface Process {
  pid: number;
  parent: number;
  /** Its session on Linux; elsewhere `ps` gives only the process group. */
  session: number;
  started: string;
  /** Whether its environment sets this variable. */
  carries(name: string): boolean;
}

/** Every living process. Zombies are left out: they are already dead. */
export function processTable(): Process[] {
  if (process.platform !== "linux") return fromPs(["-ax"]);
  return readdirSync("/proc").flatMap((name) => (/^\d/.test(name) && fromProc(Number(name))) || []);
}

export function startTimeOf(pid: number): string {
  return (process.platform === "linux" ? fromProc(pid) : fromPs(["-p", String(pid)])[0])?.started ?? "";
}

function fromProc(pid: number): Process | undefined {
  const stat = readProc(pid, "stat");
  // The name in brackets may itself hold spaces and brackets.
  const [state, parent, , session, ...rest] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (!state || state === "Z") return undefined;
  return {
    pid,
    parent: Number(parent),
    session: Number(session),
    started: rest[15] ?? "",
    carries: (name) => `\0${readProc(pid, "environ")}`.includes(`\0${name}=`),
  };
}

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    // It has ended, or is another user's.
    return "";
  }
}

function fromPs(selection: string[]): Process[] {
  const args = [...selection, "-Eww", "-o", "pid=,ppid=,pgid=,state=,lstart=,command="];
  const { stdout } = spawnSync("/bin/ps", args, { encoding: "utf8", env: { LC_ALL: "C" }, maxBuffer: 2 ** 28 });
  return parsePs(stdout ?? "");
}

export function parsePs(listing: string): Process[] {
  const rows = listing.matchAll(/^ *(\d+) +(\d+) +(\d+) +([^Z\s]\S*) +(\w+ \w+ +\d+ [\d:]+ \d+) +(.*)$/gm);
  return [...rows].map(([, pid, parent, group, , started = "", command = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    session: Number(group),
    started,
    carries: (name) => command.includes(` ${name}=`),
  }));
}
