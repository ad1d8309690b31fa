import { accessSync, chmodSync, constants, lstatSync, readlinkSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Failure } from "../../core/failure.ts";
import { type Fields, isFields } from "../../core/json.ts";
import { ifPresent, replace } from "../../system/files.ts";
import { parseJsonc } from "../../system/jsonc.ts";
import { destinationOf } from "../../system/paths.ts";
import { decodeUserText, readUserFile } from "../../system/user-text.ts";

const ROLE = "The host's config";
// claude keeps a history of every project in the same file.
const LARGEST = 2 ** 28;
const BOM = "\uFEFF";

/** A JSON file that belongs to a host. */
export class ConfigFile {
  readonly path: string;
  readonly #lenient: boolean;

  /** `lenient` says that the host takes comments and trailing commas in it. */
  constructor(path: string, lenient: boolean) {
    this.path = path;
    this.#lenient = lenient;
  }

  /** The object at a path of keys, if there is one. */
  objectAt(keys: readonly string[]): Fields | undefined {
    const { value, mistake } = parseJsonc(this.#read().source, this.#lenient);
    if (mistake) throw this.#broken(`is not valid JSON: ${mistake}`);
    let found = value;
    for (let depth = 0; found !== undefined; depth++) {
      if (!isFields(found)) throw this.#broken(`has no object at ${keys.slice(0, depth).join(".") || "its top"}`);
      const key = keys[depth];
      if (key === undefined) return found;
      found = found[key];
    }
    return undefined;
  }

  /** Rewrites it in one step, through any link, and keeps its mode and byte order mark. */
  edit(change: (source: string) => string): void {
    const { bom, source } = this.#read();
    const target = targetOf(this.path);
    const mode = ifPresent(() => statSync(target).mode);
    // A rename would replace a file that the person has made read-only.
    if (mode !== undefined) accessSync(target, constants.W_OK);
    replace(target, bom + change(source));
    if (mode !== undefined) chmodSync(target, mode);
  }

  #read(): { bom: string; source: string } {
    if (!ifPresent(() => statSync(this.path))) return { bom: "", source: "{}\n" };
    const bytes = readHostConfig(this.path);
    const source = decodeUserText(bytes, `${ROLE} ${this.path}`, "bad_config");
    return { bom: bytes.toString("utf8", 0, 3) === BOM ? BOM : "", source: source.trim() === "" ? "{}\n" : source };
  }

  #broken(reason: string): Failure {
    return new Failure("bad_config", `${ROLE} ${this.path} ${reason}.`, {
      remedy: "Correct it, and run this again. Nothing was changed.",
    });
  }
}

export function readHostConfig(path: string): Buffer {
  return readUserFile(path, ROLE, LARGEST, "bad_config");
}

function targetOf(path: string): string {
  const isDangling = (): boolean => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() === true;
  return destinationOf(path) ?? (isDangling() ? resolve(dirname(path), readlinkSync(path)) : path);
}
