import { type Command, type CommandNode, type PipelineNode, parse, type Redirection, type Word } from "unbash";

/** A word that every shell reads the same way. With `isPattern`, its `*` and `?` stand for names of files. */
export interface PlainWord {
  value: string;
  isPattern: boolean;
}

/** One program and its arguments. */
export interface Step {
  words: PlainWord[];
  /** The words as they were written. */
  source: string;
  /** Whether it shares a pipeline with other steps, and whether it reads from one of them. */
  isPiped: boolean;
  readsPipe: boolean;
}

const LONGEST_LINE = 10_000;
// The parser speaks bash, and agents use zsh too. There `=word` is a program's path, and `^` and `#` may be patterns.
const UNQUOTED = /^(?!=)(?:[\p{L}\p{N}_.,:=/@%+-]|(?<=[\p{L}\p{N}])~|\\[ -~])*$/u;
const DISCARDS = /^(2>&1|(1|2|&)?> ?\/dev\/null)$/;

/**
 * The steps of a command line, in order, if it holds nothing but plain words joined by `|`, `&&`, `||`, `;` or new
 * lines, and output that is merged or discarded. Undefined for a line that holds anything else.
 */
export function stepsOf(line: string): Step[] | undefined {
  // Whether `#` starts a comment depends on the shell's settings.
  if (line.length > LONGEST_LINE || /[^\P{C}\n\t]|\\\n|(^|[\s;&|])#/u.test(line)) return undefined;
  const { commands: statements, errors } = parse(line);
  if (errors?.length || statements.some(({ background }) => background)) return undefined;
  const steps = statements
    .flatMap(({ command }) => (command.type === "AndOr" ? command.commands : [command]))
    .flatMap((pipeline) => {
      const members = membersOf(pipeline);
      return members.map((member, index) => {
        const step = member.type === "Command" ? plainCommand(member, line) : undefined;
        return step && { ...step, isPiped: members.length > 1, readsPipe: index > 0 };
      });
    });
  return steps.length > 0 && steps.every((step) => step !== undefined) ? steps : undefined;
}

/** The words that the first command of any line starts with, as far as they are plain. */
export function firstWordsOf(line: string): string[] {
  const first = parse(line).commands[0]?.command;
  const [command] = first ? membersOf(first.type === "AndOr" ? (first.commands[0] as PipelineNode) : first) : [];
  // After `PATH=…`, a name may mean some other program.
  if (command?.type !== "Command" || !command.name || command.prefix.some(({ pos }) => line.startsWith("PATH=", pos)))
    return [];
  const words = [command.name, ...command.args].map((word) => (word.type === "Word" ? plainWord(word) : undefined));
  const end = words.findIndex((word) => !word || word.isPattern);
  return words.slice(0, end < 0 ? undefined : end).map((word) => word?.value ?? "");
}

function membersOf(node: PipelineNode): readonly (CommandNode | PipelineNode)[] {
  return node.type === "Pipeline" && node.prefixes.length === 0 ? node.commands : [node];
}

function plainCommand(
  { name, prefix, args, redirects }: Command,
  line: string,
): Pick<Step, "words" | "source"> | undefined {
  const discards = ({ pos, end }: Redirection): boolean => DISCARDS.test(line.slice(pos, end));
  if (!name || prefix.length > 0 || !redirects.every(discards)) return undefined;
  const written = [name, ...args];
  const words = written.map((word) => (word.type === "Word" ? plainWord(word) : undefined));
  if (!words.every((word) => word !== undefined)) return undefined;
  return { words, source: written.map(({ text }) => text).join(" ") };
}

function plainWord({ text, value, parts }: Word): PlainWord | undefined {
  const isPlain = parts
    ? parts.every(
        (part) =>
          part.type === "SingleQuoted" ||
          (part.type === "Literal" && UNQUOTED.test(part.text)) ||
          (part.type === "Glob" && part.kind !== "bracket") ||
          (part.type === "DoubleQuoted" &&
            part.parts.every(({ type }) => type === "Literal") &&
            !/\$[^"|\\]/.test(part.text)),
      )
    : UNQUOTED.test(text);
  return isPlain ? { value, isPattern: parts?.some(({ type }) => type === "Glob") ?? false } : undefined;
}
