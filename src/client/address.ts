import { Failure } from "../core/failure.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** A gateway's base URL in its one form, from how a person typed it. It throws for one that a token must not go to. */
export function baseOf(typed: string): string {
  const trimmed = typed.trim();
  const hasScheme = /^[a-z][a-z\d+.-]*:\/\//i.test(trimmed);
  const spelled = hasScheme
    ? trimmed
    : `${LOOPBACK.test(trimmed.replace(/(:\d+)?(\/.*)?$/, "")) ? "http" : "https"}://${trimmed}`;
  const url = URL.canParse(spelled) ? new URL(spelled) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || /[?#]/.test(url.href)) {
    // It is not repeated, since it may hold a password.
    throw new Failure("usage", "The gateway's address is not a plain web address.", {
      remedy: "Write it like https://gateway.example.com.",
    });
  }
  if (url.protocol === "http:" && !LOOPBACK.test(url.hostname)) {
    throw new Failure("usage", `A token would go to ${url.host} unencrypted.`, {
      remedy: "Use its https:// address, or an SSH tunnel to localhost.",
    });
  }
  return url.href.replace(/\/+$/, "");
}
