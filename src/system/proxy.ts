import type { Dispatcher } from "undici";

// A proxy is on another machine, where these names mean that machine.
const THIS_MACHINE = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

const dispatchers = new Map<boolean, Dispatcher>();

/** Whether the environment names a proxy that could apply to an address. `dispatcherFor` also reads NO_PROXY. */
export function mayBeProxied(url: string | URL): boolean {
  return Boolean(proxyFor("https") ?? proxyFor("http")) && !THIS_MACHINE.test(new URL(url).hostname);
}

/** undici's way to an address. */
export async function dispatcherFor(url: string | URL): Promise<Dispatcher> {
  const { Agent, EnvHttpProxyAgent } = await import("undici");
  const isProxied = mayBeProxied(url);
  // Plain HTTP is not tunnelled, because proxies commonly allow CONNECT only to port 443.
  const proxies = { httpProxy: proxyFor("http"), httpsProxy: proxyFor("https"), proxyTunnel: false };
  const dispatcher = dispatchers.get(isProxied) ?? (isProxied ? new EnvHttpProxyAgent(proxies) : new Agent());
  dispatchers.set(isProxied, dispatcher);
  return dispatcher;
}

/** Node's own `fetch` ignores the proxy variables, and gives up on a reply after 300 seconds. */
export async function proxiedFetch(url: string | URL, init: object): Promise<Response> {
  const { fetch } = await import("undici");
  // On each request, since an agent's own limits do not reach a proxy that is not tunnelled.
  // Bun puts its own fetch in undici's place, with dispatchers that are only stubs.
  const dispatcher = (await dispatcherFor(url)).compose?.(
    (dispatch) => (options, handler) => dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
  );
  return (await fetch(url, { ...init, dispatcher })) as unknown as Response;
}

/** For the remedy of a failed connection. It gives no value, which may hold a password. */
export function proxyAdvice(url: string | URL): string {
  return mayBeProxied(url) ? " Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY too." : "";
}

/** curl takes `host:port` alone, so people write that. */
function proxyFor(scheme: "http" | "https"): string | undefined {
  const address = process.env[`${scheme}_proxy`] || process.env[`${scheme.toUpperCase()}_PROXY`];
  return address ? (address.includes("://") ? address : `http://${address}`) : undefined;
}
