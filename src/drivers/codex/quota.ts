import { type Fields, fields, number } from "../../core/json.ts";
import { type QuotaWindow, quotaWindow } from "../../core/quota.ts";

/** Reads the `rateLimits` of an update. With an API key, it has no windows. */
export function windowsOf(limits: Fields): QuotaWindow[] {
  return ["primary", "secondary"].flatMap((rank) => {
    const { usedPercent, windowDurationMins, resetsAt } = fields(limits[rank]);
    const [used, minutes, reset = 0] = [usedPercent, windowDurationMins, resetsAt].map(number);
    const name = !minutes ? rank : minutes % 1440 === 0 ? `${minutes / 1440}d` : `${+(minutes / 60).toFixed(1)}h`;
    return quotaWindow(name, used === undefined ? undefined : 1 - used / 100, reset * 1000);
  });
}
