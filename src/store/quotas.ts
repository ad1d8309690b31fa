import type { QuotaWindow } from "../core/quota.ts";
import { replace } from "../system/files.ts";
import { layout } from "./layout.ts";
import { readIfWhole } from "./records.ts";

/** What an agent last said is left of its quota. */
export interface Quota extends QuotaWindow {
  agent: string;
  reportedAt: string;
}

/** An agent may report only the window that has changed, so the others stay. */
export function noteQuota(agent: string, windows: readonly QuotaWindow[]): void {
  if (windows.length === 0) return;
  const reportedAt = new Date().toISOString();
  const others = knownQuota(agent).filter((known) => !windows.some(({ name }) => name === known.name));
  const quota = [...others, ...windows.map((window) => ({ agent, ...window, reportedAt }))];
  replace(layout.quota(agent), JSON.stringify({ version: 1, quota }));
}

/** Without the windows that have been reset since, of which nothing is known. */
export function knownQuota(agent: string): Quota[] {
  const { quota = [] } = readIfWhole<{ quota: Quota[] }>(layout.quota(agent), { quota: "array" }) ?? {};
  return quota.filter(({ resetsAt }) => !resetsAt || Date.parse(resetsAt) > Date.now());
}
