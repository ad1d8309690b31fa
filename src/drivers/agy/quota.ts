import { fields, number, records, text } from "../../core/json.ts";
import { type QuotaWindow, quotaWindow } from "../../core/quota.ts";
import { jsonLines } from "../common.ts";
import type { Driver } from "../driver.ts";

export const quota: Driver["quota"] = {
  args: ["-p", "/usage", "--output-format", "stream-json"],
  parse: parseUsage,
};

function parseUsage(stdout: string): QuotaWindow[] {
  const groups = jsonLines(stdout).flatMap(({ command }) => records(fields(fields(command).data).groups));
  return groups.flatMap(({ name, buckets }) =>
    records(buckets).flatMap(({ window, remaining_fraction: left, reset_time: reset }) =>
      quotaWindow(`${text(name)}, ${text(window)}`, number(left), Date.parse(text(reset) ?? "")),
    ),
  );
}
