import { tmpdir } from "node:os";
import { isAbsolute, join } from "node:path";
import { pathToFileURL } from "node:url";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { baseOf } from "../../src/client/address.ts";
import { parseDuration, parseMoment } from "../../src/core/duration.ts";
import { Failure } from "../../src/core/failure.ts";
import { lastErrorIn, readLog, readStderr } from "../../src/drivers/agy/errors.ts";
import { pastedPath } from "../../src/features/media/files.ts";
import { pcmOf, wavOf } from "../../src/features/media/wav.ts";
import { elementLines } from "../../src/system/json-elements.ts";
import { JsonLines } from "../../src/system/json-lines.ts";
import { cut, mutatedText } from "./fuzz.ts";

const cuts = fc.array(fc.nat(), { maxLength: 8 });
const records = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3, stringUnit: "binary" })), {
  maxLength: 5,
});

/** Checks what `parse` accepts. The rest it must refuse as wrong usage, and some of each must occur. */
async function fuzz(samples, parse, check) {
  const ends = new Set();
  await fc.assert(
    fc.property(mutatedText(...samples), (text) => {
      try {
        check(parse(text), text);
        ends.add("accepted");
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        ends.add(error.code);
      }
    }),
    { numRuns: 3000 },
  );
  expect([...ends].sort()).toEqual(["accepted", "usage"]);
}

test("a duration is a whole number of milliseconds, or is refused", () =>
  fuzz(
    ["90s", "1h30m", "1.5d", "45", "250ms"],
    (text) => parseDuration(text, "It"),
    (ms) => expect(Number.isSafeInteger(ms) && ms >= 0).toBe(true),
  ));

test("a moment is on the day that was written, or is refused", () =>
  fuzz(
    ["1798199310", "2027-01-31T18:00:00Z", "2027-02-30T18:00:00Z", "2028-02-29T00:00Z"],
    (text) => parseMoment(text, "It"),
    (moment, text) => {
      const [, day = ""] = /^(.{10})T[01]\d:[\d:]+Z$/.exec(text) ?? [];
      expect(moment.toISOString().slice(0, day.length)).toBe(day);
    },
  ));

test("a gateway's address has one form, to which a token can safely go and a path be added, or is refused", () =>
  fuzz(["https://gateway.example.com/errand/", "localhost:8080", "http://127.0.0.1:80", "[::1]/a"], baseOf, (base) => {
    const url = new URL(`${base}/api`);
    expect(baseOf(base)).toBe(base);
    expect([url.username, url.password, url.pathname.slice(-4)]).toEqual(["", "", "/api"]);
    if (url.protocol !== "https:") expect(url.origin).toMatch(/^http:\/\/(localhost|127[.\d]+|\[::1\])(:\d+)?$/);
  }));

test("whatever is pasted gives an absolute path", async () => {
  const samples = ["'/a/my file.png'", "@a\\ b.png", "file:///a/my%20file.png", "“~/語.png”"];
  await fc.assert(
    fc.property(mutatedText(...samples), (pasted) => isAbsolute(pastedPath(pasted, "/nowhere"))),
    { numRuns: 3000 },
  );
});

test("a file's name survives being pasted as a URL or in quotes", async () => {
  await fc.assert(
    fc.property(fc.stringMatching(/^[a-z][a-z語 %#?'"@()]*[a-z]$/), (name) => {
      const path = join("/nowhere", name);
      for (const pasted of [pathToFileURL(path).href, `"${path}"`, `@'${name}'`])
        expect(pastedPath(pasted, "/nowhere")).toBe(path);
    }),
  );
});

test("JSON lines read back exactly, wherever they are cut and whatever noise lies between them", async () => {
  await fc.assert(
    fc.property(
      records,
      mutatedText("[1, 2]", "Loading…"),
      fc.constantFrom("\n", "\r\n"),
      cuts,
      (sent, noise, end, at) => {
        const read = [];
        const lines = new JsonLines(
          join(tmpdir(), "unused"),
          (record) => read.push(JSON.stringify(record)),
          expect.unreachable,
        );
        const wire = sent.map((record) => JSON.stringify(record));
        for (const piece of cut(wire.map((line) => `${noise}${end}${line}`).join(end), at)) lines.push(piece);
        lines.endLine();
        expect(read).toEqual(wire);
      },
    ),
  );
});

test("the elements of an exported transcript read back exactly, wherever it is cut", async () => {
  await fc.assert(
    fc.property(records, fc.string(), fc.nat(2), cuts, (messages, title, indent, at) => {
      const pieces = cut(JSON.stringify({ title, messages }, null, indent), at);
      const lines = [...elementLines(pieces)].join("").split("\n").slice(0, -1);
      expect(JSON.stringify(lines.map((line) => JSON.parse(line)))).toBe(JSON.stringify(messages));
    }),
  );
});

test("whatever agy complains of, the complaint is text", async () => {
  const samples = [
    'AGY_ERROR: {"short_error":"RESOURCE_EXHAUSTED (code 429): quota reached","error_code":429}',
    "E0101 10:00:00.000000 1 log.go:1] agent executor error: RESOURCE_EXHAUSTED (code 429): Resets in 1h2m",
    "Error: authentication required",
  ];
  await fc.assert(
    fc.property(mutatedText(...samples), (line) =>
      [readStderr(line)?.message, readLog(line)?.message, lastErrorIn(line)].every(
        (said) => typeof (said ?? "") === "string",
      ),
    ),
  );
});

test("a damaged WAV file gives no more sound than it holds", async () => {
  const wav = wavOf({ samples: Buffer.alloc(64, 1), rate: 16_000, channels: 1 });
  await fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(43), fc.nat(255)), { maxLength: 3 }), fc.nat(wav.length), (edits, length) => {
      const damaged = Buffer.from(wav);
      for (const [at, byte] of edits) damaged[at] = byte;
      return (pcmOf(damaged.subarray(0, length))?.samples.length ?? 0) <= length;
    }),
    { numRuns: 3000 },
  );
});
