import * as z from "zod/mini";
import { described } from "../../core/parameters.ts";
import { argument, phrase } from "../../core/validation.ts";
import type { Caller, FullRequest } from "../../run/request.ts";
import { ASPECT_RATIOS, briefs } from "./briefs.ts";
import { analysisRequest, type ImageJob, imageRequest, transcriptionRequest } from "./requests.ts";

/** One media job, as the command line, MCP and pi all offer it. */
export interface MediaTool<Shape extends z.core.$ZodShape = z.core.$ZodShape> {
  name: string;
  description: string;
  parameters: z.ZodMiniObject<Shape, z.core.$strict>;
  /** Whether it writes a file. Otherwise it only reads. */
  makesImage: boolean;
  /** Whether it sends a prompt that context could go before. */
  takesContext: boolean;
  request(parameters: z.infer<z.ZodMiniObject<Shape, z.core.$strict>>, caller: Caller): Promise<FullRequest>;
}

const words = (description: string): typeof phrase => phrase.check(z.describe(description));
const path = (description: string): z.ZodMiniString<string> =>
  z.string().check(z.minLength(1), z.describe(description));

const CHOICE = {
  via: described(z.enum(["agy", "gemini"]), "Default: agy. gemini uses the user's API key"),
  model: z.optional(argument),
};

const PICTURE = {
  aspectRatio: z.optional(z.enum(ASPECT_RATIOS)),
  output: described(z.string().check(z.minLength(1)), "A file or folder. Nothing is overwritten"),
  ...CHOICE,
};

const baseImage = path("The image's path");

export const MEDIA_TOOLS = {
  generate: picture(
    "agy_generate",
    "Generate an image.",
    { subject: words("What it shows"), style: described(phrase, "Such as photo or watercolour") },
    (given) => ({ brief: briefs.generate(given), title: given.subject, inputs: [] }),
  ),
  edit: picture(
    "agy_edit",
    "Edit an image into a new file.",
    {
      baseImage,
      change: words("What to change"),
      keep: described(phrase, "What must stay"),
      add: described(phrase, "What to add"),
      render: described(phrase, "How to render it"),
    },
    (given) => ({ brief: briefs.edit(given), title: given.change, inputs: [given.baseImage] }),
  ),
  inpaint: picture(
    "agy_inpaint",
    "Replace one named area of an image, and preserve the rest.",
    { baseImage, target: words("The area, in words"), replacement: words("What goes there") },
    (given) => ({ brief: briefs.inpaint(given), title: given.replacement, inputs: [given.baseImage] }),
  ),
  style: picture(
    "agy_style_transfer",
    "Render an image in another style.",
    { baseImage, style: words("The style") },
    (given) => ({ brief: briefs.style(given), title: given.style, inputs: [given.baseImage] }),
  ),
  compose: picture(
    "agy_compose",
    "Combine several images into one.",
    {
      images: z.array(z.string()).check(
        z.refine(({ length }) => length >= 2, { error: "must name two or more" }),
        z.describe("Their paths, two or more"),
      ),
      instruction: words("How to combine them"),
    },
    (given) => ({ brief: briefs.compose(given), title: given.instruction, inputs: given.images }),
  ),
  character: picture(
    "agy_character",
    "Make a new image of a character, consistent with a reference image.",
    { referenceImage: baseImage, name: words("The character's name"), task: words("The new scene") },
    (given) => ({
      brief: briefs.character(given),
      title: `${given.name} ${given.task}`,
      inputs: [given.referenceImage],
    }),
  ),
  analyze: analysis("agy_analyze", "Answer a question about an image, a sound or a PDF."),
  video: analysis("agy_video", "Answer a question about a video."),
  transcribe: define({
    name: "agy_transcribe",
    description: "Transcribe the speech in an audio or video file.",
    parameters: z.strictObject({
      filePath: path("The file's path"),
      language: described(phrase, "A code such as en or it"),
    }),
    makesImage: false,
    takesContext: false,
    request: ({ filePath: file, language }, caller) => transcriptionRequest({ file, language }, caller),
  }),
} satisfies Record<string, MediaTool>;

function define<Shape extends z.core.$ZodShape>(tool: MediaTool<Shape>): MediaTool {
  return tool as unknown as MediaTool;
}

function picture<Shape extends z.core.$ZodShape>(
  name: string,
  description: string,
  shape: Shape,
  jobOf: (given: z.infer<z.ZodMiniObject<Shape>>) => Pick<ImageJob, "brief" | "title" | "inputs">,
): MediaTool {
  return define({
    name,
    description,
    parameters: z.strictObject({ ...shape, ...PICTURE } as typeof PICTURE),
    makesImage: true,
    takesContext: true,
    request: (given, caller) => imageRequest({ ...given, ...jobOf(given as z.infer<z.ZodMiniObject<Shape>>) }, caller),
  });
}

function analysis(name: string, description: string): MediaTool {
  return define({
    name,
    description,
    parameters: z.strictObject({ filePath: path("The file's path"), question: phrase, ...CHOICE }),
    makesImage: false,
    takesContext: true,
    request: ({ filePath: file, ...rest }, caller) => analysisRequest({ file, ...rest }, caller),
  });
}
