import { statSync } from "node:fs";
import { readText } from "../../system/files.ts";
import { destinationOf } from "../../system/paths.ts";

/** The real paths of the sockets on which programs listen now. A read-only mount does not stop a connection to one. */
export function namedSockets(): string[] {
  const rows = (readText("/proc/net/unix") ?? "").matchAll(/^(?:\S+ +){7}(\/.*)$/gm);
  return [...new Set([...rows].map(([, path = ""]) => path))]
    .flatMap((path) => destinationOf(path) ?? [])
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isSocket());
}

/** The TCP ports on which programs listen now. */
export function listeningPorts(): number[] {
  const tables = ["tcp", "tcp6"].map((table) => readText(`/proc/net/${table}`) ?? "").join("");
  return [...tables.matchAll(/^ *\d+: \w+:(\w{4}) \S+ 0A /gm)].map(([, port = ""]) => Number.parseInt(port, 16));
}
