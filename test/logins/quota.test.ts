import { expect, test } from "vitest";
import { causeOf, diagnose } from "../../src/core/trouble.ts";
import { newLab } from "../lab/testing.ts";
import { subscribe } from "./issuer.ts";

test.for(["claude", "codex"])("%s says when a spent subscription comes back", async (agent) => {
  const lab = await newLab({ agents: [agent] });
  if (agent === "claude") subscribe(lab, agent, Date.now() + 86_400_000);

  for (const minutes of [2, 3 * 24 * 60]) {
    const seconds = (Math.ceil(Date.now() / 60_000) + minutes) * 60;
    expect(await lab.run([`[[spent ${seconds}]]`], { env: { TZ: "Asia/Kolkata" } })).toMatchObject({
      outcome: "quota",
      error: { resetsAt: new Date(seconds * 1000).toISOString() },
    });
  }
});

test("claude says what is left of a subscription", async () => {
  const lab = await newLab({ agents: ["claude"] });
  subscribe(lab, "claude", Date.now() + 86_400_000);
  const reset = Math.floor(Date.now() / 1000) + 3600;
  const limits = {
    status: "allowed",
    reset,
    "representative-claim": "five_hour",
    "5h-utilization": 0.25,
    "5h-reset": reset,
    "7d-utilization": 0.5,
    "7d-reset": reset,
  };
  lab.model.headers = Object.fromEntries(
    Object.entries(limits).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]),
  );
  const left = async () => Object.fromEntries((await lab.json(["usage"])).quota.map(({ name, left }) => [name, left]));

  await lab.run(["hello"]);
  expect(await left()).toEqual({ "5h": 0.75, "7d": 0.5 });
  await lab.run([`[[spent ${reset}]]`]);
  expect(await left()).toEqual({ "5h": 0, "7d": 0.5 });
});

const NOW = new Date(2026, 11, 30, 14, 0, 30);
const after = (seconds) => new Date(NOW.getTime() + seconds * 1000);

test.for([
  ["Resets in 1h2m3s.", after(3723)],
  ["Please try again in 250ms.", after(0.25)],
  ["Try again in ~42 min.", after(42 * 60)],
  ["Try again in 4 days 2 hours and 1 minute.", after(4 * 86_400 + 7260)],
  ["Please retry in 12.5s.", after(12.5)],
  ["Your quota will reset after 5h.", after(5 * 3600)],
  ["Try again at 3:05 PM.", new Date(2026, 11, 30, 15, 5)],
  ["Try again at 2:00 PM.", new Date(2026, 11, 30, 14, 0)],
  ["Try again at Jan 1st, 2027 12:59 AM.", new Date(2027, 0, 1, 0, 59)],
  ["resets 12pm", new Date(2026, 11, 31, 12)],
  ["resets Jan 2 at 4:30am", new Date(2027, 0, 2, 4, 30)],
  ["Try again in 3 months.", null],
  ["Try again later.", null],
])("a quota's %j is read", ([message, time]) =>
  expect(diagnose({ message, status: 429 }, "", NOW.getTime()).resetsAt).toBe(time?.toISOString() ?? null),
);

test.for([
  ["Failed to authenticate: OAuth session expired and could not be refreshed", "unauthenticated"],
  ["Your access token could not be refreshed because your refresh token was already used.", "unauthenticated"],
  ["Token refresh failed: 400", "unauthenticated"],
  ["OAuth token revoked · Please run /login", "unauthenticated"],
  ["OAuth refresh failed for anthropic: fetch failed", "agent_error"],
  ["Token refresh failed: 503", "agent_error"],
  ["You've hit your weekly limit", "quota"],
])("%j is %s", ([message, cause]) => expect(causeOf({ message })).toBe(cause));
