// Writes the declarations that src/index.ts reaches into types/; with --check, only compares them.
// They are committed because the package cannot have an install script (see lib/bundle.cjs).
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";

const root = dirname(import.meta.dirname);
const target = join(root, "types");
const wanted = declarations();

if (!process.argv.includes("--check")) {
  rmSync(target, { recursive: true, force: true });
  for (const [file, content] of wanted) {
    mkdirSync(dirname(join(target, file)), { recursive: true });
    writeFileSync(join(target, file), content);
  }
} else if (isDeepStrictEqual(committed(), wanted)) {
  console.log("types/ is up to date.");
} else {
  console.error("types/ is out of date. Run `npm run types`.");
  process.exitCode = 1;
}

function declarations(): Map<string, string> {
  const out = mkdtempSync(join(tmpdir(), "errand-types-"));
  try {
    const flags = ["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--stripInternal", "--outDir", out];
    execFileSync(join(root, "node_modules/.bin/tsc"), flags, { cwd: root, stdio: "inherit" });
    const reached = new Map([["index.d.ts", ""]]);
    for (const file of reached.keys()) {
      const content = readFileSync(join(out, file), "utf8");
      reached.set(file, content.replaceAll('.ts"', '.js"'));
      for (const [, path] of content.matchAll(/from "(\.[^"]+)\.ts"/g)) {
        const next = join(dirname(file), `${path}.d.ts`);
        if (!reached.has(next)) reached.set(next, "");
      }
    }
    return reached;
  } finally {
    rmSync(out, { recursive: true });
  }
}

function committed(): Map<string, string> {
  const files = readdirSync(target, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".d.ts"));
  return new Map(files.map((file) => [file, readFileSync(join(target, file), "utf8")]));
}
