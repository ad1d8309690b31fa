import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test, vi } from "vitest";
import { installAgy } from "../lab/agy.ts";
import { openLab } from "../lab/lab.ts";
import { withoutSandbox } from "../lab/testing.ts";
import { leftovers } from "./leftovers.ts";
import { SURFACES } from "./surfaces.ts";

/** Unlike `eventually`, this needs no current test, which concurrent tests do not have. */
export const soon = (check) => vi.waitFor(check, { timeout: 90_000, interval: 100 });

/** Says that it has begun, then works until the test writes `go` in its home. */
export async function gated({ init, say, fs, until, end, prompt }) {
  init();
  say(`begun ${prompt}. `);
  fs.writeFileSync("begun.txt", "one\n");
  await until(`${process.env.HOME}/go`);
  say("finished");
  end();
}

const NAMES = Object.keys(SURFACES);
let turn = 0;

/** The surfaces that a fault is tried on, unless ALL_SURFACES asks for every one. */
export const usually = (...names) => (process.env.ALL_SURFACES ? NAMES : names);

/** For a fault that meets the same code behind every surface. The surfaces take turns. */
export const anySurface = () => usually(NAMES[turn++ % NAMES.length]);

/**
 * Puts each surface through one fault, with `play` as the agent. After `body`, the surfaces that it opened are closed,
 * and nothing may be left.
 */
export function fault(name, play, body, { data, keepWarm = 0, surfaces = NAMES } = {}) {
  test.concurrent.for(surfaces)(`${name}: %s`, { timeout: 600_000 }, async (surface, context) => {
    const lab = await openLab(inject("root"), { agents: [] });
    context.onTestFinished(() => lab.close());
    withoutSandbox(lab);
    lab.configure({ agent: "agy", keepWarm, checks: { true: "true" } });
    Object.assign(lab, installAgy(lab, play, { data }));
    const opened = [];
    const stored = (run, file = "receipt.json") => join(lab.env.ERRAND_HOME, "runs", run, file);

    await body({
      lab,
      surface,
      context,
      stored,
      open: async (options) => opened[opened.push(await SURFACES[surface](lab, options)) - 1],
      release: () => lab.write(join(lab.home, "go"), ""),
      /** The newest run, once its first words are on record. */
      begun: () =>
        soon(() => {
          const run = lab.read(join(lab.env.ERRAND_HOME, "history")).trim().split("\n").at(-1).split(" ")[0];
          expect([lab.exists("begun.txt"), lab.read(stored(run, "answer.txt")) !== ""]).toEqual([true, true]);
          return run;
        }),
      /** What the caller was told must be as expected, and must be what the store holds. */
      expectReceipt(told, expected) {
        expect(told).toMatchObject(expected);
        const { outcome, answer, changes, error } = JSON.parse(readFileSync(stored(told.run), "utf8"));
        expect([told.outcome, told.answer, told.changes, told.error?.code]).toEqual([
          outcome,
          answer,
          changes,
          error?.code,
        ]);
      },
    });

    for (const via of opened) await via.close();
    await soon(() => expect(leftovers(lab)).toEqual([]));
  });
}
