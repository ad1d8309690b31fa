import { existsSync, statSync } from "node:fs";
import { resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { Failure } from "../../core/failure.ts";
import { type FileKind, kindOf } from "../../system/file-kind.ts";
import { readBytes } from "../../system/files.ts";
import { absolute } from "../../system/paths.ts";
import { notAFile, unreadable } from "../../system/user-text.ts";

export interface MediaFile {
  path: string;
  /** The one that fits its bytes. */
  extension: string;
  mediaType: string;
  size: number;
}

/** What one way of doing a job takes. */
export interface Formats {
  /** Who takes it, and for what, as in "agy analyses". */
  who: string;
  extensions: readonly string[];
  megabytes: number;
  /** The megabytes of formats that have a lower limit, by extension. */
  smaller?: Record<string, number>;
}

// The names that Gemini's documentation uses, where they are not the registered ones.
const MEDIA_TYPES: Record<string, string> = {
  m4a: "audio/mp4",
  opus: "audio/ogg",
  aif: "audio/aiff",
  avi: "video/avi",
};

/**
 * The file that a person means by a path as they pasted it: in quotes, with escaped spaces, as a URL,
 * or after the `@` of a chat's file picker. A file with that very name wins.
 */
export function pastedPath(pasted: string, folder: string): string {
  const bare = pasted
    .trim()
    .replace(/^@/, "")
    .replace(/^(["'])(.*)\1$|^“(.*)”$|^‘(.*)’$/s, "$2$3$4")
    .replace(/^@/, "");
  const plain = /^file:\/\//i.test(bare) ? pathOfUrl(bare) : bare;
  const full = (path: string): string => (/^~($|[/\\])/.test(path) ? absolute(path) : resolve(folder, path));
  // A terminal escapes a file that is dropped on it. On Windows a backslash is a separator.
  const unescaped = process.platform === "win32" ? plain : plain.replace(/\\([^\p{L}\p{N}])/gu, "$1");
  // The closing slash says that a path which does not exist yet is a folder.
  return [pasted, plain].map(full).find(existsSync) ?? full(unescaped) + (/[/\\]$/.test(unescaped) ? sep : "");
}

function pathOfUrl(url: string): string {
  try {
    return fileURLToPath(url);
  } catch {
    // Such as one with a broken escape or, on Windows, no drive. It is then reported as a missing file.
    return url;
  }
}

/** Refuses, by name, a file that is missing, too large, or not what `formats` takes. */
export async function inspect(path: string, formats: Formats): Promise<MediaFile> {
  const { who, extensions, smaller } = formats;
  const look = async (): Promise<{ size: number; kind: FileKind | undefined }> => {
    const stats = statSync(path);
    // Opening a pipe would wait for ever. A folder is left to fail, with its own reason.
    if (!stats.isFile() && !stats.isDirectory()) throw notAFile(path, "The file");
    return { size: stats.size, kind: await kindOf(path) };
  };
  const { size, kind } = await look().catch((error) => Promise.reject(unreadable(path, "The file", error)));
  if (!kind || !extensions.includes(kind.extension)) {
    const is =
      size === 0 ? "is empty" : kind ? `holds ${kind.extension.toUpperCase()} data` : "is no known kind of media";
    throw new Failure("usage", `The file ${path} ${is}.`, {
      remedy: `${who} ${extensions.join(", ")}. Convert it, or give another file.`,
    });
  }
  const megabytes = smaller?.[kind.extension] ?? formats.megabytes;
  if (size > megabytes * 2 ** 20) {
    throw new Failure("usage", `The file ${path} is ${Math.ceil(size / 2 ** 20)} MB.`, {
      remedy: `${who} ${kind.extension.toUpperCase()} files of up to ${megabytes} MB. Shorten it, or scale it down.`,
    });
  }
  return { path, size, extension: kind.extension, mediaType: mediaTypeOf(path, kind) };
}

/** WebM and MP4 hold sound alone as well, and Gemini finds no speech in a video without pictures. */
function mediaTypeOf(path: string, { extension, mediaType }: FileKind): string {
  const isSound =
    extension === "webm"
      ? !/V_(VP|AV1|MPEG)/.test(readBytes(path, 0, 2 ** 16).toString("latin1"))
      : extension === "mp4" && /\.m4a$/i.test(path);
  return isSound ? `audio/${extension}` : (MEDIA_TYPES[extension] ?? mediaType);
}
