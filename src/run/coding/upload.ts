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
import { bundleOf } from "../../workspace/bundle.ts";
import { keepListing } from "../../workspace/keep.ts";
import { borrow, type PrivateGitDir } from "../../workspace/private-git-dir.ts";

/** Gives a gateway what it lacks of some trees of the repository at `scope`. Returns its id for them, and the bytes sent. */
export function upload(
  access: Access,
  git: PrivateGitDir,
  { scope, trees }: { scope: string; trees: string[] },
  signal: AbortSignal,
): Promise<{ id: string; bytes: number }> {
  // To leave out what the gateway has, git needs the list of each tree's files, which outlasts any one session here.
  const listings = layout.uploads(scope, access.base);
  // The runs of a batch all come here at once, and would each send everything.
  return withLock(listings, async () => {
    const body = { repository: digest(`${scope} ${trees[0]?.length}`) };
    const opened = await untilReached(signal, () => callJson(access, "uploads", wire.upload, { body, signal }));
    const known = new Set(opened.trees);
    if (known.size === 0) remove(listings);
    let sent = 0;
    for (const tree of trees) {
      await keepListing(git, tree, listings);
      if (known.has(tree)) continue;
      borrow(git.objects, listings);
      const { size, bytes } = await bundleOf(git, tree, [...known], opened.limit);
      if (!bytes) throw await tooLarge(git, tree, size, opened.limit);
      const route = `uploads/${opened.id}/${tree}`;
      await untilReached(signal, () => callJson(access, route, wire.nothing, { body: bytes, signal }));
      known.add(tree);
      sent += size;
    }
    return { id: opened.id, bytes: sent };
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
