import { defineConfig } from "vitest/config";
import full from "./vitest.config.ts";

const QUICK = ["{unit,shell,streams,workspace,run}/*", "manual/{links,elsewhere}", "library", "work/checks"];

export default defineConfig({
  test: { ...full.test, reporters: "dot", include: QUICK.map((files) => `test/${files}.test.ts`) },
});
