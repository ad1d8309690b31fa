import { init, type ProjectInfo, revokeTrust, trust } from "../../api/project.ts";
import { spelledOut } from "../../core/printable.ts";
import { confirm } from "./confirm.ts";
import type { Json } from "./options.ts";
import type { Output, Terminal } from "./terminal.ts";

type Options = Json & { yes?: boolean; revoke?: boolean };

export async function initCommand(terminal: Terminal, { yes, json }: Options): Promise<void> {
  const { out, err } = terminal;
  const written = await init({
    confirm(proposal) {
      const { stacks, warnings } = proposal;
      err.line(stacks.length > 0 ? `Found ${stacks.join(" and ")}.` : "Found no package manager that errand knows.");
      show(json ? err : out, proposal);
      for (const warning of warnings) err.warn(warning);
      return (
        yes ||
        confirm(terminal, "Write this file and trust it?", "You can also write it yourself, and run `errand trust`.")
      );
    },
  });
  if (json) out.json(written);
  else out.line('Written and trusted. Now try: errand run -w "…"');
}

export async function trustCommand(terminal: Terminal, { yes, revoke, json }: Options): Promise<void> {
  const { out, err } = terminal;
  const question = "Its commands will run on this machine. Trust it?";
  const result = revoke
    ? await revokeTrust()
    : await trust({
        confirm(info) {
          show(json ? err : out, info);
          return yes || info.trusted || confirm(terminal, question, "Runs go on ignoring the file.");
        },
      });
  if (json) out.json(result);
  else
    out.line(result.trusted ? "It is trusted, for as long as it does not change." : `${result.path} is not trusted.`);
}

/** What it says comes last, because a comment or a repeated key can make the text look like something else. */
function show(output: Output, { path, content, settings }: ProjectInfo): void {
  const lines = content.trimEnd().split(/\r?\n/);
  const isPlain =
    Object.keys(settings).every((key) => lines.filter((line) => line.includes(`"${key}"`)).length === 1) &&
    !/\\|\/\*|.{200}/.test(content) &&
    lines.length < 40;
  output.line(`${path}:`, "bold");
  for (const line of lines) output.line(`  ${spelledOut(line)}`);
  if (isPlain) return;
  output.line("That is read as:", "bold");
  for (const [key, value] of Object.entries(settings)) output.line(`  ${key}: ${spelledOut(JSON.stringify(value))}`);
}
