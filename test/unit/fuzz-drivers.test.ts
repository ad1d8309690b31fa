import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Failure } from "../../src/core/failure.ts";
import { diagnose } from "../../src/core/trouble.ts";
import { flagsOf, valuesOf } from "../../src/drivers/agy/help.ts";
import { jsonLines } from "../../src/drivers/common.ts";
import { DRIVERS } from "../../src/drivers/index.ts";
import { findFiles } from "../../src/system/find-files.ts";
import { elementLines } from "../../src/system/json-elements.ts";
import { helpWith } from "../lab/agy.ts";
import { REAL_AGENTS } from "../lab/lab.ts";
import { agyLab, eventually, needsRecordings, newLab, recording } from "../lab/testing.ts";
import { BARE_SETUP, mutatedRecords, mutatedText } from "./fuzz.ts";

// What is mutated is each agent's own output, taken from a run in the lab, so it cannot go stale.

const SETUP = {
  ...BARE_SETUP,
  userSettings: {},
  timeLeftMs: 60_000,
  deadlineInMs: 60_000,
};
const TEXTS = [
  "text",
  "message",
  "answer",
  "conversation",
  "model",
  "version",
  "id",
  "tool",
  "detail",
  "name",
  "preview",
];

test.for(REAL_AGENTS)(
  "%s's stream, transcript and models may be mangled in any way",
  { timeout: 400_000 },
  async (id) => {
    const lab = await newLab({ agents: [id] });
    const { log, conversation } = await lab.run(["[[write a.txt one]] [[shell touch b.txt]] [[say done]]"]);
    const stream = jsonLines(lab.read(join(log, "../stdout.log")));
    const { transcripts, models } = DRIVERS[id];
    const source = transcripts.source(conversation, lab.home, lab.env);
    const transcript = source.args
      ? [...elementLines([lab.sh(`${id} ${source.args.join(" ")} > ../export; cat ../export`)])].join("")
      : findFiles(source)
          .map((file) => readFileSync(file, "utf8"))
          .join("\n");
    const input = models.input?.(lab.home).map((message) => `${JSON.stringify(message)}\n`);
    const lister = lab.spawn(id, models.args, { keepStdinOpen: input !== undefined });
    if (input) {
      lister.child.stdin.write(input.join(""));
      await eventually(() => models.isComplete(lister.output.stdout)).toBe(true);
    } else await lister.done;

    await fuzzStream(id, stream);
    // opencode speaks plain ACP, with reports of errand's own between.
    if (id === "opencode") await fuzzStream("acp", stream);
    await fuzzTranscript(id, jsonLines(transcript));
    await fuzzModels(id, lister.output.stdout);
  },
);

test("the stream and models of agy's stand-in may be mangled in any way", async () => {
  const lab = await agyLab(({ init, say, tool, end }) => {
    init({ model: "plain-4" });
    tool("write_to_file", { TargetFile: "a.txt" });
    tool("run_command", { CommandLine: "ls" }, "permission denied");
    say("done");
    end({ usage: { input_tokens: 3, output_tokens: 2 } });
  });

  await fuzzStream("agy", jsonLines(lab.read(join((await lab.run(["task"])).log, "../stdout.log"))));
  await fuzzModels("agy", lab.sh("agy models"));
});

test("the real agy's streams, transcripts and models may be mangled in any way", async (context) => {
  needsRecordings(context);
  for (const name of [
    "1.2-subagents",
    "1.2-json-schema",
    "1.5-resumed-write-then-denied",
    "1.5.15-deny-rule-then-image",
  ])
    await fuzzStream("agy", jsonLines(recording(`stream-${name}.ndjson`)));
  for (const name of ["1.2-subagent", "1.4.8-failed-command"])
    await fuzzTranscript("agy", jsonLines(recording(`transcript-${name}.jsonl`)));
  for (const name of ["1.1.13.txt", "1.1-trimmed.json"]) await fuzzModels("agy", recording(`models-${name}`));
});

test("whatever agy's help says, a launch uses only flags that it lists, or is refused", async () => {
  let launched = 0;
  await fc.assert(
    fc.property(mutatedText(helpWith().stderr), (help) => {
      const listed = flagsOf(help);
      for (const value of [...listed.values()].flatMap(valuesOf)) expect(help).toContain(value);
      try {
        const { args } = DRIVERS.agy.launch({ ...SETUP, help });
        launched++;
        expect(args.filter((arg) => arg.startsWith("--") && !listed.has(arg.split("=")[0]))).toEqual([]);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
      }
    }),
  );

  expect(launched).toBeGreaterThan(0);
});

async function fuzzStream(id, records) {
  const decode = (lines) => {
    const signals = [];
    const emit = (signal) => signals.push(signal) && signal.reply?.(signals.length % 2 === 0, "no");
    const dialogue = DRIVERS[id].open(SETUP, { write: JSON.stringify, emit });
    dialogue.send({ text: "task", media: [] });
    for (const line of lines) dialogue.receive(line);
    dialogue.interrupt?.();
    return signals;
  };
  expect(decode(records).map(({ type }) => type)).toContain("end");
  await fc.assert(
    fc.property(mutatedRecords(records), (lines) => {
      const signals = decode(lines);
      for (const signal of signals) if (signal.type === "trouble" || signal.type === "retry") diagnose(signal, "", 0);
      expect(signals.flatMap(mistyped)).toEqual([]);
    }),
    { endOnFailure: true },
  );
}

async function fuzzTranscript(id, records) {
  const read = (lines) => lines.flatMap(DRIVERS[id].transcripts.reader("conversation"));
  expect(read(records).map(({ type }) => type)).toContain("reply");
  await fc.assert(
    fc.property(mutatedRecords(records), (lines) => {
      const entries = read(lines);
      expect(entries.flatMap(mistyped)).toEqual([]);
      expect(entries.filter(({ type, at }) => type !== "bill" && Number.isNaN(new Date(at).getTime()))).toEqual([]);
    }),
    { endOnFailure: true },
  );
}

async function fuzzModels(id, listing) {
  const { parse, isComplete } = DRIVERS[id].models;
  const records = jsonLines(listing);
  const asLines = (lines) => lines.map((line) => JSON.stringify(line)).join("\n");
  const mangled = records.length > 0 ? mutatedRecords(records).map(asLines) : mutatedText(listing);
  expect(parse(listing)).not.toEqual([]);
  await fc.assert(
    fc.property(mangled, (text) => {
      isComplete?.(text);
      expect(parse(text).filter((model) => !model.id || !model.name || mistyped(model).length > 0)).toEqual([]);
    }),
    { numRuns: 100, endOnFailure: true },
  );
}

/** The fields, at any depth, that should be text and are not, and the numbers that JSON cannot hold. */
function mistyped({ structured, ...fields }) {
  return Object.entries(fields).flatMap(([name, value]) => {
    if (value === undefined || value === null) return [];
    if (TEXTS.includes(name)) return typeof value === "string" ? [] : [{ [name]: value }];
    if (typeof value === "number") return Number.isFinite(value) ? [] : [{ [name]: value }];
    return typeof value === "object" ? mistyped(value) : [];
  });
}
