import { type Command, Option } from "commander";
import { collect, RUN, reporting } from "./options.ts";
import { requesting, requestOption } from "./request-options.ts";
import type { Terminal } from "./terminal.ts";

/** Adds the commands that look at a run's work, judge it and take it. */
export function addWorkCommands(program: Command, terminal: Terminal, exit: (code: number) => void): void {
  const changes = (): Promise<typeof import("./changes.ts")> => import("./changes.ts");
  program
    .command("diff")
    .description("print a run's change as a patch")
    .argument("<run>", RUN)
    .option("--stat", "only list the files")
    .option("--json", "print the changes and the patch")
    .action(async (reference, options) => (await changes()).diffCommand(terminal, reference, options));
  program
    .command("apply")
    .description("merge a run's change into your tree, all or nothing")
    .argument("<run>", RUN)
    .option("--branch <name>", "commit it to this branch instead, and leave your files alone")
    .option("--resolve", "have its author settle a conflict, and prove it again")
    .option("--markers", "leave a conflict in your files, for you to settle")
    .option("--test <command>", "first prove your tree with the change merged in")
    .addOption(requestOption("timeoutMs"))
    .option("--force", "apply it even if its proof has not passed")
    .option("--json", "print what changed")
    .action(async (reference, options) => exit(await (await changes()).applyCommand(terminal, reference, options)));
  program
    .command("undo")
    .description("take a run's change back out of your tree")
    .argument("<run>", RUN)
    .option("-y, --yes", "do not ask, for a run that worked in place")
    .option("--json", "print what changed")
    .action(async (reference, options) => (await changes()).undoCommand(terminal, reference, options));

  const prove = program
    .command("prove")
    .description("judge a change by tests that it cannot bend")
    .argument("[run]", `${RUN}; or commits, as A..B (default: your files, against HEAD)`);
  requesting(prove)
    .optionsGroup("Output:")
    .addOption(new Option("--json", "print the proof").conflicts("markdown"))
    .option("--markdown", "print it for a pull request")
    .action(async (reference, options) =>
      exit(await (await import("./prove.ts")).proveCommand(terminal, reference, options)),
    );

  const review = program
    .command("review")
    .description("have another agent review a run's change, or some commits")
    .argument("[run]", `${RUN}; or commits, as A..B`)
    .option("--fix [n]", "send the findings to the author and review again, up to this many times (default: 1)")
    .optionsGroup("Agent:")
    .option("-a, --agent <name>", "default: an installed agent other than the author");
  reporting(requesting(review).optionsGroup("Output:")).action(async (reference, options) =>
    exit(await (await import("./review.ts")).reviewCommand(terminal, reference, options)),
  );
  const race = program
    .command("race")
    .description("give one task to several agents, each in its own worktree")
    .argument("[prompt]", "the task; read from stdin if it is `-` or left out")
    .optionsGroup("Agent:")
    .option("-a, --agent <name>", "an agent; give two or more", collect)
    .option("--first", "cancel the rest when one passes");
  requesting(race)
    .optionsGroup("Prompt:")
    .option("--file <file>", "read the prompt from this file")
    .optionsGroup("Output:")
    .option("--json", "print the receipts, best first")
    .action(async (prompt, options) => exit(await (await import("./race.ts")).raceCommand(terminal, prompt, options)));
}
