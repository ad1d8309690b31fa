/** What makes a spreadsheet take a cell for a formula, in the full-width forms too. */
const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r\n]/;

/** These columns of some records, as RFC 4180 has it. Text is always quoted, and gets a leading ' if it could be a formula. */
export function csvOf(records: readonly object[], columns: readonly string[]): string {
  const rows = records.map((record) => columns.map((column) => cellOf(Reflect.get(record, column))));
  return [columns, ...rows].map((row) => `${row.join(",")}\r\n`).join("");
}

function cellOf(value: unknown): string {
  if (typeof value !== "string") return String(value ?? "");
  return `"${FORMULA.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}
