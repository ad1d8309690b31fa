import { existsSync } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
import type { Action, Approval } from "../core/event.ts";
import { judge } from "../core/judge.ts";
import { clip } from "../core/printable.ts";
import type { Signal } from "../drivers/dialogue.ts";
import type { Settings } from "../drivers/setup.ts";
import { shell } from "../shell/load.ts";
import { destinationOf, isInside } from "../system/paths.ts";
import { isSetting } from "../workspace/settings.ts";
import type { Recorder } from "./recorder.ts";
import { judgingLines, type RunSpec, settingsOf } from "./spec.ts";

type Request = Extract<Signal, { type: "request" }>;

const BY_POSTURE = "Refused: this run's posture does not allow it. Go on without it, and say so in your answer.";
const BY_PERSON = "Refused by the person who supervises this run. Go on without it, and say so in your answer.";

/** Answers what an agent asks during one run: by the posture where that decides, else by a person. */
export class Approvals {
  readonly #settings: Settings;
  readonly #spec: RunSpec;
  readonly #recorder: Recorder;
  readonly #waiting = new Map<string, Request>();
  #attended: boolean;
  #closed = false;
  #count = 0;

  constructor(spec: RunSpec, recorder: Recorder) {
    this.#spec = spec;
    this.#settings = settingsOf(spec);
    this.#attended = spec.attended ?? false;
    this.#recorder = recorder;
  }

  request(request: Request): void {
    const inWorkspace = (path: string): boolean => this.#inWorkspace(path);
    const looks = this.#looks(request);
    const ruling = judge(request.action, this.#settings, { attended: this.#attended, inWorkspace, looks });
    if (this.#closed) {
      request.reply(false, BY_POSTURE);
    } else if (ruling === "ask") {
      const id = String(++this.#count);
      this.#waiting.set(id, request);
      this.#recorder.record({ type: "approval", ...approvalOf(id, request) });
    } else {
      this.#answer(request, ruling === "allow", BY_POSTURE);
    }
  }

  /** Decides the approval with this id, or else the oldest. Returns it, if it was waiting. */
  decide(wanted: string | undefined, allowed: boolean, reason = BY_PERSON): Approval | undefined {
    const [id = ""] = wanted === undefined ? this.#waiting.keys() : [wanted];
    const request = this.#waiting.get(id);
    if (!request) return undefined;
    this.#waiting.delete(id);
    this.#recorder.record({ type: "decision", id, allowed });
    this.#answer(request, allowed, reason);
    return approvalOf(id, request);
  }

  /** The person has left. A supervised run goes on waiting, for `errand approve`; under `edit` nobody expects it to. */
  unattend(): void {
    this.#attended = false;
    if (this.#settings.edits === "ask") return;
    for (const id of this.#waiting.keys()) this.decide(id, false, BY_POSTURE);
  }

  /** The run is stopping, so nothing more may be approved. What was waiting was not denied, only overtaken. */
  close(): void {
    this.#closed = true;
    for (const id of this.#waiting.keys()) this.#recorder.record({ type: "decision", id, allowed: false });
    this.#waiting.clear();
  }

  #answer({ action, reply }: Request, allowed: boolean, reason: string): void {
    if (!allowed) this.#recorder.record({ type: "denied", ...action });
    reply(allowed, reason);
  }

  #looks({ action, folders: starts = [] }: Request): boolean {
    const { looks, cwd, addDirs } = this.#settings;
    const [{ env }, checks] = [this.#spec, judgingLines(this.#spec)];
    if (!looks || action.kind !== "command") return false;
    const around = { folders: [cwd, ...addDirs], env, checks };
    return (starts.length > 0 ? starts : [cwd]).every((start) =>
      shell().onlyLooks(action.detail, { ...around, start }),
    );
  }

  #inWorkspace(path: string): boolean {
    // Agents expand these themselves, each in its own way.
    if (/^(~|file:|\$|\s)/i.test(path)) return false;
    const { cwd, addDirs, confined } = this.#settings;
    const { guarded, workspace } = this.#spec;
    const isFreeIn = (folder: string, target: string): boolean =>
      isInside(target, folder) &&
      // A write to git's hooks or config is a command in waiting.
      !/(^|[/\\])\.git([/\\]|$)/i.test(relative(folder, target)) &&
      !(guarded && isSetting(target, isInside(target, workspace.root) ? workspace.root : folder, guarded));
    // A confined run's /tmp is its own, apart from what shows through from the real one.
    const isTemporary = (target: string): boolean =>
      confined && (target === "/tmp" || (isInside(target, "/tmp") && !existsSync(target.split("/", 3).join("/"))));
    // `link/..` is one folder to an agent that tidies the path first, and another to the system.
    return [resolve(cwd, path), isAbsolute(path) ? path : cwd + sep + path]
      .map(destinationOf)
      .every(
        (target) =>
          target !== undefined && (isTemporary(target) || [cwd, ...addDirs].some((folder) => isFreeIn(folder, target))),
      );
  }
}

function approvalOf(id: string, { action, preview }: { action: Action; preview?: string | undefined }): Approval {
  return { id, ...action, ...(preview && { preview: clip(preview, 2000) }) };
}
