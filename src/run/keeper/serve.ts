import type { Socket } from "node:net";
import { firstMessage, sendMessage } from "../../system/socket.ts";
import type { Job } from "../job.ts";
import type { Message, Reply } from "./protocol.ts";

/** A message that gets one reply. */
export type Question = Exclude<Message, { op: "watch" }>;

/** The keeper's side of one connection. `answer` is given the job that a question is about, if it is among `jobs`. */
export async function serve(
  socket: Socket,
  jobs: ReadonlyMap<string, Job>,
  answer: (question: Question, job: Job | undefined) => Reply,
): Promise<void> {
  const message = await firstMessage<Message>(socket);
  const job = message && "run" in message ? jobs.get(message.run) : undefined;
  if (message?.op === "watch" && job) return job.watch(socket, message.attends);
  if (message && message.op !== "watch") {
    const reply = answer(message, job);
    // The recorder writes the decision first, or its maker could find the approval still waiting and ask again.
    if (reply.decided) await new Promise(setImmediate);
    sendMessage(socket, reply);
  }
  socket.end();
}
