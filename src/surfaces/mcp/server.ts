import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type InputRequiredResult,
  McpServer,
  type ServerContext,
  type StandardSchemaWithJSON,
} from "@modelcontextprotocol/server";
import { refusal } from "../../api/delegation/reply.ts";
import { problemOf } from "../../core/failure.ts";
import { fields, isFields } from "../../core/json.ts";
import { jsonSchemaOf, readArguments } from "../../core/parameters.ts";
import { explainDenial } from "../../system/host.ts";
import { errandVersion } from "../../system/install.ts";
import type { Finished } from "./answer.ts";
import { Call } from "./call.ts";
import type { Connection } from "./connection.ts";
import type { Tool } from "./tool.ts";

export function createServer(tools: readonly Tool[], connection: Connection): McpServer {
  const server = new McpServer(
    { name: "errand", version: errandVersion() },
    { capabilities: { tools: { listChanged: false } } },
  );
  for (const tool of tools) {
    const { name, description, annotations } = tool;
    server.registerTool(name, { description, annotations, inputSchema: unchecked(tool) }, (given, context) =>
      answer(tool, given, context),
    );
  }
  return server;

  async function answer(
    tool: Tool,
    given: unknown,
    context: ServerContext,
  ): Promise<CallToolResult | InputRequiredResult> {
    let call: Call | undefined;
    try {
      const parameters = readArguments(tool.parameters, given);
      call = new Call(connection, { tool: tool.name, parameters, context, canAsk: takesForms(server, context) });
      const result = await tool.answer(parameters, call);
      if ("resultType" in result) return result;
      // codex drops all content, images too, from a result that is also structured.
      const hidesPictures = result.pictures?.length && /codex/i.test(clientName(server, context));
      return { ...resultOf(result), ...(hidesPictures && { structuredContent: undefined }) };
    } catch (error) {
      return resultOf(refusal(problemOf(explainDenial(error))));
    } finally {
      call?.end();
    }
  }
}

/** A schema that the SDK lists and does not enforce, so that wrong arguments get a refusal like any other. */
function unchecked({ parameters }: Tool): StandardSchemaWithJSON {
  const listed = (): Record<string, unknown> => jsonSchemaOf(parameters);
  const jsonSchema = { input: listed, output: listed };
  return { "~standard": { version: 1, vendor: "errand", validate: (value) => ({ value }), jsonSchema } };
}

function resultOf({ text, facts, isError, pictures = [] }: Finished): CallToolResult {
  return { content: [{ type: "text", text }, ...pictures], structuredContent: facts, isError };
}

function clientName({ server }: McpServer, { mcpReq }: ServerContext): string {
  return String(fields(fields(mcpReq.envelope)[CLIENT_INFO_META_KEY] ?? server.getClientVersion()).name);
}

/** A newer client says so with each call, and an older one when it connects. Naming no mode means forms. */
function takesForms({ server }: McpServer, { mcpReq }: ServerContext): boolean {
  const { elicitation } = fields(
    fields(mcpReq.envelope)[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities(),
  );
  return isFields(elicitation) && ("form" in elicitation || !("url" in elicitation));
}
