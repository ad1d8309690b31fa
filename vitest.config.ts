import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

// Left for last, one of these would keep the suite waiting while the other workers sit idle.
const SLOW =
  /(batch\/(kills|night|queue)|chat\/agents|contract\/\w+|faults\/(caller|soak)|proof\/runners|work\/(damage|deadline))\.test/;

class SlowFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => Number(SLOW.test(moduleId));
    return (await super.sort(files)).sort((a, b) => rank(b) - rank(a));
  }
}

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/lab/setup.ts",
    // Verbose, so that each skipped test is named with its reason.
    reporters: "verbose",
    // On two cores, a test beside the gateway's cluster takes several times as long as alone.
    testTimeout: 360_000,
    hookTimeout: 60_000,
    // More than the cores, since many tests wait out a timeout.
    maxWorkers: 3,
    sequence: { sequencer: SlowFirst },
  },
});
