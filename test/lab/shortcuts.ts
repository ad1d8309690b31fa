// Work that every fresh lab would repeat, and that few tests are about. `openLab` takes none of these shortcuts,
// since the benchmarks and the install scripts must meet what a user does.
import { existsSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { digest } from "../../src/system/ids.ts";

/** These take over half a second to print their versions. */
const SLOW_TO_PROBE = { opencode: "opencode-ai", pi: "@earendil-works/pi-coding-agent" };

export function takeShortcuts(lab) {
  const has = (agent) => existsSync(join(lab.bin, agent));
  for (const [agent, name] of Object.entries(SLOW_TO_PROBE))
    if (has(agent)) skipProbe(lab, agent, { version: manifest.devDependencies[name] });
  if (!has("opencode")) return;
  // Half of each start goes on its catalogue of every provider's models, and the lab's model is not in that.
  lab.write(join(lab.home, ".cache/opencode/models.json"), {});
  // It ends too soon to repay Bun's optimizing compiler and parallel collector.
  Object.assign(lab.env, { BUN_JSC_useDFGJIT: "0", BUN_JSC_numberOfGCMarkers: "1" });
}

/** Records an agent's version and help as errand does once it has asked for them. */
export function skipProbe(lab, agent, { version, help = "" }) {
  if (!lab.env.ERRAND_HOME) return;
  const path = join(lab.bin, agent);
  const { mtimeMs, ctimeMs, size } = statSync(path);
  const stamp = `${realpathSync(path)} ${mtimeMs} ${ctimeMs} ${size}`;
  const record = { version: 1, stamp, at: Date.now(), value: { path, stamp, version, help } };
  lab.write(join(lab.env.ERRAND_HOME, "probes", `${digest(`${agent} ${path}`)}.json`), record);
}
