import { execFile } from "node:child_process";
import { join } from "node:path";
import { inject, test } from "vitest";

function shortSoak(context, env = {}) {
  context.skip(process.platform !== "linux", "needs /proc");
  // From the copy that the labs use, or the script may make and build another.
  const args = [join(inject("root"), "scripts/soak.ts"), "24"];
  return new Promise((resolve) => {
    const child = execFile(process.execPath, args, { env: { ...process.env, ...env } }, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, output: stdout + stderr }),
    );
  });
}

test.concurrent("a short soak, with each kind of run, gives true receipts and leaks nothing", async (context) => {
  const { code, output } = await shortSoak(context);

  context.expect(output).toContain("24 runs, each with a true receipt");
  context.expect(code).toBe(0);
});

test.concurrent("the same soak fails for each long-lived process that keeps memory as it works", async (context) => {
  const { code, output } = await shortSoak(context, { SOAK_PRELOAD: join(import.meta.dirname, "leaky.cjs") });

  for (const name of ["MCP server", "library process", "warm keeper"])
    context.expect(output).toContain(`leak in the ${name}: heldKb`);
  context.expect(code).toBe(1);
});
