import { readFileSync } from "node:fs";
import { basename, relative } from "node:path";
import { submitAsk } from "../../client/runs.ts";
import type { CodingPlace } from "../../config/agents.ts";
import type { CodingRequest } from "../../core/coding.ts";
import { mention } from "../../core/printable.ts";
import { layout } from "../../store/layout.ts";
import { runsOf } from "../../store/sessions.ts";
import { fromBytes, git, items } from "../../system/git.ts";
import { slashed } from "../../system/paths.ts";
import { repositoryAt } from "../../system/repository.ts";
import { filteredAmong } from "../../workspace/filters.ts";
import type { Span } from "../../workspace/live-tree.ts";
import { type PrivateGitDir, withPrivateGitDir } from "../../workspace/private-git-dir.ts";
import { commitOrNothing, differences } from "../../workspace/trees.ts";
import { recordUserFiles } from "../../workspace/user-files.ts";
import type { Job } from "../job.ts";
import { needsGit } from "../project-commands.ts";
import { sessionSpan } from "../proof.ts";
import type { RunSpec } from "../spec.ts";
import { upload } from "./upload.ts";

/** Uploads a run's files and queues it on the gateway. Returns the gateway's id for it, and the tree that it starts from. */
export async function send(job: Job, place: CodingPlace): Promise<{ run: string; tree: string }> {
  const { id, spec, recorder, signal } = job;
  const { session, prompt, deadline, base } = spec;
  const repository = await repositoryAt(session.scope);
  if (!repository) throw needsGit(session.scope);
  const objects = layout.session(session.id, "objects");
  const own = session.worktree ? undefined : (await recordUserFiles(repository, objects)).tree;
  const span = own ? { base: own, tip: own } : await sessionSpan(session);

  const { untracked, filtered } = await withPrivateGitDir({ root: session.scope, repository, objects }, (git) =>
    notableIn(git, span.base, base?.commit ?? repository.head, spec),
  );
  const warnings = [
    ...mention("These untracked files go to the gateway with the tracked ones", untracked),
    ...mention("These go as git stores them, since a worker has none of your filters", filtered),
  ];
  for (const message of warnings) recorder.record({ type: "warning", message });
  const sent = await upload(place, { repository, objects, trees: [span.base, span.tip] }, signal);
  const ask = { agent: place.agent, message: prompt, session: session.id, upload: sent.id };
  const run = await submitAsk(place, id, { ...ask, request: requestOf(spec, span) }, deadline);
  recorder.record({ type: "sent", run, bytes: sent.bytes, untracked });
  return { run, tree: span.tip };
}

/** The files that a user might not expect to go, or to go as they do. A follow-up that has the same ones is silent. */
async function notableIn(
  own: PrivateGitDir,
  tree: string,
  commit: string | undefined,
  { id, session, base }: RunSpec,
): Promise<Record<"untracked" | "filtered", string[]>> {
  if (session.worktree && !base && runsOf(session.id)[0] !== id) return { untracked: [], filtered: [] };
  const names = items(await own.run(["ls-tree", "-r", "-z", "--name-only", tree]));
  const others = base?.commit ? "" : await git(["ls-files", "-z", "--others", "--exclude-standard"], { cwd: own.root });
  const going = new Set(names);
  // errand has the real content of a file that is not as it was committed.
  const changed = new Set((await differences(own, await commitOrNothing(own, commit), tree)).map(({ name }) => name));
  return {
    // git lists a repository inside this one as a folder.
    untracked: items(others)
      .filter((name) => going.has(name) || name.endsWith("/"))
      .map(fromBytes),
    filtered: (await filteredAmong(own.root, names)).filter((name) => !changed.has(name)).map(fromBytes),
  };
}

function requestOf(spec: RunSpec, span: Span): CodingRequest {
  const { session, permissions, setup, test, checks, fix, schema, maxTokens, attachments, files = [] } = spec;
  const attached = (path: string, content: Buffer): CodingRequest["attachments"][number] => ({
    name: basename(path),
    base64: content.toString("base64"),
  });
  return {
    ...{ ...span, setup, test, checks, fix, schema, maxTokens },
    posture: permissions.confined ? "confined" : "readonly",
    cwd: slashed(relative(session.scope, session.cwd)),
    attachments: [
      ...attachments.documents.map(({ path, content }) => attached(path, Buffer.from(content))),
      ...attachments.media.map(({ path, base64 }) => ({ name: basename(path), base64 })),
      ...files.map(({ path, name }) => attached(name, readFileSync(path))),
    ],
  };
}
