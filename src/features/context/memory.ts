import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../core/failure.ts";
import { fields, parseJson, texts } from "../../core/json.ts";
import { oneLine } from "../../core/printable.ts";
import { layout } from "../../store/layout.ts";
import { create, ifPresent, listFolder, readRecord, readText, remove, replace } from "../../system/files.ts";
import { newId } from "../../system/ids.ts";
import { withLock } from "../../system/lock.ts";
import { absolute, rootOf } from "../../system/paths.ts";
import { LONGEST_FACT, MOST_FACTS, type Turn } from "./questions.ts";

const VERSION = 1;

/** One project's facts, and the turns that wait to be condensed. A file for each turn, so that noting one takes no lock. */
export class Memory {
  readonly project: string;
  readonly file: string;

  constructor(cwd: string) {
    this.project = rootOf(ifPresent(() => realpathSync.native(absolute(cwd))) ?? absolute(cwd));
    this.file = layout.memory(this.project, "facts.json");
  }

  /** Throws for a file that this release cannot read, so that it is never overwritten. */
  facts(): string[] {
    const content = readText(this.file);
    if (!content) return [];
    const { version, facts } = fields(parseJson(content));
    if (version === VERSION && Array.isArray(facts)) return texts(facts);
    const isNewer = typeof version === "number" && version > VERSION;
    throw new Failure("bad_config", `The memory ${this.file} ${isNewer ? "is from a newer errand" : "is damaged"}.`, {
      remedy: `${isNewer ? "Update errand" : "Correct it"}, or start afresh with \`errand memory clear\`.`,
    });
  }

  /** Call it inside `locked`, with secrets masked. */
  store(given: readonly string[]): void {
    const facts = [...new Set(given.map((fact) => oneLine(fact, LONGEST_FACT)))].filter(Boolean).slice(0, MOST_FACTS);
    replace(this.file, `${JSON.stringify({ version: VERSION, project: this.project, facts }, null, 2)}\n`);
  }

  locked<T>(work: () => T): Promise<T> {
    return withLock(this.file, async () => work());
  }

  clear(): Promise<void> {
    return this.locked(() => {
      // The turns first: a summary under way goes by them, should this process be killed halfway.
      remove(layout.memory(this.project, "turns"));
      remove(layout.memory(this.project));
    });
  }

  addTurn(turn: Turn): void {
    const name = `${Date.now()}-${newId()}.json`;
    replace(join(layout.memory(this.project, "turns"), name), JSON.stringify({ version: VERSION, ...turn }));
  }

  /** The files of the waiting turns, oldest first. */
  turnFiles(): string[] {
    const folder = layout.memory(this.project, "turns");
    return listFolder(folder)
      .filter((name) => name.endsWith(".json"))
      .sort()
      .map((name) => join(folder, name));
  }

  turnsIn(files: readonly string[]): Turn[] {
    return files.flatMap((file) => readRecord<Turn>(file) ?? []).map(({ prompt, answer }) => ({ prompt, answer }));
  }

  /** Does `work` unless the memory has been cleared since these turns were read. */
  unlessCleared(files: readonly string[], work: () => void): Promise<void> {
    return this.locked(() => void (files.some((file) => existsSync(file)) && work()));
  }

  /** Leaves a warning for the next run. A newer one of the same kind replaces it. */
  warn(kind: string, warning: string): void {
    replace(join(layout.memory(this.project, "warnings"), kind), warning);
  }

  /** Like `warn`, but only once until a summary succeeds. */
  warnOnce(kind: string, warning: string): void {
    if (create(join(layout.memory(this.project, "told"), kind), "")) this.warn(kind, warning);
  }

  takeWarnings(): string[] {
    const folder = layout.memory(this.project, "warnings");
    return listFolder(folder)
      .filter((name) => !name.endsWith(".tmp"))
      .flatMap((name) => {
        const warning = readText(join(folder, name));
        remove(join(folder, name));
        return warning ?? [];
      });
  }

  /** Ends a summary. The facts go first: a kill in between repeats some turns, and loses none. */
  conclude(facts: readonly string[], files: readonly string[]): void {
    this.store(facts);
    for (const file of [...files, layout.memory(this.project, "told")]) remove(file);
  }
}
