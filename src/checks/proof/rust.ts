// Comments, raw strings, strings and characters, in which a brace is only text. Then what gives a file its shape.
const TOKEN =
  /\/\/.*|\/\*[\s\S]*?\*\/|\bb?r(#*)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.[^']*|[^'\\])'|#\[|[{}()[\];]/gu;
const FOR_TESTS = /^(?:#\[[^\n]*\]\s*)*?#\[\s*(?:cfg\(\s*(?:all\(\s*)?test\b|(?:\w+::)?(?:rs)?test\b)/;

/** A Rust file without its top-level items that exist only for tests, and those items. */
export function splitRust(source: string): [code: string, tests: string] {
  const [code, tests]: [string[], string[]] = [[], []];
  let [depth, kept] = [0, 0];
  /** Where the attributes of the present item start, if it has any. */
  let start: number | undefined;
  for (const { 0: token, index } of source.matchAll(TOKEN)) {
    if (token === "#[" && depth === 0) start ??= index;
    if (/^(#\[|[{([])$/.test(token)) depth++;
    else if (/^[})\]]$/.test(token)) depth--;
    const endsItem = depth === 0 && (token === ";" || (token === "}" && source[index + 1] !== ";"));
    if (!endsItem) continue;
    if (start !== undefined && FOR_TESTS.test(source.slice(start, index))) {
      code.push(source.slice(kept, start));
      tests.push(source.slice(start, index + 1));
      kept = index + 1;
    }
    start = undefined;
  }
  return [code.join("") + source.slice(kept), tests.join("\n")];
}
