import { Failure } from "../../core/failure.ts";
import { checkEffort, keychains, option, unsupported, within } from "../common.ts";
import type { Driver } from "../driver.ts";
import type { Launch, Setup } from "../setup.ts";
import { AgyDialogue } from "./dialogue.ts";
import { flagsOf, valuesOf } from "./help.ts";
import { interactive } from "./interactive.ts";
import { parseModels, resolveModel } from "./models.ts";
import { guarantee, permissionFlags } from "./permissions.ts";
import { quota } from "./quota.ts";
import { transcripts } from "./transcript.ts";

const OLDEST = "1.1.15";
const HOSTS = ["daily-cloudcode-pa", "cloudcode-pa", "oauth2", "www", "generativelanguage"]
  .map((service) => `${service}.googleapis.com`)
  .concat("lh3.googleusercontent.com");

export const agy: Driver = {
  id: "agy",
  name: "Antigravity",
  description: "Google's coding agent",
  binaries: ["agy"],
  installFolders: ({ HOME, USERPROFILE, LOCALAPPDATA }) => [
    ...(LOCALAPPDATA ? [`${LOCALAPPDATA}/agy/bin`] : []),
    ...[HOME, USERPROFILE].flatMap((home) => (home ? [`${home}/.local/bin`] : [])),
  ],
  install:
    "Install Antigravity CLI from https://antigravity.google, or update it with `agy update`. If it is elsewhere, set agyBin to its path.",
  signIn: "Run `agy` once in a terminal and sign in.",
  oldest: OLDEST,
  readsHelp: true,
  userSettings: ".gemini/antigravity-cli/settings.json",
  state: (home) => [`${home}/.gemini/`],
  settings: (home) => within(`${home}/.gemini`, "antigravity-cli/settings.json config/ settings.json GEMINI.md"),
  blankSettings: (home) => ({ [`${home}/.gemini/antigravity-cli/settings.json`]: "{}\n" }),
  provider: () => ({ hosts: HOSTS, variables: ["GEMINI_API_KEY"] }),
  cannotAsk: true,
  login: { stores: (home) => [keychains(home)], status: "models" },
  guarantee,
  media: "by path",
  // agy drops the tail of a message near 192,000 bytes, without an error.
  longestMessage: 150_000,
  structuredOnly: true,
  artifactFolder: ({ conversation, home }) =>
    conversation ? `${home}/.gemini/antigravity-cli/brain/${conversation}` : undefined,
  transcripts,
  launch,
  open: (setup, wire) => new AgyDialogue(setup, wire),
  interactive,
  quota,
  models: { args: ["models"], parse: parseModels },
  resolveModel,
};

function launch(setup: Setup): Launch {
  const { cwd, addDirs, model, effort, schema, conversation, scratch } = setup;
  const listed = flagsOf(setup.help);
  if (!listed.has("--input-format")) {
    throw new Failure("too_old", `This agy cannot take a prompt as a stream, which came in ${OLDEST}.`, {
      remedy: "Update it with `agy update`.",
    });
  }
  if (schema && schema.type !== "object") {
    throw unsupported("agy takes only a schema whose type is object.", "Wrap the value in an object.");
  }
  const levels = valuesOf(listed.get("--effort") ?? "");
  if (levels.length > 0) checkEffort("agy", effort, levels);

  const { flags, warnings } = permissionFlags(setup);
  const agentTimeout = listed.has("--print-timeout")
    ? timeoutOf(setup, listed.get("--print-timeout") ?? "")
    : undefined;
  const logFile = listed.has("--log-file") ? `${scratch}/agy.log` : undefined;
  const schemaFile = `${scratch}/schema.json`;
  const args = [
    ...["--input-format", "stream-json", "--output-format", "stream-json"],
    ...(listed.has("--disable-slash-commands") ? ["--disable-slash-commands"] : []),
    ...flags,
    ...(setup.agentSandbox ? ["--sandbox"] : []),
    // The workspace too: some releases ignore their working folder and write into a scratch one.
    ...[cwd, ...addDirs].flatMap((dir) => ["--add-dir", dir]),
    ...option("--model", model),
    ...option("--effort", effort),
    ...option("--json-schema", schema && schemaFile),
    ...option("--conversation", conversation),
    ...option("--print-timeout", agentTimeout ?? null),
    ...option("--log-file", logFile ?? null),
  ];
  const missing = args.find((arg) => arg.startsWith("--") && !listed.has(arg));
  if (missing)
    throw unsupported(`This agy does not list ${missing}, which the request needs.`, "Update it with `agy update`.");
  return {
    args,
    // An update in mid-run would flash a console, and could change the flags that were just probed.
    env: { AGY_CLI_DISABLE_AUTO_UPDATE: "true" },
    files: schema ? { [schemaFile]: JSON.stringify(schema) } : {},
    flags,
    warnings,
    agentTimeout,
    logFile,
  };
}

function timeoutOf({ timeLeftMs, deadlineInMs }: Setup, about: string): string | undefined {
  // Older releases stop after five minutes unless told otherwise, so they cannot stay warm.
  const hasOwnLimit = /default [1-9]/.test(about);
  const ms = timeLeftMs ?? (hasOwnLimit ? deadlineInMs : null);
  return ms === null ? undefined : `${Math.max(1, Math.ceil(ms / 1000))}s`;
}
