import { homedir } from "node:os";
import type { ProjectFile } from "../../config/project-file.ts";
import { findSandbox } from "../../sandbox/find.ts";
import { stacksOf } from "./stacks.ts";

const COMMENTS: Partial<Record<keyof ProjectFile, string>> = {
  setup: "Installs the dependencies in each new worktree. Its result is reused until a manifest or a lockfile changes.",
  test: "Judges every run that may edit.",
  checks: "Run only when --check names them.",
  posture: "Every command runs, away from your secrets, and can write only the workspace.",
  allowHosts: "All that a confined run may reach, besides the agent's provider.",
};

/** The text of a project file for the folder `root`, the stacks that it is made from, and what it lacks. */
export async function proposalFor(root: string): Promise<{ content: string; stacks: string[]; warnings: string[] }> {
  const stacks = stacksOf({ root, home: homedir(), env: process.env });
  const sandbox = await findSandbox(process.env, true);
  const all = (key: "setup" | "test"): string | undefined =>
    stacks.flatMap((stack) => stack[key] ?? []).join(" && ") || undefined;
  const checks = Object.assign({}, ...stacks.map((stack) => stack.checks));
  const file: ProjectFile = {
    setup: all("setup"),
    test: all("test"),
    checks: Object.keys(checks).length > 0 ? checks : undefined,
    ...("program" in sandbox && {
      posture: "confined",
      allowHosts: [...new Set(stacks.flatMap(({ hosts }) => hosts))],
    }),
  };
  const entries = Object.entries(file)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `  // ${COMMENTS[key as keyof ProjectFile]}\n${entryOf(key, value)}`);
  return {
    content: `{\n${entries.join(",\n")}\n}\n`,
    stacks: stacks.map(({ name }) => name),
    warnings: [
      ...(file.test ? [] : ['No test command was found. Add one as "test", then run `errand trust`.']),
      ...("missing" in sandbox
        ? [`Runs cannot be confined here, so the posture stays as it is: ${sandbox.missing} ${sandbox.remedy}`]
        : []),
    ],
  };
}

/** As Prettier would write it, since a project's test may check the format of all its files. */
function entryOf(key: string, value: unknown): string {
  const inline = Array.isArray(value) && `  "${key}": [${value.map((item) => JSON.stringify(item)).join(", ")}]`;
  return inline && inline.length <= 80
    ? inline
    : `  "${key}": ${JSON.stringify(value, null, 2).replaceAll("\n", "\n  ")}`;
}
