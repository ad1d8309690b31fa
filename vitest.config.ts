import { defineConfig } from "vitest/config";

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
  },
});
