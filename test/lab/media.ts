// Small media files, and loopback servers whose replies follow the reference of Gemini's API and of OpenAI's.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { crc32, deflateSync } from "node:zlib";
import { onTestFinished } from "vitest";
import { wavOf } from "../../src/features/media/wav.ts";

export const GEMINI_KEY = "dummy-gemini-key-0123456789-wxyz";

/** A real PNG of one grey pixel. */
export function png(grey = 0) {
  const word = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (name, data) => {
    const named = Buffer.concat([Buffer.from(name), data]);
    return Buffer.concat([word(data.length), named, word(crc32(named))]);
  };
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.concat([word(1), word(1), Buffer.from([8, 0, 0, 0, 0])])),
    chunk("IDAT", deflateSync(Buffer.from([0, grey]))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

/** Samples of a tone at 16 kHz. */
export function tone(seconds, volume = 8000) {
  const samples = Int16Array.from({ length: seconds * 16_000 }, (_, at) => volume * Math.sin(at / 6));
  return Buffer.from(samples.buffer);
}

export const wav = (samples) => wavOf({ samples, rate: 16_000, channels: 1 });

/** The start of an MP4 file, padded to a size. */
export const mp4 = (size = 1000) => Buffer.concat([Buffer.from("\0\0\0\x18ftypmp42\0\0\0\0mp42isom", "latin1")], size);

/** A reply of Gemini's with these parts; a string is a text part. */
export const candidate = (parts, more = {}) => ({
  candidates: [
    {
      content: {
        role: "model",
        parts: [parts].flat().map((part) => (typeof part === "string" ? { text: part } : part)),
      },
      finishReason: "STOP",
      ...more,
    },
  ],
  usageMetadata: { promptTokenCount: 30, candidatesTokenCount: 7, totalTokenCount: 37 },
  modelVersion: "gemini-scripted",
});

export const inline = (bytes, mimeType) => ({ inlineData: { mimeType, data: bytes.toString("base64") } });

export const geminiError = (code, status, message) =>
  Response.json({ error: { code, status, message } }, { status: code });

/**
 * A server for one test. `respond` gets `{ method, path, headers, bytes, body }` and returns a Response, or a value
 * to send as JSON. `requests` lists what it was sent.
 */
export async function serve(respond) {
  const requests = [];
  const server = createServer(async (incoming, outgoing) => {
    const bytes = await buffer(incoming).catch(() => Buffer.alloc(0));
    const isJson = /json/.test(incoming.headers["content-type"]) && bytes[0] === 123;
    const { method, url: path, headers } = incoming;
    const request = { method, path, headers, bytes, body: isJson ? JSON.parse(bytes) : undefined };
    requests.push(request);
    const reply = await respond(request);
    const response = reply instanceof Response ? reply : Response.json(reply);
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    outgoing.end(Buffer.from(await response.arrayBuffer()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => new Promise((resolve) => server.close(resolve).closeAllConnections()));
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

/**
 * Points a lab at a Gemini that takes GEMINI_KEY, and gives the lab that key unless `keyed` is false. Its `reply`
 * answers each generateContent, and `asked()` lists those.
 */
export async function startGemini(lab, reply = () => candidate("ok"), { keyed = true } = {}) {
  const file = (state) => ({ name: "files/one", uri: `${gemini.url}/files/one`, state });
  const gemini = await serve((request) => {
    const { method, path, headers } = request;
    if (path === "/resumable") {
      const status = headers["x-goog-upload-command"].includes("finalize") ? "final" : "active";
      return Response.json({ file: file("PROCESSING") }, { headers: { "x-goog-upload-status": status } });
    }
    if (headers["x-goog-api-key"] !== GEMINI_KEY)
      return geminiError(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.");
    if (path.startsWith("/upload/"))
      return Response.json({}, { headers: { "x-goog-upload-url": `${gemini.url}/resumable` } });
    if (path.endsWith("/files/one")) return method === "DELETE" ? {} : file("ACTIVE");
    return path.endsWith(":generateContent") ? gemini.reply(request) : { name: path.replace(/.*\/models/, "models") };
  });
  Object.assign(lab.env, { GOOGLE_GEMINI_BASE_URL: gemini.url }, keyed && { GEMINI_API_KEY: GEMINI_KEY });
  return Object.assign(gemini, {
    reply,
    asked: () => gemini.requests.filter(({ path }) => path.endsWith(":generateContent")),
  });
}

/** A play for the stand-in for agy: it leaves `data.image`, given as base64, where agy's image tool would. */
export const paint = ({ init, fs, option, data, tool, say, end }) => {
  init();
  const folder = `${process.env.HOME}/.gemini/antigravity-cli/brain/${option("--conversation") ?? `conversation-${process.pid}`}`;
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(`${folder}/picture_${Date.now()}.jpg`, Buffer.from(data.image, "base64"));
  tool("generate_image", {});
  say("Here it is.");
  end();
};
