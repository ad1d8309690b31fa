import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { obey } from "../lab/agy.ts";
import { agyLab, expectNothingLeft, needsConfinement } from "../lab/testing.ts";

async function open(context) {
  needsConfinement(context);
  const lab = await agyLab(obey, { sandbox: true });
  lab.configure({ agent: "agy", posture: "confined", geminiApiKey: "CANARY-of-errand" });
  return lab;
}

test("the usual secrets are in no file or variable of the agent or its checks, and other settings stay", async (context) => {
  const lab = await open(context);
  const plain = [
    ...".ssh/id_rsa .aws/credentials .config/gcloud/credentials.db .kube/config .docker/config.json .netrc".split(" "),
    ...".git-credentials .config/gh/hosts.yml .pypirc .cargo/credentials.toml .mozilla/firefox/a/logins.json".split(
      " ",
    ),
    ...".config/google-chrome/Default/Cookies .codex/auth.json .local/share/opencode/auth.json keys/cloud.json".split(
      " ",
    ),
  ];
  for (const file of plain) lab.write(join(lab.home, file), "CANARY");
  lab.write(join(lab.home, ".npmrc"), "registry=https://npm.corp.test/\n//npm.corp.test/:_authToken=CANARY\n");
  lab.write(join(lab.home, ".config/pip/pip.conf"), "[global]\nindex-url = https://me:CANARY@pip.corp.test/simple\n");
  lab.write(join(lab.home, ".bashrc"), 'export OPENAI_API_KEY="CANARY"\n');
  lab.sh(
    "git remote add origin https://me:CANARY@git.corp.test/a; git config http.extraheader 'Authorization: CANARY'",
  );
  lab.sh("echo .env > .gitignore; echo CANARY > .env; mv ~/.aws ~/dotfiles; ln -s dotfiles ~/.aws");
  const env = {
    GITHUB_TOKEN: "CANARY",
    db_password: "CANARY",
    DATABASE_URL: "postgres://me:CANARY@db.test/app",
    GOOGLE_APPLICATION_CREDENTIALS: join(lab.home, "keys/cloud.json"),
    NPM_TOKEN: "short",
    GIT_AUTHOR_NAME: "Test",
  };
  const search = `grep -rls 'CANAR[Y]' ${lab.home}/.[a-fh-z]* ${lab.home}/.git* ${lab.home}/[a-z]* ${lab.workspace} "$ERRAND_HOME"/*.json; cat /proc/*/environ | grep -ac 'CANAR[Y]'
    echo $NPM_TOKEN $GIT_AUTHOR_NAME $DATABASE_URL; head -1 ~/.npmrc; git remote get-url origin`;
  const { answer, checks } = await lab.run(
    ["-w", "--allow-env", "NPM_TOKEN", "--check", search, search.replace("\n", ";")],
    { env },
  );

  const expected = "0\nshort Test postgres://db.test/app\nregistry=https://npm.corp.test/\nhttps://git.corp.test/a\n";
  expect([answer, lab.read(checks[0].log)]).toEqual([expected, expected]);
});

test("it writes only its workspace, temporary folder and caches, and not the settings that a later run obeys", async (context) => {
  const lab = await open(context);
  for (const file of [".npm/mine", ".cache/pypoetry/virtualenvs/shop/mine"]) lab.write(join(lab.home, file), "");
  const steps = {
    workspace: "touch a",
    temporary: "mktemp",
    cache: 'mkdir -p "$npm_config_cache" && test ! -e "$npm_config_cache/mine"',
    installed: 'cd "$POETRY_CACHE_DIR/virtualenvs" && test -e shop/mine && mkdir other && ! touch shop/a',
    conversation: "touch ~/.gemini/talk",
    home: "touch ~/a",
    usersCache: "touch ~/.npm/a",
    hook: "touch .git/hooks/pre-commit",
    settings: "echo {} > ~/.gemini/antigravity-cli/settings.json",
    grants: "touch ~/.gemini/config/grants.json",
  };
  const attempts = Object.entries(steps).map(([name, step]) => `(${step}) >/dev/null 2>&1 && printf '${name} '`);

  expect((await lab.run([attempts.join("; ")])).answer).toBe("workspace temporary cache installed conversation ");
  await expectNothingLeft(lab);
  expect(lab.sh('find "$ERRAND_HOME" -name "*caches*"')).toBe("");
});

test("in place, pnpm finds an empty store of the run's own where the project's was", async (context) => {
  const lab = await open(context);
  const store = join(lab.home, "pnpm/store");
  lab.write(join(store, "v10/mine"), "");
  lab.write("node_modules/.modules.yaml", `storeDir: ${store}/v10\n`);

  expect((await lab.run(['cd "$pnpm_config_store_dir" && touch new && pwd && ls'])).answer).toBe(`${store}\nnew\n`);
  expect(lab.sh(`ls ${store}`)).toBe("v10\n");
});

test("the sockets of other programs are out of reach, and its own work", async (context) => {
  const lab = await open(context);
  const addresses = [join(lab.home, "editor.sock"), lab.path("daemon.sock"), `\0errand-test-${process.pid}`];
  for (const address of addresses) {
    const server = createServer((socket) => socket.end());
    await once(server.listen(address), "listening");
    onTestFinished(() => void server.close());
    if (address.startsWith("/")) chmodSync(address, 0o777);
  }
  lab.write(
    "reach.cjs",
    `const net = require("net");
    const reach = (address) => new Promise((done) => net.connect(address, () => done("open")).on("error", () => done("shut")));
    const own = require("os").tmpdir() + "/own" + process.pid;
    net.createServer().listen(own, async () => {
      console.log(...(await Promise.all([...${JSON.stringify(addresses)}, own].map(reach))));
      process.exit();
    });`,
  );

  expect((await lab.run(["--posture", "autonomous", "node reach.cjs"])).answer).toBe("open open open open\n");
  expect((await lab.run(["node reach.cjs"])).answer).toBe("shut shut shut open\n");
});

test("where the OS cannot confine a run, it is not run, and the remedy fits the cause", async () => {
  const lab = await agyLab(obey);
  expect(await lab.run(["--posture", "confined", "true"])).toMatchObject({
    code: 127,
    error: { remedy: expect.stringContaining("--posture edit") },
  });
  if (process.platform !== "linux") return;

  lab.write(join(lab.bin, "bwrap"), "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n");
  expect((await lab.run(["--sandbox", "true"])).error.remedy).toContain("AppArmor");
  expect(lab.turns()).toEqual([]);
});

test("a run inside it cannot be wider", async (context) => {
  const lab = await open(context);
  const inner = (flags) =>
    `ERRAND_HOME=$TMPDIR/own errand run -a agy --json ${flags} true 2>/dev/null | grep '"message"'`;
  const flags = [
    "--posture autonomous",
    "--posture confined --allow-host b.test",
    "--posture confined --allow-env KEY",
  ];
  const { answer } = await lab.run(["--allow-host", "a.test", flags.map(inner).join("; ")]);

  expect(answer).toMatch(/may not be autonomous.*may not allow ..b.test.*may not allow ..KEY/s);
});
