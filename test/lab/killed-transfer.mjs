// Does one transfer straight from the source, and kills itself before its Nth write to the user's tree or a record.
import fs from "node:fs";
import { enableCompileCache, flushCompileCache, syncBuiltinESMExports } from "node:module";

const order = JSON.parse(process.argv[2]);
let left = Number(process.argv[3]);
for (const name of ["renameSync", "linkSync", "unlinkSync", "rmdirSync", "copyFileSync", "symlinkSync", "rmSync"]) {
  const real = fs[name];
  fs[name] = (...args) => {
    const counts = args.some((path) => String(path).startsWith(order.root) || /(journal|ledger)\.json$/.test(path));
    if (counts && left-- === 0) process.kill(process.pid, "SIGKILL");
    return real(...args);
  };
}
syncBuiltinESMExports();
// Stripping the source's types would be most of each step's work. A killed process saves no cache, hence the flush.
enableCompileCache();
const { transfer } = await import("../../src/workspace/apply/transfer.ts");
flushCompileCache();
await transfer(order);
