import { loadWholeConfig } from "../../config/config.ts";
import { layout } from "../../store/layout.ts";
import { greet } from "../../system/detached.ts";
import { withLock } from "../../system/lock.ts";
import { withTimeLimit } from "../../system/timing.ts";
import { geminiEndpoint } from "../media/settings.ts";
import { masking } from "./masking.ts";
import { Memory } from "./memory.ts";
import { condense } from "./questions.ts";
import { summaryFailed } from "./warnings.ts";

// The process that condenses a project's waiting turns. If it is killed, it is run again with `--died`.

const SUMMARY_MS = 120_000;
const LARGEST_BATCH = 50;

const [project = ".", died] = process.argv.slice(2);
const memory = new Memory(project);

if (died) {
  if (memory.turnFiles().length > 0) memory.warn("summary", summaryFailed("Its process was killed."));
} else {
  greet({});
  // One at a time, or the later would overwrite what the earlier had learnt.
  withLock(layout.memory(memory.project, "turns"), summarise)
    .catch((error) => memory.warn("summary", summaryFailed(error)))
    // A retry that was overtaken by the time limit would otherwise hold the process.
    .finally(() => process.exit());
}

async function summarise(): Promise<void> {
  const config = loadWholeConfig();
  const mask = masking();
  while (config.memoryTurns > 0 && memory.turnFiles().length >= config.memoryTurns) {
    const files = memory.turnFiles().slice(0, LARGEST_BATCH);
    try {
      const known = { facts: memory.facts().map(mask), turns: memory.turnsIn(files) };
      const facts = await withTimeLimit(SUMMARY_MS, undefined, (stop) => condense(geminiEndpoint(config), known, stop));
      await memory.unlessCleared(files, () => {
        // Facts may have been imported, or typed into the file, in the meantime.
        const added = memory
          .facts()
          .map(mask)
          .filter((fact) => !known.facts.includes(fact));
        memory.conclude([...added, ...facts.map(mask)], files);
      });
    } catch (error) {
      return memory.unlessCleared(files, () => memory.warn("summary", mask(summaryFailed(error))));
    }
  }
}
