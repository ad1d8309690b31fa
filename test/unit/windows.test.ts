import { expect, test } from "vitest";
import { isAllowed } from "../../src/core/judge.ts";
import { withUsualNames } from "../../src/system/host.ts";
import { batchArguments } from "../../src/system/platform/windows-command.ts";
import { readShim } from "../../src/system/platform/windows-shim.ts";
import { retryWhileHeld } from "../../src/system/retry.ts";

const NPM_HEAD = "@ECHO off\nGOTO start\n:find_dp0\nSET dp0=%~dp0\nEXIT /b\n:start\nSETLOCAL\nCALL :find_dp0\n";
const NPM = String.raw`${NPM_HEAD}
IF EXIST "%dp0%\node.exe" (
  SET "_prog=%dp0%\node.exe"
) ELSE (
  SET "_prog=node"
  SET PATHEXT=%PATHEXT:;.JS;=;%
)

endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%" --no-warnings "%dp0%\node_modules\@a\b\cli.js" %*
`;
const PNPM = String.raw`@SETLOCAL
@IF NOT DEFINED NODE_PATH (
  @SET "NODE_PATH=C:\store"
) ELSE (
  @SET "NODE_PATH=C:\store;%NODE_PATH%"
)
@IF EXIST "%~dp0\node.exe" (
  "%~dp0\node.exe"  "%~dp0\..\b\cli.js" %*
) ELSE (
  @SET PATHEXT=%PATHEXT:;.JS;=;%
  node  "%~dp0\..\b\cli.js" %*
)
`;
const read = (source) => readShim(source.replaceAll("\n", "\r\n"), "C:\\a & b\\bin");

test("npm's shim of a script gives its interpreter, flags and target", () => {
  expect(read(NPM)).toEqual({
    interpreter: "node",
    flags: ["--no-warnings"],
    target: "C:\\a & b\\bin\\node_modules\\@a\\b\\cli.js",
  });
});

test("npm's shim of a program gives that program", () => {
  expect(read(`${NPM_HEAD}"%dp0%\\b\\claude.exe"   %*\n`)).toEqual({
    flags: [],
    target: "C:\\a & b\\bin\\b\\claude.exe",
  });
});

test("pnpm's shim keeps its NODE_PATH", () => {
  expect(read(PNPM)).toEqual({ interpreter: "node", flags: [], target: "C:\\a & b\\b\\cli.js", nodePath: "C:\\store" });
});

test.for([
  ["sets a variable", `SET KEY=1\n${NPM}`],
  ["adds an argument", 'node "%~dp0\\cli.js" --yolo %*'],
  ["starts two targets", 'node "%~dp0\\a.js" %*\nnode "%~dp0\\b.js" %*'],
  ["starts another batch file", '"%~dp0\\other.cmd" %*'],
  ["calls one", 'call "%~dp0\\other.cmd" %*'],
  ["is empty", ""],
])("a batch file that %s is no shim", ([, source]) => {
  expect(read(source)).toBeUndefined();
});

test("a batch file's plain arguments are quoted where they need it", () => {
  expect(batchArguments("C:\\x (86)\\a.cmd", ["--dir", "C:\\my work\\", "", "a=b"]).at(-1)).toBe(
    String.raw`""C:\x (86)\a.cmd" --dir "C:\my work\\" "" "a=b""`,
  );
});

test.for([...'"%!^&|<>\n\r'])("a batch file is refused an argument with %j", (character) => {
  expect(() => batchArguments("C:\\a.cmd", [`a${character}b`])).toThrow("cmd.exe would misread");
});

test("single quotes do not hide an operator from cmd.exe", () => {
  const allowed = (command) => ["linux", "win32"].map((system) => isAllowed(command, ["npm test"], system));
  expect(allowed("npm test '& calc &'")).toEqual([true, false]);
  expect(allowed("npm test 'a b' 2>&1")).toEqual([true, true]);
});

test("the variables that errand reads get their usual names, and the later of two stands", () => {
  expect(withUsualNames({ Path: "old", PATH: "new", LocalAppData: "a", my_own: "b" })).toEqual({
    PATH: "new",
    LOCALAPPDATA: "a",
    my_own: "b",
  });
});

function failingWith(...codes) {
  return () => {
    const code = codes.shift();
    if (code) throw Object.assign(new Error(code), { code });
    return "done";
  };
}

test("a file that is held is tried again until it is free", () => {
  const pauses = [];
  expect(retryWhileHeld(failingWith("EPERM", "EBUSY", "EACCES"), (ms) => pauses.push(ms))).toBe("done");
  expect(pauses).toHaveLength(3);
});

test("a file that stays held fails with its own error", () => {
  expect(() => retryWhileHeld(failingWith(...Array(100).fill("EBUSY")), () => {})).toThrow("EBUSY");
});

test("another error is not tried again", () => {
  expect(() => retryWhileHeld(failingWith("EEXIST"), () => {})).toThrow("EEXIST");
});
