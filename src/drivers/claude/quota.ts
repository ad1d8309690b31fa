import { type Fields, fields, number, text } from "../../core/json.ts";
import { type QuotaWindow, quotaWindow } from "../../core/quota.ts";

/** Reads a `rate_limit_event`, whose own fields are those of the limit that is nearest. */
export function windowsOf(limits: Fields): QuotaWindow[] {
  const nearest = text(limits.rateLimitType) ?? "subscription";
  const all = {
    [nearest]: limits,
    ...fields(limits.unifiedWindows),
    ...(limits.status === "rejected" && { [nearest]: { ...limits, utilization: 1 } }),
  };
  return Object.entries(all).flatMap(([name, window]) => {
    const [used, resetsAt = 0] = [fields(window).utilization, fields(window).resetsAt].map(number);
    const short = name.replace("five_hour", "5h").replace("seven_day", "7d").replaceAll("_", " ");
    return quotaWindow(short, used === undefined ? undefined : 1 - used, resetsAt * 1000);
  });
}
