import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import Ajv from "ajv/dist/2020.js";
import { describe, expect, test } from "vitest";
import schema from "../../receipt.schema.json" with { type: "json" };
import { installAgy, obey } from "../lab/agy.ts";
import { api, gatewayIn, hasGateway, PASSWORD, POSTGRES, PROVIDER_KEY, query, startPostgres } from "../lab/gateway.ts";
import { needsGateway, needsPostgres, newLab } from "../lab/testing.ts";
import { FIXTURE_FOLDER, promisesOf } from "./promises.ts";

const RELEASES = readdirSync(import.meta.dirname).filter((name) => /^\d/.test(name));
const fixture = (release, name) => join(import.meta.dirname, release, name);

/** Stricter than the published schema: a field that it does not describe fails. */
const closed = JSON.parse(JSON.stringify(schema), (_, value) =>
  value?.properties ? { ...value, additionalProperties: false } : value,
);
const validate = new Ajv({ strict: false, validateFormats: false }).compile(closed);
const expectValid = (receipt) => expect(validate(receipt) || validate.errors).toBe(true);

test("every export, command, flag, setting, receipt field and tool parameter of each release is still there", async () => {
  const now = new Set(await promisesOf(await newLab({ agents: ["pi"] }), { gateway: hasGateway }));
  for (const release of RELEASES) {
    const promised = readFileSync(fixture(release, "promises.txt"), "utf8").trim().split("\n");
    expect(promised.length).toBeGreaterThan(200);
    expect(promised.filter((line) => !now.has(line) && (hasGateway || !line.startsWith("errand-gateway")))).toEqual([]);
  }
});

describe.for(RELEASES)("what release %s stored", (release) => {
  const expected = JSON.parse(readFileSync(fixture(release, "expected.json")));
  const unpack = (lab, name) => {
    execFileSync("tar", ["-xJf", fixture(release, name), "--no-same-owner", "-C", lab.dir]);
    lab.own(lab.dir);
  };

  test("its config, receipts, logs, sessions and work all open, and can be used", async () => {
    rmSync(FIXTURE_FOLDER, { recursive: true, force: true });
    const lab = await newLab({ agents: [], git: false, at: FIXTURE_FOLDER });
    unpack(lab, "store.tar.xz");
    const agy = installAgy(lab, obey);
    const { named, pending, applied } = expected.runs;

    expect(await lab.json(["config"])).toMatchObject(expected.config);
    expect((await lab.json(["runs"])).map(({ run }) => run).reverse()).toEqual(
      Object.values(expected.runs).map(({ run }) => run),
    );
    for (const receipt of Object.values(expected.runs)) {
      expect(await lab.json(["show", receipt.run])).toEqual(receipt);
      expectValid(receipt);
    }
    expect((await lab.errand(["logs", named.run])).stdout).toContain("said");
    expect((await lab.json(["memory"])).facts).toEqual(expected.memory ?? []);
    await lab.errand(["apply", pending.run]);
    for (const { run } of [applied, named]) await lab.errand(["undo", "--yes", run]);
    expect([lab.read("b.txt"), lab.exists("c.txt"), lab.exists("a.txt"), lab.read("README.md")]).toEqual([
      "not applied\n",
      false,
      false,
      "the user's own edit\n",
    ]);

    const followUp = await lab.run(["-s", "cart", "--check", "true", "--fix", "1", "mv b.txt d.txt"]);
    expect(followUp).toMatchObject({ outcome: "completed", session: named.session });
    expect(agy.turns()[0].args).toContain(named.conversation);
    expectValid(followUp);
  });

  test.for(["embedded", "postgres"].filter((kind) => expected[kind]))(
    "its gateway's %s database serves on",
    async (kind, context) => {
      needsGateway(context);
      if (kind === "postgres") needsPostgres(context);
      const { token, receipt, provider } = expected[kind];
      // The agent's stored address, so that its stored key is the one that is used.
      const lab = await newLab({ agents: ["claude"], port: Number(new URL(provider).port) });
      const env = kind === "postgres" ? await startPostgres(lab) : { ERRAND_GATEWAY_DATA: join(lab.dir, "gateway") };
      if (kind === "embedded") unpack(lab, "embedded.tar.xz");
      else
        execFileSync(join(POSTGRES, "psql"), ["-q", "-v", "ON_ERROR_STOP=1", env.ERRAND_GATEWAY_DATABASE], {
          input: gunzipSync(readFileSync(fixture(release, "postgres.sql.gz"))),
        });
      const stored = () =>
        ["token", "ledger"]
          .map((table) => `select * from ${table}`)
          .concat('select id, "userId", "agentId", session, key, message, state, receipt, "createdAt" from run')
          .map((statement) => (kind === "postgres" ? query(env, `${statement} order by 1`) : []));
      const before = stored();
      const gateway = gatewayIn(lab, env);
      const { url } = await gateway.serve(["--concurrency", "1"]);

      expect(stored()).toEqual(before);
      expect(await gateway.operate(["spend"])).toMatchObject([{ agent: "legal", runs: 1, ...receipt.gateway.charged }]);
      expect(await gateway.operate(["run", "list"])).toMatchObject([{ id: receipt.run, outcome: "completed" }]);
      expect(await api(url, token, `runs/${receipt.run}`)).toEqual(receipt);
      expect(await api(url, token, "me")).toMatchObject({
        agents: [{ slug: "legal" }],
        budgets: [{ unit: "usd", amount: 5 }],
      });
      const followUp = await api(url, token, "ask", { agent: "legal", session: "nda", message: "and then?" });
      expect(followUp.outcome).toBe("completed");
      expectValid(followUp);
      expect(JSON.stringify(lab.model.requests.at(-1))).toMatch(
        new RegExp(`(?=.*the stored answer)(?=.*${PROVIDER_KEY})`),
      );
      const form = new URLSearchParams({ email: "one@example.com", password: PASSWORD });
      const signedIn = await fetch(`${url}/sign-in`, {
        method: "POST",
        body: form,
        headers: { origin: url },
        redirect: "manual",
      });
      expect(signedIn.headers.get("set-cookie")).toContain("session");
    },
  );
});
