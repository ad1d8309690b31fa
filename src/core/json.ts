// Agents change their output between releases, so it is read through these: a field
// of the wrong type reads as missing, and never throws.

export type Fields = Readonly<Record<string, unknown>>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fields(value: unknown): Fields {
  return isFields(value) ? value : {};
}

export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function records(value: unknown): Fields[] {
  return list(value).filter(isFields);
}

/** A string that is not empty. */
export function text(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function texts(value: unknown): string[] {
  return list(value).flatMap((item) => text(item) ?? []);
}

export function number(value: unknown): number | undefined {
  return typeof value === "number" && Number.isFinite(value) ? value : undefined;
}

/** The sum of the numbers among `values`, or undefined if there are none. */
export function sum(...values: unknown[]): number | undefined {
  const known = values.flatMap((value) => number(value) ?? []);
  return known.length > 0 ? known.reduce((total, value) => total + value) : undefined;
}

/** The value of some JSON, or undefined if it is not JSON. */
export function parseJson(source: string): unknown {
  try {
    return JSON.parse(source);
  } catch {
    return undefined;
  }
}

/** The type that each of some fields must have. */
export type Shape = { readonly [name: string]: "string" | "array" | Shape };

export function hasShape(value: unknown, shape: Shape): boolean {
  return Object.entries(shape).every(([name, type]) => {
    const field = fields(value)[name];
    if (type === "string") return typeof field === "string";
    return type === "array" ? Array.isArray(field) : isFields(field) && hasShape(field, type);
  });
}
