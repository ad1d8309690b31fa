// Stands in for the services that renew a login. The agents name those by fixed addresses, so this is a proxy on
// loopback, with a certificate that only one lab trusts. It answers every request itself and passes nothing on.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TLSSocket } from "node:tls";
import { onTestFinished } from "vitest";

const HOSTS = ["platform.claude.com", "api.anthropic.com"];

/** The result counts its `renewals`. Each takes `delayMs`, and with `refuses` ends as that of a revoked login does. */
export async function startIssuer(lab, { delayMs = 0, refuses = false } = {}) {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(lab.home, name));
  lab.sh(
    `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=lab -keyout ${key} -out ${cert} \
      -addext subjectAltName=${HOSTS.map((host) => `DNS:${host}`)}`,
  );
  const issuer = { renewals: 0 };
  const server = createServer(async (request, response) => {
    const answer = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (!request.url.endsWith("/oauth/token")) return answer(404, {});
    issuer.renewals++;
    await sleep(delayMs);
    if (refuses)
      return answer(400, { error: "invalid_grant", error_description: "Refresh token not found or invalid" });
    answer(200, {
      access_token: "new-access",
      refresh_token: "new-refresh",
      expires_in: 28_800,
      scope: "user:inference user:profile",
    });
  });
  const tunnels = new Set();
  server.on("connect", (_, socket) => {
    tunnels.add(socket.on("error", () => {}));
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    server.emit("connection", new TLSSocket(socket, { isServer: true, key: lab.read(key), cert: lab.read(cert) }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  Object.assign(lab.env, {
    HTTPS_PROXY: `http://127.0.0.1:${server.address().port}`,
    NO_PROXY: "127.0.0.1",
    CODEX_REFRESH_TOKEN_URL_OVERRIDE: `http://127.0.0.1:${server.address().port}/oauth/token`,
    NODE_EXTRA_CA_CERTS: cert,
  });
  onTestFinished(() => {
    for (const socket of tunnels) socket.destroy();
    server.close();
  });
  return issuer;
}

const token = (claims) => `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.x`;

const LOGINS = {
  codex: [
    ".codex/auth.json",
    (expiresAt) => ({
      auth_mode: "chatgpt",
      tokens: {
        id_token: token({}),
        access_token: token({ exp: expiresAt / 1000 }),
        refresh_token: "old-refresh",
        account_id: "lab",
      },
      last_refresh: "2020-01-01T00:00:00Z",
    }),
  ],
  claude: [
    ".claude/.credentials.json",
    (expiresAt) => ({
      claudeAiOauth: {
        accessToken: "old-access",
        refreshToken: "old-refresh",
        expiresAt,
        scopes: ["user:inference", "user:profile"],
        subscriptionType: "max",
      },
    }),
  ],
  pi: [
    ".pi/agent/auth.json",
    (expires) => ({ anthropic: { type: "oauth", access: "old-access", refresh: "old-refresh", expires } }),
  ],
};

/** Signs an agent in with a subscription, in place of the lab's key. Returns the path of the login. */
export function subscribe(lab, agent, expiresAt = 1000) {
  delete lab.env.ANTHROPIC_API_KEY;
  if (agent === "pi") {
    // The scripted model serves this protocol only under claude's name.
    lab.write(join(lab.home, ".pi/agent/models.json"), {
      providers: { anthropic: { baseUrl: lab.env.ANTHROPIC_BASE_URL } },
    });
    lab.write(join(lab.home, ".pi/agent/settings.json"), { defaultProvider: "anthropic" });
  }
  if (agent === "codex") lab.sh(`sed -i.old "s/^env_key.*/requires_openai_auth = true/" ~/.codex/config.toml`);
  const [file, login] = LOGINS[agent];
  return lab.write(join(lab.home, file), login(expiresAt));
}
