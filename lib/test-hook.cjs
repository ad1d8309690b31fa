// Preloaded into every Node process of a test command, so that the command itself stays as the user wrote it.
// It has the runner write its results into the folder that ERRAND_RESULTS names, and does nothing in any other program.
const fs = require("node:fs");
const path = require("node:path");

const folder = process.env.ERRAND_RESULTS;
const program = (process.argv[1] ?? "").replaceAll("\\", "/");
const own = (kind) => path.join(folder, `${Date.now()}-${process.pid}.${kind}`);
let lines;

if (folder && require("node:worker_threads").isMainThread) {
  if (/\/vitest(\.mjs|\/dist\/cli\.js)?$/.test(program)) vitest();
  else if (/\/(jest|bin\/jest\.js)$/.test(program)) addArguments("--json", `--outputFile=${claim("jest")}`);
  else if (/\/(_?mocha|mocha\/(bin|lib\/cli)\/[\w.]+)$/.test(program)) mocha();
  else nodeTest();
}

/** From here on, a runner that a test starts is the test's own business. */
function claim(kind) {
  delete process.env.ERRAND_RESULTS;
  const file = own(kind);
  fs.writeFileSync(file, "");
  return file;
}

/** At once, since the code under test may end the process. */
function note(file, name, status) {
  lines ??= claim("lines");
  fs.appendFileSync(lines, `${JSON.stringify({ file, name, status })}\n`);
}

function addArguments(...added) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...added);
}

function vitest() {
  const usual = process.argv.some((word) => word.startsWith("--reporter")) ? [] : ["--reporter=default"];
  addArguments(...usual, "--reporter=json", `--outputFile.json=${claim("jest")}`);
}

/** Has `listener` hear the events of every instance of a class. A reporter would displace the user's own. */
function overhear(Emitter, listener) {
  const { emit } = Emitter.prototype;
  Emitter.prototype.emit = function (type, ...values) {
    if (typeof type === "string") listener(type, values[0], this);
    return emit.call(this, type, ...values);
  };
}

function mocha() {
  const noteTest = (test, status) => note(test.file ?? "", test.titlePath().join(" > "), status);
  const statuses = { pass: "passed", fail: "failed", pending: "skipped" };
  overhear(require("node:events"), (type, test, runner) => {
    if (typeof runner.runSuite !== "function") return;
    if (type === "start") {
      lines ??= claim("lines");
      runner.suite.eachTest(
        (each) => runner._grep.test(each.fullTitle()) !== Boolean(runner._invert) && noteTest(each, "planned"),
      );
    } else if (Object.hasOwn(statuses, type)) {
      if (test.type === "test") noteTest(test, statuses[type]);
      else note(test.file ?? "", "", "failed");
    }
  });
}

function nodeTest() {
  const isChild = Boolean(process.env.NODE_TEST_CONTEXT);
  // That process only repeats what its children report. It may find no file, and so have none.
  if (process.execArgv.includes("--test") && !/test-isolation[= ]none/.test(process.execArgv.join(" "))) {
    fs.writeFileSync(own("lines"), "");
    return;
  }
  if (isChild) lines = claim("lines");
  const names = [];
  const seen = { tests: false, failure: false, end: false };
  overhear(require("node:stream").Readable, (type, event) => {
    if (!type.startsWith("test:") || typeof event?.nesting !== "number" || event.name === undefined) return;
    const file = isChild ? program : (event.file ?? program);
    if (type === "test:enqueue" && event.nesting === 0) note(file, event.name, "planned");
    if (type === "test:start") names.splice(event.nesting, Number.POSITIVE_INFINITY, event.name);
    if (type !== "test:pass" && type !== "test:fail") return;
    const status =
      event.skip !== undefined || event.todo !== undefined ? "skipped" : type === "test:pass" ? "passed" : "failed";
    note(
      file,
      [...names.slice(0, event.nesting), event.name].join(" > "),
      event.details?.type === "suite" ? "over" : status,
    );
    seen.tests = true;
    seen.failure ||= status === "failed";
  });
  if (!isChild) return;
  process.on("beforeExit", () => Object.assign(seen, { end: true }));
  // To `node --test`, a file without tests is one test, which passes even if the code that it loads exits early.
  process.on("exit", (code) => {
    if (code !== 0 && !seen.failure) note(program, "", "failed");
    else if (!seen.tests) note(program, "", seen.end ? "passed" : "planned");
  });
}
