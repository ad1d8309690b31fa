import type { MediaFile } from "../files.ts";
import type { Endpoint, Gemini } from "./endpoint.ts";

/** The service's key goes by the environment, where the keeper knows to mask it. */
export const KEY_VARIABLE = "ERRAND_SERVICE_KEY";

/** Holds the rest of the call, as JSON. */
export const CALL_VARIABLE = "ERRAND_SERVICE_CALL";

/** One call to a service. Its words are the run's prompt. */
export type ServiceCall =
  | { task: "image"; endpoint: Gemini; files: MediaFile[]; aspectRatio: string | undefined }
  | { task: "analysis"; endpoint: Gemini; files: MediaFile[] }
  | { task: "transcription"; endpoint: Endpoint; file: MediaFile; language: string | undefined }
  | { task: "speech"; endpoint: Endpoint; voice: string | undefined };
