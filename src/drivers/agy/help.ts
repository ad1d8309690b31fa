/** The flags that a help text lists, each with its description. */
export function flagsOf(help: string): Map<string, string> {
  return new Map(
    [...help.matchAll(/^[ \t]+(?:-\w, )?(--[a-z][a-z-]*)(.*)$/gm)].map(([, flag = "", about = ""]) => [
      flag,
      about.trim(),
    ]),
  );
}

/** The values that a flag's description lists in brackets, as in `(low|medium|high)`. */
export function valuesOf(about: string): string[] {
  return /\(([a-z-]+(?:(?:\||, )[a-z-]+)+)\)/.exec(about)?.[1]?.split(/\||, /) ?? [];
}
