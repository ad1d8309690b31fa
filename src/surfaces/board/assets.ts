import { importPackage, packageFolder } from "../../system/install.ts";

/** The page's files, by their paths. */
export type Assets = Map<string, { type: string; content: string }>;

/** Bundles the page's script and style now, so that no other command pays for their libraries. */
export async function buildPage(token: string): Promise<Assets> {
  const { build, stop } = await importPackage<typeof import("esbuild")>("esbuild");
  const { outputFiles } = await build({
    absWorkingDir: packageFolder(),
    entryPoints: ["main.ts", "style.css"].map((name) => `./src/surfaces/board/page/${name}`),
    outdir: "page",
    bundle: true,
    write: false,
    format: "esm",
    minify: true,
    tsconfigRaw: {},
    logLevel: "silent",
  }).finally(stop);
  const built = (ending: string): string => outputFiles.find(({ path }) => path.endsWith(ending))?.text ?? "";
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>errand</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/style.css?token=${token}">
<script type="module" src="/main.js?token=${token}"></script>
<body></body>
</html>`;
  return new Map([
    ["/", { type: "text/html", content: html }],
    ["/main.js", { type: "text/javascript", content: built(".js") }],
    ["/style.css", { type: "text/css", content: built(".css") }],
  ]);
}
