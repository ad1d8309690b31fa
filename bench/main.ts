// `npm run bench` runs every part; `npm run bench -- workspace` runs one.
const PARTS = ["runs", "workspace", "ready", "proof", "apply", "batch", "mcp", "follow-ups", "gateway", "coding"];

for (const part of PARTS.filter((name) => name === (process.argv[2] ?? name))) {
  await import(`./${part}.ts`);
  console.log();
}
