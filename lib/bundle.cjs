// errand ships as TypeScript and is bundled on its first start. It has no install script,
// because `npm install -g git+…` cannot run one, and Node refuses TypeScript under node_modules.
const fs = require("node:fs");
const path = require("node:path");
const { Script } = require("node:vm");

const root = path.dirname(__dirname);
const { version } = require("../package.json");

const ENTRIES = {
  cli: "./src/surfaces/cli/main.ts",
  mcp: "./src/surfaces/mcp/main.ts",
  pi: "./src/surfaces/pi/main.ts",
  keeper: "./src/run/keeper/main.ts",
  transfer: "./src/workspace/apply/main.ts",
  service: "./src/features/media/service/main.ts",
  summariser: "./src/features/context/summariser.ts",
  library: "./src/index.ts",
  validators: "./src/run/validators.ts",
  shell: "./src/shell/main.ts",
  janitor: "./src/checks/proof/janitor.ts",
  supervisor: "./src/api/supervisor.ts",
  coding: "./src/api/coding/inside.ts",
  board: "./src/surfaces/board/main.ts",
  markdown: "mdast-util-from-markdown",
  toml: "smol-toml",
  xml: "@rgrove/parse-xml",
  glob: "picomatch",
  // Its main file is UMD, whose requires esbuild cannot follow.
  "jsonc-parser": "jsonc-parser/lib/esm/main.js",
};

const loaded = new Map();

/** Loads one of the bundles, building them first if need be. */
function load(name, folder = bundles()) {
  if (!loaded.has(name)) {
    const module = { exports: {} };
    const starter = [path.join(__dirname, "keeper.cjs"), folder];
    const installation = {
      version,
      build: path.basename(folder),
      root,
      folder,
      starter,
      load: (other) => load(other, folder),
      import: (id) => import(id),
    };
    compile(path.join(folder, `${name}.cjs`)).runInThisContext()(module, module.exports, require, installation);
    loaded.set(name, module.exports);
  }
  return loaded.get(name);
}

exports.load = load;

/** Compiles from V8's cache where there is one for this Node. `module.enableCompileCache` would, but Node 20 lacks it. */
function compile(filename) {
  const cache = cacheOf(filename);
  return new Script(wrapped(filename), {
    filename,
    cachedData: fs.existsSync(cache) ? fs.readFileSync(cache) : undefined,
  });
}

function wrapped(filename) {
  return `(function (module, exports, require, installation) {${fs.readFileSync(filename, "utf8")}\n})`;
}

function cacheOf(filename) {
  return `${filename}.${process.version}.cache`;
}

/** Compiles every function now, so that none has to be compiled in a run. */
function writeCache(filename) {
  const { setFlagsFromString } = require("node:v8");
  setFlagsFromString("--no-lazy");
  const script = new Script(wrapped(filename), { filename });
  setFlagsFromString("--lazy");
  fs.writeFileSync(cacheOf(filename), script.createCachedData());
}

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
  const installed = fs.statSync(path.join(root, "package.json")).ctimeMs;
  if (!fs.existsSync(path.join(root, "tsconfig.json"))) return installed;
  return Math.max(installed, newestTime(path.join(root, "src")));
}

/** Not a recursive `readdir`, which takes three times as long, at every start in a checkout. */
function newestTime(entry) {
  const stats = fs.statSync(entry);
  const names = stats.isDirectory() ? fs.readdirSync(entry) : [];
  return Math.max(stats.ctimeMs, ...names.map((name) => newestTime(`${entry}/${name}`)));
}

function cacheFolder() {
  const { ERRAND_HOME, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  if (ERRAND_HOME) return path.resolve(ERRAND_HOME, "bundles");
  return path.join(XDG_CACHE_HOME || LOCALAPPDATA || path.join(require("node:os").homedir(), ".cache"), "errand");
}

function isWritable(folder) {
  try {
    fs.accessSync(folder, fs.constants.W_OK);
    // There, `access` does not look at permissions.
    if (process.platform === "win32") fs.rmdirSync(fs.mkdtempSync(path.join(folder, "trial-")));
    return true;
  } catch {
    return false;
  }
}

function build(target) {
  // Built aside and renamed, so that several first starts at once cannot load half a bundle.
  const draft = `${target}.${process.pid}`;
  try {
    fs.mkdirSync(draft, { recursive: true, mode: target.startsWith(root) ? 0o755 : 0o700 });
    require("esbuild").buildSync({
      absWorkingDir: root,
      entryPoints: ENTRIES,
      outdir: draft,
      outExtension: { ".js": ".cjs" },
      bundle: true,
      platform: "node",
      // Large, and needed by few runs. A script that V8 compiles from a string cannot import(), so they are required.
      external: ["@google/genai", "file-type", "undici"],
      supported: { "dynamic-import": false },
      target: "node20.19",
      minifyWhitespace: true,
      minifySyntax: true,
      logLevel: "silent",
    });
    for (const file of fs.readdirSync(draft)) writeCache(path.join(draft, file));
    publish(draft, target);
  } catch (error) {
    fs.rmSync(draft, { recursive: true, force: true });
    if (fs.existsSync(target)) return target;
    if (error.code === "MODULE_NOT_FOUND") {
      // pi installs nothing for a folder.
      throw new Error(`errand's dependencies are not installed. Run \`npm install --omit=dev\` in ${root}.`);
    }
    // esbuild's own errors have no code.
    if (/ENOSPC|EDQUOT|no space left|quota exceeded/i.test(error.message)) {
      throw Object.assign(new Error(`The disk is full, so errand cannot build itself in ${target}.`), {
        code: "disk_full",
        remedy: "Free some space, or set ERRAND_HOME to a folder on another disk.",
      });
    }
    if (!["EACCES", "EPERM", "EROFS"].includes(error.code)) throw error;
    throw Object.assign(new Error(`A sandbox or a file permission stops errand from building itself in ${target}.`), {
      remedy: "Run it once outside the sandbox, or set ERRAND_HOME to a folder that you can write.",
    });
  }
  dropStale(path.dirname(target));
  return target;
}

/** On Windows a folder cannot be renamed while a virus scanner reads the new files in it. */
function publish(draft, target, triesLeft = process.platform === "win32" ? 50 : 0) {
  try {
    fs.renameSync(draft, target);
  } catch (error) {
    if (triesLeft === 0 || fs.existsSync(target)) throw error;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
    publish(draft, target, triesLeft - 1);
  }
}

/** Not those of the last week, which a keeper may still need. One that is wanted after all is built again. */
function dropStale(folder) {
  for (const bundle of fs.readdirSync(folder).map((name) => path.join(folder, name))) {
    const builtAt = fs.statSync(bundle, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - builtAt > 7 * 86_400_000) fs.rmSync(bundle, { recursive: true, force: true });
  }
}
