import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { openPage } from "../lab/browser.ts";
import { eventually, needsGateway } from "../lab/testing.ts";
import { batchLab, TEST } from "./helpers.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

async function openBoard(lab, args = ["--no-open"], options = {}) {
  const board = lab.spawn("errand", ["board", ...args], options);
  await eventually(() => board.output.stdout).toContain("\n");
  return { ...board, url: new URL(board.output.stdout) };
}

test("the board needs its token, its own host and its own origin, and keeps the token out of a browser's arguments", async () => {
  const lab = await batchLab();
  const run = await lab.detach(["do: sleep 600"]);
  lab.sh(
    `chmod +x ${lab.write("../browser", `#!/bin/sh\necho "$1" > ${lab.dir}/opened.tmp; mv ${lab.dir}/opened.tmp ${lab.dir}/opened\n`)}`,
  );
  const { url, child, done } = await openBoard(lab, [], { env: { BROWSER: `${lab.dir}/browser` } });
  const status = async (path, headers = {}, method = "GET") => {
    const [response] = await once(request(new URL(path, url), { method, headers }).end(), "response");
    response.destroy();
    return response.statusCode;
  };
  const cancel = `/runs/${run}/cancel${url.search}`;

  expect(url.hostname).toBe("127.0.0.1");
  for (const path of ["/", "/main.js", "/live", `/runs/${run}/diff`, "/?token=wrong"])
    expect(await status(path)).toBe(401);
  expect(await status(url.search)).toBe(200);
  expect(await status(url.search, { host: `example.com:${url.port}` })).toBe(403);
  for (const origin of [{}, { origin: "null" }, { origin: "http://127.0.0.1:1" }])
    expect(await status(cancel, origin, "POST")).toBe(403);
  expect(await status(cancel)).toBe(404);
  expect((await lab.json(["show", run])).outcome).toBe("running");
  expect(await status(cancel, { origin: url.origin }, "POST")).toBe(200);
  expect((await lab.errand(["board", "--port", url.port])).stderr).toContain("is in use");

  await eventually(() => lab.exists("../opened")).toBe(true);
  const opened = fileURLToPath(lab.read("../opened").trim());
  expect(readFileSync(opened, "utf8")).toContain(url.href);
  child.kill("SIGINT");
  await done;
  expect(lab.exists(opened)).toBe(false);
});

test("in Chromium, by keyboard: a batch as it happens, and a run's log, diff, proof, tell, apply and cancel", async (context) => {
  needsGateway(context);
  const lab = await batchLab();
  const { url } = await openBoard(lab);
  const page = await openPage(context, url.href);
  page.setDefaultTimeout(60_000);
  const section = (name) => page.getByRole("region", { name });
  const shows = (locator, text) => eventually(() => locator.innerText()).toMatch(text);
  const article = page.getByRole("article");
  /** Tabs to a control, and presses Enter. */
  const press = async (name) => {
    const target = page.getByRole("link", { name }).or(page.getByRole("button", { name })).first();
    for (let tabs = 0; !(await target.evaluate((element) => element === document.activeElement)); tabs++) {
      expect(tabs).toBeLessThan(60);
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
  };
  await page.goto(url.href);
  await shows(section("Needs you"), "Nothing does.");

  lab.tasks({ good: "do: touch good", [`bad ${MARKUP}`]: "do: touch broken" });
  await lab.detachBatch("--test", TEST, "--fix", "0");
  await shows(section("Batches"), "1 landed, 1 failed");
  await shows(section("Needs you"), /failed\s+bad <img.*\s+The verdict is failed/);

  const task = `Steer me\ndo: echo '${MARKUP}' | tee '${MARKUP}'; perl -pi -e s/two/2/ lib.txt; ${lab.gate()}`;
  await lab.detach(["-w", "--test", TEST, task]);
  await press("Steer me");
  await shows(article, "running");
  await page.keyboard.press("Tab");
  await page.keyboard.type("do: echo heard");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("status"), "its next turn");
  lab.open();
  await shows(article, /completed[\s\S]*unbroken[\s\S]*lib\.txt[\s\S]*\nheard/);
  await shows(section("Needs you"), /failed[\s\S]*ready\s+Steer me/);

  expect(await section("Log").innerText()).toContain(`\n${MARKUP}`);
  expect(await page.locator(".d2h-file-name").first().innerText()).toBe(MARKUP);
  expect(await page.locator("img").count()).toBe(0);
  const colours = () =>
    Promise.all(
      ["body", "td + td.d2h-ins", "td + td.d2h-del"].map((each) =>
        page
          .locator(each)
          .first()
          .evaluate((element) => getComputedStyle(element).backgroundColor),
      ),
    );
  const light = await colours();
  await page.emulateMedia({ colorScheme: "dark" });
  expect(new Set([...light, ...(await colours())]).size).toBe(6);

  await page.setViewportSize({ width: 340, height: 640 });
  const overflow = () =>
    page.evaluate(() =>
      Math.max(
        ...[...document.querySelectorAll("html, nav, article")].map((each) => each.scrollWidth - each.clientWidth),
      ),
    );
  expect(await overflow()).toBe(0);
  await press("Apply to my files");
  await shows(page.getByRole("status"), "Applied 2 files");
  expect(lab.read("lib.txt")).toBe("one\n2\nthree\n");
  await page.keyboard.press("Escape");
  await eventually(() => section("Needs you").innerText()).not.toContain("Steer me");
  expect(await overflow()).toBe(0);

  const run = await lab.detach(["Stop me\ndo: sleep 600"]);
  await press("Stop me");
  await press("Cancel run");
  await shows(page.getByRole("status"), `Run ${run} has ended, as cancelled.`);
  expect(page.complaints).toEqual([]);
});
