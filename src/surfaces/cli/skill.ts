import { PassThrough, Readable } from "node:stream";
import { parseArgs } from "node:util";
import { Failure } from "../../core/failure.ts";
import { skillsFolder } from "../../features/setup/skill.ts";
import { installSkill, SKILL_TARGETS } from "../../features/setup/skill-targets.ts";
import { importPackage } from "../../system/install.ts";

const INSTALL_FLAGS = { agent: { type: "string" }, scope: { type: "string" }, force: { type: "boolean" } } as const;

/** Serves `errand --skill …`, and returns the exit code. */
export async function skillCommand(args: string[]): Promise<number> {
  if (args[1] === "install") return install(args);
  const stderr = new PassThrough({ encoding: "utf8" });
  if ((await skillflag(args, { stderr })) === 0) return 0;
  throw new Failure("usage", String(stderr.read()).split("\n")[0] ?? "", {
    remedy: "Use `errand --skill list`, `errand --skill show errand` or `errand --skill export errand`.",
  });
}

/** It talks to the person on stderr. */
async function install(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args: args.slice(2), options: INSTALL_FLAGS, strict: false });
  const { agent, scope = "user", force, ...unknown } = values;
  const target = SKILL_TARGETS.get(String(agent));
  // Anything else is left to skillflag, which explains it.
  if (target && Object.keys(unknown).length === 0 && positionals.every((id) => id === "errand")) {
    const folder = installSkill(target, String(scope), force === true);
    process.stderr.write(`Installed errand to ${folder} (${agent}/${scope})\n`);
    return 0;
  }
  if (process.stdin.isTTY) return skillflag(args, {});
  // After an error skillflag reads stdin to its end, which may never come.
  const stdin = Object.assign(Readable.from([]), { isTTY: false });
  return skillflag(agent && !values.scope ? [...args, "--scope", "user"] : args, { stdin });
}

async function skillflag(args: string[], streams: { stdin?: Readable; stderr?: PassThrough }): Promise<number> {
  // Not bundled: it finds its own files through `import.meta.url`.
  const { handleSkillflag } = await importPackage<typeof import("skillflag")>("skillflag");
  const options = { skillsRoot: skillsFolder(), includeBundledSkill: false, ...streams };
  return handleSkillflag(["node", "errand", ...args], options);
}
