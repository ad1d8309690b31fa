import { type Command, Option } from "commander";
import { ASPECT_RATIOS } from "../../features/media/briefs.ts";
import { timeout } from "./options.ts";
import type { Terminal } from "./terminal.ts";

/** Adds `image`, `analyze`, `transcribe` and `speak`. */
export function addMediaCommands(program: Command, terminal: Terminal, exit: (code: number) => void): void {
  const media = (): Promise<typeof import("./media.ts")> => import("./media.ts");
  const running = (target: Command): Command =>
    target.addOption(timeout()).option("--json", "print the receipt").option("-q, --quiet", "print no progress");
  const choosing = (target: Command): Command =>
    running(target)
      .addOption(new Option("--via <who>", "agy (the default), or gemini with your API key").choices(["agy", "gemini"]))
      .option("--context", "first tell the agent of the workspace, memory and the web")
      .option("--model <name>", "default: agy's own, or for gemini, from config");
  /** `names` are the tool's parameters that the command's arguments give. */
  const offer = (target: Command, tool: import("./media.ts").ToolName, ...names: string[]): void =>
    void target.action(async () => {
      const given = Object.fromEntries(names.map((name, index) => [name, target.processedArgs[index]]));
      exit(await (await media()).toolCommand(terminal, tool, { ...given, ...target.opts() }));
    });

  const image = program.command("image").description("generate or edit an image");
  const picture = (usage: string, description: string): Command =>
    choosing(image.command(usage).description(description))
      .option("-o, --output <file>", "a file or folder; nothing is overwritten (default: this folder)")
      .addOption(new Option("--aspect-ratio <ratio>", "the image's shape").choices(ASPECT_RATIOS));
  offer(
    picture("generate <subject>", "make a new image").option("--style <style>", "such as photo or watercolour"),
    "generate",
    "subject",
  );
  offer(
    picture("edit <image> <change>", "change an image")
      .option("--keep <what>", "what must stay")
      .option("--add <what>", "what to add")
      .option("--render <how>", "how to render it"),
    "edit",
    "baseImage",
    "change",
  );
  offer(
    picture("inpaint <image> <area> <replacement>", "replace one named area"),
    "inpaint",
    "baseImage",
    "target",
    "replacement",
  );
  offer(picture("style <image> <style>", "render an image in another style"), "style", "baseImage", "style");
  picture("compose <images...>", "combine several images; the last argument says how")
    .usage("[options] <image> <image>... <instruction>")
    .action(async (words: string[], options) =>
      exit(
        await (await media()).toolCommand(terminal, "compose", {
          ...options,
          images: words.slice(0, -1),
          instruction: words.at(-1),
        }),
      ),
    );
  offer(
    picture("character <reference> <name> <scene>", "show a character in a new scene"),
    "character",
    "referenceImage",
    "name",
    "task",
  );

  const analyze = program.command("analyze <file> <question>").description("ask about an image, a sound or a video");
  offer(choosing(analyze), "analyze", "filePath", "question");
  const transcribe = program.command("transcribe <file>").description("print the speech in a recording");
  offer(running(transcribe).option("--language <code>", "such as en or it"), "transcribe", "filePath");
  running(program.command("speak").description("say something aloud, or into a file"))
    .argument("[text]", "read from stdin if it is `-` or left out")
    .option("-o, --output <file>", "save it as WAV instead of playing it; nothing is overwritten")
    .option("--voice <name>", "default: config `ttsVoice`")
    .action(async (text, options) => exit(await (await media()).speakCommand(terminal, text, options)));
}
