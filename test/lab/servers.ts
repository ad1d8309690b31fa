import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A server on loopback for one test, whose `asked` lists the path of each request. */
export async function startServer(answer) {
  const asked = [];
  const server = createServer((request, reply) => asked.push(request.url) && answer(request, reply));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return { asked, port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` };
}

/** An npm registry with one package, `half`, which exports a function and has a program of the same name. */
export async function startRegistry(lab) {
  const manifest = { name: "half", version: "1.0.0", bin: { half: "cli.js" } };
  const source = join(lab.dir, "registry");
  lab.write(join(source, "package/package.json"), manifest);
  lab.write(join(source, "package/index.js"), "module.exports = (number) => number / 2;\n");
  lab.write(
    join(source, "package/cli.js"),
    "#!/usr/bin/env node\nrequire(require('path').resolve(process.argv[2]));\n",
  );
  lab.sh("tar czf half.tgz package", { cwd: source });
  const registry = await startServer(({ url }, reply) => {
    if (url.endsWith(".tgz")) return reply.end(readFileSync(join(source, "half.tgz")));
    if (url !== "/half") return reply.writeHead(404).end("{}");
    const versions = { "1.0.0": { ...manifest, dist: { tarball: `${registry.url}/half/-/half-1.0.0.tgz` } } };
    reply.setHeader("content-type", "application/json");
    reply.end(JSON.stringify({ name: "half", "dist-tags": { latest: "1.0.0" }, versions }));
  });
  return registry;
}
