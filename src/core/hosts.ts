// A host as users allow one: `example.com`, `*.example.com` or `[::1]`, each with or without `:PORT`.

const HOST = /^((?:\*\.)?[a-z\d_](?:[a-z\d_.-]*[a-z\d_])?|\[[a-f\d:.]+\])(?::([1-9]\d{0,4}))?$/;
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

export interface Host {
  name: string;
  /** Undefined for every port. */
  port: number | undefined;
}

/** The usual spelling of a host, which may have been given as an address. Undefined if it is neither. */
export function hostOf(given: string): string | undefined {
  const typed = given.trim().toLowerCase();
  // An address stands for its own port alone only where that says something: a whole site may use both 80 and 443.
  const url = /^(http|ws)s?:\/\//.test(typed) && URL.canParse(typed) ? new URL(typed) : undefined;
  const usualPort = url && !url.port && isLoopback(url.hostname) ? (url.protocol.endsWith("s:") ? ":443" : ":80") : "";
  const host = url ? url.host + usualPort : typed;
  return HOST.test(host) && (partsOf(host).port ?? 0) < 2 ** 16 ? host : undefined;
}

export function partsOf(host: string): Host {
  const [, name = "", port] = HOST.exec(host) ?? [];
  return { name, port: port ? Number(port) : undefined };
}

export function isLoopback(name: string): boolean {
  return LOOPBACK.includes(name);
}

/** Whether allowing one host allows another. */
export function coversHost(allowed: string, wanted: string): boolean {
  const [own, other] = [partsOf(allowed), partsOf(wanted)];
  const isNamed = own.name.startsWith("*.")
    ? other.name.endsWith(own.name.slice(1))
    : own.name === other.name || (isLoopback(own.name) && isLoopback(other.name));
  return other.name !== "" && isNamed && (own.port === undefined || own.port === other.port);
}
