import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { createServer as createTlsServer } from "node:tls";
import { onTestFinished } from "vitest";

const RESOLVER = `const dns = require("node:dns");
const { lookup } = dns;
dns.lookup = (name, ...rest) => lookup(name.endsWith(".test") ? "127.0.0.1" : name, ...rest);`;

/**
 * A proxy for one test, whose `asked` lists each request line and its credentials. In the lab every name under
 * `.test` then leads to loopback, and `secure` gives a plain server there an HTTPS address.
 */
export async function startProxy(lab) {
  const asked = [];
  const note = ({ method, url, headers }) =>
    asked.push(`${method} ${url} ${atob(headers["proxy-authorization"]?.slice(6) ?? "")}`.trim());
  const proxy = createServer((incoming, outgoing) => {
    note(incoming);
    const { port, pathname: path } = new URL(incoming.url);
    const { method, headers } = incoming;
    const relay = (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    incoming.pipe(request({ host: "127.0.0.1", port, path, method, headers }, relay));
  }).on("connect", (incoming, socket) => {
    note(incoming);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    join(socket, incoming.url.split(":")[1]);
  });
  lab.sh(
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem " +
      "-subj /CN=lab -addext 'subjectAltName=DNS:*.corp.test'",
    { cwd: lab.dir },
  );
  lab.env.NODE_EXTRA_CA_CERTS = lab.path("../cert.pem");
  lab.env.NODE_OPTIONS = `--require ${lab.write("../resolver.cjs", RESOLVER)}`;
  const identity = { key: lab.read("../key.pem"), cert: lab.read("../cert.pem") };
  return {
    asked,
    address: `127.0.0.1:${await listen(proxy)}`,
    secure: async (url) =>
      `https://service.corp.test:${await listen(createTlsServer(identity, (socket) => join(socket, new URL(url).port)))}`,
  };
}

function join(socket, port) {
  pipeline(socket, connect(Number(port), "127.0.0.1"), socket, () => {});
}

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}
