import type { Problem } from "../../../core/failure.ts";

const token = new URLSearchParams(location.search).get("token") ?? "";

export function addressOf(path: string, query: Record<string, string> = {}): string {
  return `${path}?${new URLSearchParams({ ...query, token })}`;
}

/** The server's answer. It throws the sentences of a refusal. With a `body`, it is an action. */
export async function ask<T>(path: string, body?: string): Promise<T> {
  const response = await fetch(addressOf(path), body === undefined ? {} : { method: "POST", body });
  if (response.ok) return response.json();
  const isJson = response.headers.get("content-type")?.includes("json");
  throw new Error(isJson ? sentencesOf((await response.json()).error) : await response.text());
}

export function sentencesOf({ message, remedy }: Problem): string {
  return `${message} ${remedy}`;
}
