import { truncateSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { freePort } from "../lab/gateway.ts";
import { candidate, mp4, png, serve, startGemini, tone, wav } from "../lab/media.ts";
import { startProxy } from "../lab/proxy.ts";
import { needs, newLab } from "../lab/testing.ts";

const ANALYZE = ["analyze", "--via", "gemini", "a.png", "What is it?"];

async function servicesLab(delayMs = 0) {
  const lab = await newLab({ agents: [], git: false });
  lab.write("a.png", png(1));
  lab.write("a.wav", wav(tone(1)));
  const gemini = await startGemini(lab, () => sleep(delayMs, candidate("seen")));
  const speech = await serve(() => sleep(delayMs, { text: "heard" }));
  lab.configure({ sttBackend: "openai", sttUrl: speech.url });
  return Object.assign(lab, { gemini, speech });
}

test("Gemini is reached through the proxy that the environment names, unless NO_PROXY names it", async (context) => {
  needs(context, "openssl");
  const lab = await servicesLab();
  const { asked, address, secure } = await startProxy(lab);
  lab.env.GOOGLE_GEMINI_BASE_URL = await secure(lab.gemini.url);
  const tunnel = `CONNECT ${new URL(lab.env.GOOGLE_GEMINI_BASE_URL).host}`;

  for (const [env, expected] of [
    [{ HTTPS_PROXY: `http://me:p%40ss@${address}` }, [`${tunnel} me:p@ss`]],
    [{ https_proxy: address, NO_PROXY: "other.test" }, [tunnel]],
    [{ HTTPS_PROXY: address, NO_PROXY: "localhost, corp.test" }, []],
    [{ https_proxy: address, no_proxy: "*" }, []],
  ]) {
    expect([env, (await lab.json(ANALYZE, { env })).answer, asked.splice(0)]).toEqual([env, "seen", expected]);
  }

  lab.write("long.mp4", mp4(15 * 2 ** 20));
  const uploaded = await lab.json(["analyze", "--via", "gemini", "long.mp4", "?"], { env: { HTTPS_PROXY: address } });
  expect([uploaded.answer, asked[0]]).toEqual(["seen", tunnel]);
});

test("a speech server is reached through the proxy, unless it is on this machine", async (context) => {
  needs(context, "openssl");
  const lab = await servicesLab();
  const { asked, address } = await startProxy(lab);
  const transcribe = (env) => lab.json(["transcribe", "a.wav"], { env: { http_proxy: address, ...env } });
  expect([(await transcribe()).answer, asked]).toEqual(["heard", []]);

  const AGY_STT_URL = lab.speech.url.replace("127.0.0.1", "speech.corp.test");
  expect((await transcribe({ AGY_STT_URL })).answer).toBe("heard");
  expect(asked).toEqual([`POST ${AGY_STT_URL}/v1/audio/transcriptions`]);

  const down = await transcribe({ AGY_STT_URL, http_proxy: `http://me:hunter2@127.0.0.1:${await freePort()}` });
  expect(down.error).toMatchObject({
    message: expect.stringContaining("ECONNREFUSED"),
    remedy: expect.stringContaining("HTTP_PROXY"),
  });
  expect(JSON.stringify(down)).not.toContain("hunter2");
});

test("a service's reply is waited for beyond the 300 seconds that fetch allows", async (context) => {
  needs(context, "openssl");
  const lab = await servicesLab(2000);
  const { address, secure } = await startProxy(lab);
  // undici counts time in ticks of 499 ms, so in the service's process those 300 seconds pass in under one.
  // That clock stands still until the request is sent, or the 10 seconds allowed for connecting would pass too.
  const hurry = `let isSent = false;
require("node:diagnostics_channel").subscribe("undici:request:bodySent", ({ request }) => {
  isSent ||= request.method === "POST";
});
const real = setTimeout;
globalThis.setTimeout = (act, ms, ...rest) => {
  const timer = ms === 499 ? real(() => (isSent ? act() : timer.refresh()), 1) : real(act, ms, ...rest);
  return timer;
};`;
  lab.env.NODE_OPTIONS += ` --require ${lab.write("../hurry.cjs", hurry)}`;
  const transcribe = (AGY_STT_URL) => lab.json(["transcribe", "a.wav"], { env: { HTTP_PROXY: address, AGY_STT_URL } });
  const { url } = lab.speech;
  const ways = [url, url.replace("127.0.0.1", "speech.corp.test"), await secure(url)];
  const receipts = await Promise.all([lab.json(ANALYZE), ...ways.map(transcribe)]);

  expect(receipts.map(({ answer, error }) => error?.message ?? answer)).toEqual(["seen", "heard", "heard", "heard"]);
});

test("a PDF over Gemini's 50 MB is refused before it is sent", async () => {
  const lab = await servicesLab();
  truncateSync(lab.write("a.pdf", "%PDF-1.7\n"), 51 * 2 ** 20);

  expect(await lab.json(["analyze", "--via", "gemini", "a.pdf", "?"])).toMatchObject({
    code: 2,
    error: { remedy: expect.stringContaining("PDF files of up to 50 MB") },
  });
  expect(lab.gemini.requests).toEqual([]);
});
