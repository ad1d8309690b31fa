import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { removeForeign } from "../../system/files.ts";
import { newId } from "../../system/ids.ts";
import { type Repository, repositoryAt } from "../../system/repository.ts";
import { stoppedBy } from "../../system/stop-signal.ts";
import { type Checkout, checkout, removeCheckout } from "../../workspace/checkout.ts";
import { prepare } from "../../workspace/ready/prepare.ts";

/** Where the copies of one proof come from, and where they go. */
export interface CopyPlan {
  repository: Repository;
  /** errand's own objects, which the trees may need. */
  objects: string;
  /** A folder that holds nothing else. */
  folder: string;
  /** The ignored paths that each copy gets, and the folder that has them. */
  ignored: { from: string; paths: string[] };
  setup: string | undefined;
}

/** A clean, ready copy of a tree. What the set-up makes of an `isTrusted` tree is kept for other runs too. */
export async function cleanCopy(
  plan: CopyPlan,
  tree: string,
  isTrusted: boolean,
  runSetup: (root: string, command: string) => Promise<void>,
): Promise<Checkout> {
  const { repository, objects, folder, ignored, setup: command } = plan;
  const copy = await checkout(tree, { repository, objects, folder: join(folder, "copies", newId()) });
  const { root } = copy;
  try {
    const setup = command === undefined ? undefined : { command, run: () => runSetup(root, command), onReuse() {} };
    await prepare(
      { root, tree, repository, objects, isFresh: true },
      { copies: ignored.paths, from: ignored.from, setup, ownCache: isTrusted ? undefined : join(folder, "setups") },
    );
    return copy;
  } catch (error) {
    await stoppedBy(undefined, copy.dispose);
    throw error;
  }
}

/** Deletes the folder of a proof, with any copies that are still in it and git's notes of them. */
export async function clearCopies(folder: string, scope: string): Promise<void> {
  if (!existsSync(folder)) return;
  const copies = join(folder, "copies");
  // Even with no copy there, git may have noted one.
  if (existsSync(copies)) await removeCheckout(realpathSync.native(copies), await repositoryAt(scope));
  removeForeign(folder);
}
