import { PassThrough } from "node:stream";
import { Failure } from "../../core/failure.ts";
import { skillsFolder } from "../../features/setup/skill.ts";
import { importPackage } from "../../system/install.ts";

/** Serves `errand --skill …`, and returns the exit code. */
export async function skillCommand(args: string[]): Promise<number> {
  // Not bundled: it finds its own files through `import.meta.url`.
  const { handleSkillflag } = await importPackage<typeof import("skillflag")>("skillflag");
  const argv = ["node", "errand", ...args];
  const options = { skillsRoot: skillsFolder(), includeBundledSkill: false };
  // `install` talks to the person on stderr.
  if (args[1] === "install") return handleSkillflag(argv, options);
  const stderr = new PassThrough({ encoding: "utf8" });
  if ((await handleSkillflag(argv, { ...options, stderr })) === 0) return 0;
  throw new Failure("usage", String(stderr.read()).split("\n")[0] ?? "", {
    remedy: "Use `errand --skill list`, `errand --skill show errand` or `errand --skill export errand`.",
  });
}
