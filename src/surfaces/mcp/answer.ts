import type { InputRequiredResult } from "@modelcontextprotocol/server";
import type { Reply } from "../../api/delegation/reply.ts";
import type { Picture } from "../../features/media/pictures.ts";

export type Finished = Reply & { pictures?: Picture[] };

export type Answer = Finished | InputRequiredResult;
