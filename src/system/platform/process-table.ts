import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { block } from "../timing.ts";

/** Bounds each wait for /proc to hold still. */
const MOST_TRIES = 500;
/** PF_EXITING, among a process's flags. */
const EXITING = 4;

export interface Process {
  pid: number;
  parent: number;
  /** Its session on Linux; elsewhere `ps` gives only the process group. */
  session: number;
  started: string;
  /** Whether its environment sets this variable. */
  carries(name: string): boolean;
}

/** Every living process, without the environment of those that started `before`. Zombies are already dead. */
export function processTable(before = 0): Process[] {
  if (process.platform !== "linux") return fromPs(["-ax"]);
  const table: Process[] = [];
  const listed = new Set<string>();
  // One that was listed but has ended may have forked first, as a daemon does, so the list is then taken again.
  for (let round = 0, hasEnded = true; hasEnded && round < MOST_TRIES; round++) {
    const fresh = readdirSync("/proc").filter((name) => /^\d/.test(name) && !listed.has(name));
    const living = fresh.flatMap((name) => look(Number(name), before) ?? []);
    for (const name of fresh) listed.add(name);
    table.push(...living);
    hasEnded = living.length < fresh.length;
  }
  return table;
}

export function startTimeOf(pid: number): string {
  return (process.platform === "linux" ? fromProc(pid) : fromPs(["-p", String(pid)])[0])?.started ?? "";
}

function look(pid: number, before: number): Process | undefined {
  const found = fromProc(pid);
  return found && Number(found.started) >= before ? fromProc(pid, environmentOf(pid)) : found;
}

/** `environment` is read first: it counts only if the process outlived that. */
function fromProc(pid: number, environment = ""): Process | undefined {
  const [state, parent, , session, ...rest] = statOf(pid);
  if (!state || state === "Z" || Number(rest[2]) & EXITING) return undefined;
  return {
    pid,
    parent: Number(parent),
    session: Number(session),
    started: rest[15] ?? "",
    carries: (name) => `\0${environment}`.includes(`\0${name}=`),
  };
}

/** A process that is in the middle of an exec reads as having none, and would pass for a stranger. */
function environmentOf(pid: number): string {
  for (let tries = 0, doubts = 0; tries < MOST_TRIES && doubts < 3; tries++) {
    const environment = readProc(pid, "environ");
    if (environment !== "") return environment ?? "";
    // Otherwise it has none, or its exec has ended since the read.
    if (isInExec(pid) && !isInExec(process.pid)) block(2);
    else doubts++;
  }
  return "";
}

/** It has memory, but no end to its environment yet. Where /proc is emulated, that holds of every process. */
function isInExec(pid: number): boolean {
  const stat = statOf(pid);
  return stat[20] !== "0" && stat[48] === "0";
}

/** The fields of proc_pid_stat(5), from the third on. */
function statOf(pid: number): string[] {
  const stat = readProc(pid, "stat") ?? "";
  // The name in brackets may itself hold spaces and brackets.
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

function readProc(pid: number, file: string): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    // It has ended, or is another user's.
    return undefined;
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
