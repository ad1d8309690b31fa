// errand ships as TypeScript and is bundled on its first start. It has no install script,
// because `npm install -g git+…` cannot run one, and Node refuses TypeScript under node_modules.
const fs = require("node:fs");
const path = require("node:path");

const root = path.dirname(__dirname);
const { version } = require("../package.json");

const ENTRIES = { cli: "src/surfaces/cli/main.ts", keeper: "src/engine/keeper/main.ts", library: "src/index.ts" };

/** Loads one of the bundles, building them first if need be. */
exports.load = (name) => require(path.join(bundles(), `${name}.cjs`));

function bundles() {
  const key = `${version}-${Math.floor(sourceTime()).toString(36)}`;
  const beside = path.join(root, "dist", key);
  if (fs.existsSync(beside)) return beside;
  const cached = path.join(cacheFolder(), key);
  if (fs.existsSync(cached)) return cached;
  // A global install may belong to another user.
  return build(isWritable(root) ? beside : cached);
}

/** Changes whenever the source may have: on a reinstall or, in a checkout, on any edit. */
function sourceTime() {
  const time = (...parts) => fs.statSync(path.join(root, ...parts)).ctimeMs;
  if (!fs.existsSync(path.join(root, "tsconfig.json"))) return time("package.json");
  const sources = fs.readdirSync(path.join(root, "src"), { recursive: true });
  return Math.max(time("package.json"), ...sources.map((file) => time("src", file)));
}

function cacheFolder() {
  const { ERRAND_HOME, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  if (ERRAND_HOME) return path.resolve(ERRAND_HOME, "bundles");
  return path.join(XDG_CACHE_HOME || LOCALAPPDATA || path.join(require("node:os").homedir(), ".cache"), "errand");
}

function isWritable(folder) {
  try {
    fs.accessSync(folder, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function build(target) {
  // Built aside and renamed, so that several first starts at once cannot load half a bundle.
  const draft = `${target}.${process.pid}`;
  try {
    if (!target.startsWith(root)) fs.mkdirSync(path.dirname(target), { recursive: true, mode: 0o700 });
    require("esbuild").buildSync({
      absWorkingDir: root,
      entryPoints: ENTRIES,
      outdir: draft,
      outExtension: { ".js": ".cjs" },
      bundle: true,
      platform: "node",
      target: "node20.19",
      minifyWhitespace: true,
      minifySyntax: true,
      define: { ERRAND_VERSION: JSON.stringify(version) },
      logLevel: "error",
    });
    fs.renameSync(draft, target);
  } catch (error) {
    fs.rmSync(draft, { recursive: true, force: true });
    if (fs.existsSync(target)) return target;
    throw new Error(
      `errand could not build itself in ${path.dirname(target)}: ${error.message}\n` +
        "Run it once outside any sandbox, or set ERRAND_HOME to a folder that you can write.",
    );
  }
  return target;
}
