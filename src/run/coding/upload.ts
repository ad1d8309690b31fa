import { join } from "node:path";
import type { ZodMiniType } from "zod/mini";
import { type Access, callJson } from "../../client/http.ts";
import { untilReached } from "../../client/runs.ts";
import * as wire from "../../client/wire.ts";
import { Failure } from "../../core/failure.ts";
import { listed } from "../../core/printable.ts";
import { layout } from "../../store/layout.ts";
import { remove } from "../../system/files.ts";
import { fromBytes, items } from "../../system/git.ts";
import { digest } from "../../system/ids.ts";
import { withLock } from "../../system/lock.ts";
import type { Repository } from "../../system/repository.ts";
import { bundleOf } from "../../workspace/bundle.ts";
import { keepListing } from "../../workspace/keep.ts";
import { borrow, type PrivateGitDir, withPrivateGitDir } from "../../workspace/private-git-dir.ts";

/** Gives a gateway what it lacks of some trees, which are in `objects`. Returns its id for them, and the bytes sent. */
export function upload(
  access: Access,
  { repository, objects, trees }: { repository: Repository; objects: string; trees: string[] },
  signal: AbortSignal,
): Promise<{ id: string; bytes: number }> {
  const { root, commonDir, objectFormat } = repository;
  // To leave out what the gateway has, git needs the list of each tree's files, which must outlast any one session.
  const listings = layout.uploads(commonDir, access.base);
  const call = <T>(route: string, schema: ZodMiniType<T>, body: object): Promise<T> =>
    untilReached(signal, () => callJson(access, route, schema, { body, signal }));
  // The runs of a batch all come here at once, and would each send everything.
  return withLock(listings, async () => {
    const { id, limit, ...opened } = await call("uploads", wire.upload, {
      repository: digest(commonDir + objectFormat),
    });
    const known = new Set(opened.trees);
    remove(known.size === 0 ? listings : join(listings, "info", "alternates"));
    borrow(listings, objects);
    return withPrivateGitDir({ root, repository, objects: listings }, async (git) => {
      let sent = 0;
      for (const tree of new Set(trees)) {
        await keepListing(git, tree);
        if (known.has(tree)) continue;
        const { size, bytes } = await bundleOf(git, tree, [...known], limit);
        if (!bytes) throw await tooLarge(git, tree, size, limit);
        await call(`uploads/${id}/${tree}`, wire.nothing, bytes);
        known.add(tree);
        sent += size;
      }
      return { id, bytes: sent };
    });
  });
}

async function tooLarge(git: PrivateGitDir, tree: string, size: number, limit: number): Promise<Failure> {
  const files = items(await git.run(["ls-tree", "-r", "-z", "--format=%(objectsize) %(path)", tree]));
  const largest = files.sort((a, b) => (Number.parseInt(b, 10) || 0) - (Number.parseInt(a, 10) || 0)).slice(0, 3);
  const names = largest.map((line) => fromBytes(line.slice(line.indexOf(" ") + 1)));
  const amount = (bytes: number): string => bytes.toLocaleString("en");
  return new Failure("unsupported", `The upload is ${amount(size)} bytes, and the gateway takes ${amount(limit)}.`, {
    remedy: `Have git ignore what the run does not need, or ask the operator to raise --largest-upload. The largest files are ${listed(names)}.`,
  });
}
