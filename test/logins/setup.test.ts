import { expect, test } from "vitest";
import { needs, newLab } from "../lab/testing.ts";
import { startIssuer, subscribe } from "./issuer.ts";

test.for(["claude", "codex"])("`setup %s` leaves no renewal unsaved", async (agent, context) => {
  needs(context, "openssl");
  const lab = await newLab({ agents: [agent] });
  const issuer = await startIssuer(lab, { delayMs: 4000 });
  const file = subscribe(lab, agent);

  expect(await lab.errand(["setup", agent])).toMatchObject({ code: 0 });
  expect(lab.read(file)).toContain(issuer.renewals > 0 ? "new-refresh" : "old-refresh");
});
