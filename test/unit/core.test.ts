import { execFileSync } from "node:child_process";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatDuration, parseMoment, readDuration } from "../../src/core/duration.ts";
import { isAllowed } from "../../src/core/judge.ts";
import { printable, printableJson } from "../../src/core/printable.ts";
import { Secrets } from "../../src/core/secrets.ts";
import { causeOf, diagnose } from "../../src/core/trouble.ts";

fc.configureGlobal({ seed: 20261225, numRuns: 300 });

describe("durations", () => {
  test.for([
    ["90s", 90_000],
    ["1h30m", 5_400_000],
    ["45", 45_000],
    ["1.5h", 5_400_000],
    [" 1H 5 m ", 3_900_000],
    ["250ms", 250],
    ["7d", 604_800_000],
  ])("%s is %i ms", ([text, ms]) => expect(readDuration(text)).toBe(ms));

  test.for(["", "-5s", "1h30", "5 minutes", "1,5h", "1e3", "m", "9".repeat(30)])("%j is not one", (text) =>
    expect(readDuration(text)).toBeUndefined(),
  );

  test("what is printed reads back, to within its smaller unit", async () => {
    await fc.assert(
      fc.property(
        fc.integer({ min: 1000, max: 1e10 }),
        (ms) => Math.abs(readDuration(formatDuration(ms)) - ms) <= ms / 19,
      ),
    );
  });

  test("a date that could be read two ways is refused", () => {
    expect(parseMoment("2027-01-02T03:04:05+01:00", "It").toISOString()).toBe("2027-01-02T02:04:05.000Z");
    for (const text of ["01/02/2027", "2027-01-02", "2027-13-40T00:00"])
      expect(() => parseMoment(text, "It")).toThrow("not a time");
  });
});

describe("an allowed command", () => {
  test.for(["npm test", " npm test -- --grep 'a && b' src/*.ts", 'npm test "two words"', "npm test 2>&1"])(
    "%s runs",
    (command) => expect(isAllowed(command, ["ls", "npm test"])).toBe(true),
  );

  test.for([
    "npm testify",
    "npm",
    "X=1 npm test",
    "npm test; rm x",
    "npm test && rm x",
    "npm test | sh",
    "npm test\nrm x",
    "npm test > x",
    "npm test &",
    "npm test $(rm x)",
    'npm test "`rm x`"',
    "npm test <(rm x)",
    "npm test '",
    "npm test \\'; rm x; \\'",
    "npm test 'a’; rm x; ‘b'",
  ])("%j does not", (command) => expect(isAllowed(command, ["npm test"])).toBe(false));

  test("is one command to a real shell, whatever follows it", async () => {
    const pieces = fc.constantFrom(
      " ",
      " ",
      "'",
      "'",
      '"',
      '"',
      "\\",
      ";",
      "&",
      "|",
      "\n",
      "$(",
      ")",
      "`",
      "#",
      "evil",
      " evil ",
      "a",
    );
    const commands = (await fc.sample(fc.array(pieces, { maxLength: 7 }), { numRuns: 5000 })).map(
      (parts) => `good ${parts.join("")}`,
    );
    const accepted = [...new Set(commands.filter((command) => isAllowed(command, ["good"])))];
    const script = 'good() { printf g >&3; }; evil() { printf E >&3; }; for line; do eval "$line" 3>&1; done';

    expect(accepted.length).toBeGreaterThan(100);
    expect(execFileSync("sh", ["-c", script, "sh", ...accepted], { encoding: "utf8" })).toBe(
      "g".repeat(accepted.length),
    );
  });
});

describe("secrets", () => {
  const secrets = new Secrets({
    API_KEY: "sk-sk-0123456789",
    MAX_TOKENS: "8192",
    KEY_FILE: "a-long-file-name",
    HOME: "/a/long/home/folder",
  });

  test.for([
    ["AWS_SECRET_ACCESS_KEY", "/JalrXUtnFEMI/K7MDENG/bPxRfiCY", "[redacted]"],
    ["SSH_KEY", "/home/someone/.ssh/id_ed25519"],
    ["GOOGLE_APPLICATION_CREDENTIALS", "credentials.json"],
    ["GIT_CONFIG_KEY_0", "safe.directory"],
    ["KEYBOARD_LAYOUT", "international"],
  ])("%s is told from a key by its name and value", ([name, value, shown = value]) => {
    expect(new Secrets({ [name]: value }).hide(value)).toBe(shown);
  });

  test("a key is masked however the text is cut, and nothing else changes", async () => {
    const words = fc.array(fc.constantFrom("sk-sk-0123456789", "sk-", "s", " ", "8192", "a-long-file-name"));
    await fc.assert(
      fc.property(words, fc.integer({ min: 1, max: 20 }), (parts, size) => {
        const text = parts.join("");
        const stream = secrets.stream();
        const pieces = text.match(new RegExp(`.{1,${size}}`, "g")) ?? [];
        expect(pieces.map(stream.push).join("") + stream.flush()).toBe(
          text.replaceAll("sk-sk-0123456789", "[redacted]"),
        );
      }),
    );
  });
});

test("printable text and JSON hold no control that a terminal obeys", async () => {
  await fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom("\x1b", "[", "31m", "\x9b", "\r", "\x07", "\b", "\u202e", "a", "語") }),
      (text) => {
        expect(printable(text) + printableJson(text).replaceAll("\u202e", "")).not.toMatch(/[\p{Cc}\u202e]/u);
        expect(JSON.parse(printableJson(text))).toBe(text);
      },
    ),
  );
});

test.for([
  ["Invalid API key · Please run /login", "unauthenticated"],
  ["Your credit balance is too low", "quota"],
  ["You exceeded your current quota", "quota"],
  ["Eligibility check failed: 503", "agent_error"],
  ["listen on port 4290 failed", "agent_error"],
])("%j is %s", ([message, code]) => expect(causeOf({ message })).toBe(code));

test("a quota's reset time is given only where the provider gave one", () => {
  expect(diagnose({ message: "Quota reached. Resets in 1h2m3s." }, "", 0).resetsAt).toBe("1970-01-01T01:02:03.000Z");
  expect(diagnose({ message: "Slow down", status: 429 }, "", 0).resetsAt).toBeNull();
});
