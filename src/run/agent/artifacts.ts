import { constants, copyFileSync, lstatSync, mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, extname, join } from "node:path";
import { messageOf, type Problem } from "../../core/failure.ts";
import { oneLine } from "../../core/printable.ts";
import type { Driver } from "../../drivers/driver.ts";
import { DRIVERS } from "../../drivers/index.ts";
import { layout } from "../../store/layout.ts";
import { kindOf } from "../../system/file-kind.ts";
import { errorCode, listFolder, sizeOf } from "../../system/files.ts";
import type { Job } from "../job.ts";
import type { ExpectedFile } from "../request.ts";

/** Watches the folder in which an agent keeps what it generates, and copies out what one turn adds to it. */
export class Artifacts {
  readonly #job: Job;
  readonly #before: Set<string>;

  constructor(job: Job, conversation: string | null) {
    this.#job = job;
    this.#before = new Set(this.#list(conversation));
  }

  /** Records each new file as an artifact, the newest first. For a run that had to make one: why it has not, or null. */
  async collect(): Promise<Problem | null | undefined> {
    const { spec, recorder } = this.#job;
    const { output } = spec;
    if (!output) return undefined;
    const command = recorder.progress.did.command;
    if (command) {
      return {
        code: "posture_broken",
        message: `The agent ran a command, so an ${output.kind} could be a substitute that it drew: ${oneLine(command.detail, 200)}`,
        remedy: "Update the agent, or take the rule that allows this command out of its settings.",
      };
    }
    const made = await this.#made(output);
    for (const { path, extension } of made)
      recorder.record({ type: "artifact", path: this.#copy(path, extension, output) });
    if (made.length > 0) return null;
    recorder.flush();
    const [said = ""] = recorder.closingMessage(undefined);
    return {
      code: "no_artifact",
      message: `No new ${output.kind} was made.${said.trim() && ` The agent said: ${oneLine(said, 400)}`}`,
      remedy: "Check the account's quota for it, or word the request differently.",
    };
  }

  #list(conversation: string | null): string[] {
    const { spec, scratch } = this.#job;
    const { artifactFolder }: Driver = DRIVERS[spec.agent.driver];
    // The id is the agent's word, and is about to become part of a path.
    const isName = conversation === null || (basename(conversation) === conversation && !conversation.startsWith("."));
    const home = spec.env.HOME ?? homedir();
    const folder = spec.output && isName && artifactFolder?.({ conversation, home, scratch });
    return folder ? listFolder(folder).map((name) => join(folder, name)) : [];
  }

  async #made({ kind }: ExpectedFile): Promise<{ path: string; extension: string }[]> {
    const { spec, recorder } = this.#job;
    const isInput = (path: string): boolean =>
      (spec.files ?? []).some(
        (input) => sizeOf(input.path) === sizeOf(path) && readFileSync(input.path).equals(readFileSync(path)),
      );
    const made = [];
    for (const path of this.#list(recorder.progress.receipt.conversation)) {
      const stats = lstatSync(path, { throwIfNoEntry: false });
      const found = stats?.isFile() && !this.#before.has(path) ? await kindOf(path) : undefined;
      if (found?.mediaType.startsWith(`${kind}/`) && !isInput(path))
        made.push({ path, extension: found.extension, at: stats?.mtimeMs ?? 0 });
    }
    return made.sort((a, b) => b.at - a.at);
  }

  #copy(source: string, extension: string, { folder, name }: ExpectedFile): string {
    const { id, recorder } = this.#job;
    const warn = (message: string): void => recorder.record({ type: "warning", message });
    const given = extname(name).slice(1).toLowerCase().replace("jpeg", "jpg");
    const whole = given ? name : `${name}.${extension}`;
    if (given && given !== extension) warn(`${name} holds ${extension.toUpperCase()} data, despite its name.`);
    try {
      const path = copyBeside(source, folder ?? layout.run(id, "artifacts"), whole);
      if (given && basename(path) !== whole) warn(`${whole} was there already, so this is ${basename(path)}.`);
      return path;
    } catch (error) {
      warn(`${whole} could not be written, so it is kept with the run: ${messageOf(error)}`);
      return copyBeside(source, layout.run(id, "artifacts"), `${id}.${extension}`);
    }
  }
}

/** Copies a file into a folder under this name or, if that is taken, under the next with a number. */
function copyBeside(source: string, folder: string, name: string): string {
  mkdirSync(folder, { recursive: true });
  for (let number = 1; ; number++) {
    const path = join(folder, number === 1 ? name : `${basename(name, extname(name))}-${number}${extname(name)}`);
    try {
      copyFileSync(source, path, constants.COPYFILE_EXCL);
      return path;
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw error;
    }
  }
}
