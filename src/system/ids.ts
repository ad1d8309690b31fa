// node:crypto takes longer to load than a warm follow-up takes to run, and names need none of its strength.

/** Eight hex digits. Unique enough to name a record, and no secret. */
export function newId(): string {
  return Math.floor(Math.random() * 2 ** 32)
    .toString(16)
    .padStart(8, "0");
}

export function isId(name: string): boolean {
  return /^[0-9a-f]{8}$/.test(name);
}

/** A file name for any text: its 64-bit FNV-1a hash. */
export function digest(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16).padStart(16, "0");
}
