import { extname } from "node:path";
import { Failure } from "../core/failure.ts";
import { LARGEST_PROMPT } from "../core/prompt.ts";
import type { Turn } from "../drivers/dialogue.ts";
import type { Driver } from "../drivers/driver.ts";
import { absolute } from "../system/paths.ts";
import { readUserInput, type Wait } from "../system/user-input.ts";
import { decodeUserText } from "../system/user-text.ts";
import type { FullRequest } from "./request.ts";

const LARGEST_MEDIA = 20 * 2 ** 20;

const MEDIA_TYPES: Record<string, string> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".gif": "image/gif",
  ".webp": "image/webp",
  ".pdf": "application/pdf",
  ".wav": "audio/wav",
  ".mp3": "audio/mpeg",
  ".m4a": "audio/mp4",
  ".flac": "audio/flac",
  ".ogg": "audio/ogg",
  ".mp4": "video/mp4",
  ".mov": "video/quicktime",
  ".webm": "video/webm",
};

export interface Attachments {
  documents: { path: string; content: string }[];
  media: Turn["media"];
}

/** Reads attachments now, so that a queued run gets them as they were when it was asked for. */
export async function readAttachments(
  { attachments: paths = [], piped }: FullRequest,
  wait: Wait,
): Promise<Attachments> {
  const attachments: Attachments = {
    documents: piped === undefined ? [] : [{ path: "stdin", content: piped }],
    media: [],
  };
  for (const path of paths.map((given) => absolute(given))) {
    const mediaType = MEDIA_TYPES[extname(path).toLowerCase()];
    const bytes = await readUserInput(path, "The attachment", mediaType ? LARGEST_MEDIA : LARGEST_PROMPT, wait);
    if (mediaType) attachments.media.push({ path, mediaType, base64: bytes.toString("base64") });
    else attachments.documents.push({ path, content: decodeUserText(bytes, `The attachment ${path}`) });
  }
  return attachments;
}

export function checkMedia(agent: string, { media: accepted }: Driver, { media }: Attachments): void {
  const refused = accepted === "by path" ? undefined : media.find(({ mediaType }) => !accepted.test(mediaType));
  if (!refused) return;
  throw new Failure("unsupported", `${agent} cannot take ${refused.path}, which is ${refused.mediaType}.`, {
    remedy: "Attach text or an image instead, or choose another agent.",
  });
}
