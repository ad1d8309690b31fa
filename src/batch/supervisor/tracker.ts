import type { BatchReceipt, TaskReceipt } from "../../core/batch.ts";
import type { Secrets } from "../../core/secrets.ts";
import { totalOf } from "../../core/usage.ts";
import { writeBatch } from "../../store/batches.ts";

const SAVE_MS = 200;

/** Keeps a batch's receipt in the store as it changes, with secrets masked. */
export class Tracker {
  readonly receipt: BatchReceipt;
  readonly secrets: Secrets;
  #saving: NodeJS.Timeout | undefined;

  constructor(receipt: BatchReceipt, secrets: Secrets) {
    this.receipt = receipt;
    this.secrets = secrets;
  }

  update<Part extends BatchReceipt | TaskReceipt>(part: Part, change: Partial<Part>): void {
    Object.assign(part, this.secrets.hideIn(change));
    this.#saving ??= setTimeout(() => this.save(), SAVE_MS);
  }

  /** Says what a task is doing, or that it is doing nothing. */
  say(task: TaskReceipt, activity: string | null, needsPerson = false): void {
    if (activity !== task.activity) this.update(task, { activity, needsPerson });
  }

  /** What is said of the whole batch is not said again of each task. */
  warn(part: BatchReceipt | TaskReceipt, warning: string): void {
    if (this.receipt.warnings.includes(warning)) return;
    this.update(part, { warnings: [...new Set([...part.warnings, this.secrets.hide(warning)])] });
  }

  /** For what the next supervisor must know if this one is killed now. */
  save(): void {
    clearTimeout(this.#saving);
    this.#saving = undefined;
    this.receipt.usage = totalOf(this.receipt.tasks.map(({ usage }) => usage));
    writeBatch(this.receipt);
  }
}
