import { MEDIA_TOOLS } from "../../features/media/tools.ts";
import { errandWait } from "./core-tools.ts";
import { ASKS, DELEGATES, type Tool, tool } from "./tool.ts";

export const MEDIA_SET: Tool[] = [
  ...Object.values(MEDIA_TOOLS).map(({ name, description, parameters, makesImage, request }) =>
    tool({
      name,
      description,
      parameters,
      annotations: makesImage ? DELEGATES : ASKS,
      answer: (given, call) => call.run((caller) => request(given, caller)),
    }),
  ),
  errandWait,
];
