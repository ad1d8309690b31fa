// Runs the commands that the README and the docs show, as they are written there. The tutorial has its own test.
import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newDesk } from "../chat/desk.ts";
import { installAgy } from "../lab/agy.ts";
import { freePort, gatewayIn, PASSWORD, PROVIDER_KEY, startPostgres } from "../lab/gateway.ts";
import { candidate, inline, paint, png, startGemini, tone, wav } from "../lab/media.ts";
import { eventually, needs, needsGateway, needsPostgres, newLab } from "../lab/testing.ts";
import { isDevelopment, isInstall } from "./elsewhere.ts";
import { blocksOf, commandsOf, PAGES } from "./pages.ts";
import { openShell } from "./shell.ts";
import { TUTORIAL } from "./tutorial.ts";

const [GATEWAY, DEPLOYING] = ["docs/guides/gateway.md", "docs/guides/deploying.md"];

const runnableIn = (page) => commandsOf(page).filter((command) => !isInstall(command) && !isDevelopment(command));

const programsOf = (page) => blocksOf(page).filter(({ language }) => language === "js");

const isInteractive = (line) => /^errand (chat|session resume)/.test(line);

/** A project with a check, in which every agent is installed, writes a file when it may, and approves any review. */
async function project(context) {
  const desk = await newDesk(context);
  const { lab } = desk;
  // A different image each time, since a copy of its input is none.
  const painter = `(agy) => (${paint})({ ...agy, data: { image: btoa(atob(agy.data.image) + Math.random()) } })`;
  installAgy(lab, painter, { data: { image: png(9).toString("base64") } });
  await startGemini(lab, ({ body }) =>
    candidate(body.generationConfig?.responseModalities ? inline(wav(tone(1)), "audio/wav") : "words"),
  );
  lab.write("task.md", "A task.");
  lab.write("Makefile", "test:\n\ttrue\n");
  lab.write("cart.test.mjs", "");
  chmodSync(lab.write(join(lab.bin, "npm"), '#!/bin/sh\ntest "$1" = test\n'), 0o755);
  lab.sh("mkdir -p ~/projects ~/.agents/skills");
  const verdict = JSON.stringify({ verdict: "approve", summary: "Fine.", findings: [] });
  let count = 0;
  lab.model.scriptFor = (message) => {
    if (message.includes("request_changes")) return `[[say ${verdict}]]`;
    if (message.includes("Fix the failing test")) return `[[write fix${count++}.txt fixed]] [[say Fixed.]]`;
    if (message.includes("Port the parser")) return "[[shell sleep 3]] [[say Ported.]]";
    // For `doctor --live`. With nothing to say, the model answers with its last tool's result.
    if (message.includes("word.txt")) return '[[write copy.txt word]] [[tool Read {"file_path":"word.txt"}]]';
    return message;
  };
  return desk;
}

const PLAIN = PAGES.filter((page) => runnableIn(page).length > 0 && ![TUTORIAL, GATEWAY, DEPLOYING].includes(page));

test.for(PLAIN)("the commands in %s work", { timeout: 300_000 }, async (page, context) => {
  const desk = await project(context);
  const { lab } = desk;
  if (page !== "README.md") lab.configure({ agent: "codex" });
  const shell = openShell(lab);
  for (const line of runnableIn(page)) {
    if (isInteractive(line)) {
      desk.start(line);
      await desk.shows(/for shortcuts|shift\+tab|❯/);
      expect((await desk.leave("/exit")).outcome, line).toBe("completed");
      continue;
    }
    const { code, stdout, stderr } = await shell(line);
    expect(code, `${line}\n${stdout}${stderr}`).toBe(0);
  }
});

test.for(PAGES.filter((page) => programsOf(page).length > 0))("the program in %s works", async (page) => {
  const lab = await newLab({ agents: ["claude", "pi"] });
  lab.sh("mkdir node_modules");
  symlinkSync(lab.root, lab.path("node_modules/errand"));
  for (const { text: source } of programsOf(page)) {
    const { code, stdout, stderr } = await lab.spawn("node", [
      lab.write("main.mjs", source.replace("https://api.anthropic.com", `${lab.model.url}/claude`)),
    ]).done;
    expect(code, stderr).toBe(0);
    if (source.includes("console.log")) expect(stdout).toMatch(/^ok/);
  }
  expect(new Set((await lab.json(["runs"])).map(({ outcome }) => outcome))).toEqual(new Set(["completed"]));
});

test.for([GATEWAY, DEPLOYING])(
  "with the servers of %s, the operator's and the user's commands work",
  async (page, context) => {
    needsGateway(context);
    needsPostgres(context);
    needs(context, "caddy");
    const lab = await newLab({ agents: ["claude"] });
    const [port, tls] = [await freePort(), await freePort()];
    const isBehindTls = page === DEPLOYING;
    const base = isBehindTls ? `https://localhost:${tls}` : `http://127.0.0.1:${port}`;
    const gateway = gatewayIn(lab);
    lab.write("legal.md", "Be careful.");
    // Only addresses are changed, and a provider's is added.
    const local = (line) =>
      line
        .replace("https://gateway.example.com", base)
        .replace("gateway.example.com", `localhost:${tls}`)
        .replace("8787", port)
        .replace(/^errand-gateway serve.*/, `$& --port ${port}`)
        .replace(/^errand-gateway agent add.*/, `$& --base-url ${lab.model.url}/claude`);
    const site = blocksOf(DEPLOYING).find(({ language }) => language === "caddyfile").text;
    lab.write(
      "Caddyfile",
      `{\nadmin off\nauto_https disable_redirects\nskip_install_trust\ndefault_bind 127.0.0.1\n}\n${local(site)}`,
    );
    const keep = async (line) => {
      const process = lab.spawn("sh", ["-c", `exec ${local(line)}`]);
      await eventually(() => process.output.stdout + process.output.stderr).toMatch(/"ready"|certificate obtained/);
      return process;
    };
    const isServer = (line) => /^(errand-gateway (serve|worker)|caddy)/.test(line);

    const servers = [];
    for (const line of runnableIn(page)) {
      if (line.startsWith("export ERRAND_GATEWAY_DATABASE")) {
        await (servers[0].child.kill() && servers[0].done);
        Object.assign(lab.env, await startPostgres(lab));
      } else if (isServer(line)) {
        servers.push(await keep(line));
      } else if (isBehindTls) {
        // startPostgres gives this one its value too. Any other line would go untried.
        expect(line).toBe("export ERRAND_GATEWAY_SECRET=...");
      }
    }
    if (isBehindTls) lab.env.NODE_EXTRA_CA_CERTS = join(lab.home, ".local/share/caddy/pki/authorities/local/root.crt");
    const lines = runnableIn(GATEWAY).filter((line) => !isServer(line));
    for (const line of lines.toSorted((a, b) => b.startsWith("errand-gateway") - a.startsWith("errand-gateway"))) {
      // The browser's half of a login is in test/gateway/browser.test.ts.
      const isLogin = line.startsWith("errand login");
      const input = isLogin
        ? (await gateway.operate(["token", "create", "you@example.com"])).token
        : line.includes("user add")
          ? PASSWORD
          : PROVIDER_KEY;
      const { code, stdout, stderr } = await lab.spawn("sh", ["-ec", local(line) + (isLogin ? " --token -" : "")], {
        input,
      }).done;
      expect(code, `${line}\n${stdout}${stderr}`).toBe(0);
    }
    expect(await lab.json(["show", "last"])).toMatchObject({ answer: "ok", gateway: { base } });
  },
);
