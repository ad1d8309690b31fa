import { readFileSync } from "node:fs";
import type { Receipt } from "../../core/receipt.ts";
import { kindOf } from "../../system/file-kind.ts";
import { sizeOf } from "../../system/files.ts";

/** As base64 this is 5 MB, past which Anthropic's API refuses the caller's whole conversation. */
const LARGEST_SHOWN = 3.7 * 2 ** 20;

/** Image content, in the form that MCP and pi share. */
export interface Picture {
  type: "image";
  data: string;
  mimeType: string;
}

/** The image that a run made, for its caller's model to see. One that is too large, or gone, is only named. */
export async function picturesOf({ artifacts: [path] }: Receipt): Promise<Picture[]> {
  const size = path ? sizeOf(path) : 0;
  if (!path || size === 0 || size > LARGEST_SHOWN) return [];
  const mimeType = (await kindOf(path))?.mediaType;
  return mimeType?.startsWith("image/") ? [{ type: "image", data: readFileSync(path, "base64"), mimeType }] : [];
}
