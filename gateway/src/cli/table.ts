/** These columns of some records, aligned. A single column has no heading, so that a script can take its value. */
export function tableOf(records: readonly Record<string, unknown>[], columns: readonly string[]): string {
  const rows = records.map((record) => columns.map((column) => String(record[column] ?? "").replace(/\p{Cc}/gu, "")));
  const table = columns.length > 1 ? [columns, ...rows] : rows;
  const widths = columns.map((_, index) => Math.max(...table.map((row) => row[index]?.length ?? 0)));
  const line = (row: readonly string[]): string => row.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join("  ");
  return table.map((row) => line(row).trimEnd()).join("\n");
}
