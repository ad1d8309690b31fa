// What a release promises to programs, read from the outside, as one sorted list of lines. A later release keeps
// a promise if it still has that line.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../lab/mcp.ts";

/** The folder that the stored fixtures were written in. Stores hold absolute paths, so they open only there. */
export const FIXTURE_FOLDER = "/tmp/errand-fixture";

export async function promisesOf(lab, { gateway }) {
  const source = `import * as errand from ${JSON.stringify(join(lab.root, "lib/index.js"))};
    console.log(JSON.stringify([Object.keys(errand), errand.EXIT_CODES]))`;
  const [names, codes] = JSON.parse(lab.sh('node --input-type=module -e "$SOURCE"', { env: { SOURCE: source } }));
  const types = readFileSync(join(lab.root, "types/index.d.ts"), "utf8").matchAll(/\{([^}]*)\}/g);
  const schema = join(lab.root, "receipt.schema.json");
  const commands = await commandsOf(lab, ["errand"]);
  const lines = [
    ...names.map((name) => `export ${name}`),
    ...[...types].flatMap(([, list]) => list.split(",").map((name) => `declares ${name.replace("type ", "").trim()}`)),
    ...Object.entries(codes).map(([outcome, code]) => `exit ${outcome} ${code}`),
    ...Object.keys(await lab.json(["config"])).map((key) => `config ${key}`),
    ...commands,
    ...(gateway ? await commandsOf(lab, [join(lab.root, "gateway/bin/errand-gateway.js")], "errand-gateway") : []),
    ...(existsSync(schema) ? fieldsOf("receipt", JSON.parse(readFileSync(schema)), "output") : []),
    ...(commands.includes("errand mcp") ? await toolsOf(lab) : []),
  ];
  return [...new Set(lines)].sort();
}

async function commandsOf(lab, [program, ...words], name = program) {
  const { stdout } = await lab.spawn(program, [...words, "--help"]).done;
  const command = [name, ...words].join(" ");
  // Each block of the help is a heading, then its terms. Options stand under several headings.
  const terms = (heading) =>
    stdout
      .split("\n\n")
      .filter((block) => heading.test(block))
      .flatMap((block) => block.match(/^ {2}\S.*?(?= {2}|$)/gm) ?? [])
      .map((term) => term.trim());
  const lines = [
    command,
    ...terms(/^[\w ]+:\n {2}-/).flatMap((term) =>
      term
        .match(/(?<![\w-])--?[a-zA-Z][\w-]*/g)
        .map((flag) => `${command} ${flag}${term.includes("<") ? " VALUE" : ""}`),
    ),
  ];
  for (const [inner] of terms(/^Commands:/).map((term) => term.split(" ")))
    if (inner !== "help") lines.push(...(await commandsOf(lab, [program, ...words, inner], name)));
  return lines;
}

async function toolsOf(lab) {
  const mcp = await connect(lab, { args: ["--tools", "core,agy,media"] });
  const { tools } = await mcp.client.listTools();
  await lab.spawn("pi", ["-e", lab.root, "-p", "hello"]).done;
  const offered = lab.model.requests.at(-1).body.tools.map((tool) => tool.function);
  return [
    ...tools.flatMap(({ name, inputSchema }) => fieldsOf(`mcp ${name}`, inputSchema, "input")),
    ...offered
      .filter(({ name }) => /^(agy|errand)/.test(name))
      .flatMap(({ name, parameters }) => fieldsOf(`pi ${name}`, parameters, "input")),
  ];
}

/** An input may need no more than it did, and an output may give no less. */
function fieldsOf(path, { type, enum: values = [], properties, required = [], items }, role) {
  return [
    `${path}: ${[type ?? "any"].flat().join(" or ")}`,
    ...values.map((value) => `${path} = ${value}`),
    ...(role === "input"
      ? properties
        ? [`${path} needs only: ${required.toSorted().join(", ")}`]
        : []
      : required.map((name) => `${path} always has ${name}`)),
    ...Object.entries(properties ?? {}).flatMap(([name, inner]) => fieldsOf(`${path}.${name}`, inner, role)),
    ...(items ? fieldsOf(`${path}[]`, items, role) : []),
  ];
}
