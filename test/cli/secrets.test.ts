import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Secrets } from "../../src/core/secrets.ts";
import { obey } from "../lab/agy.ts";
import { agyLab } from "../lab/testing.ts";

test("tokens and passwords that a check or an agent prints are stored nowhere", async () => {
  const lab = await agyLab(obey);
  const env = { GH_PAT: "dummy0123456789", DB_PASS: "hunter2", DATABASE_URL: "postgres://app:tr0ub4dor@db/shop" };
  lab.write("url", "https://me:letmein@example.com/x");
  const print = 'echo "$GH_PAT $DB_PASS $DATABASE_URL $(cat url) $PATH"';
  const { checks, answer } = await lab.run(["--posture", "autonomous", "--check", print, print], { env });

  const shown = `[redacted] [redacted] postgres://app:[redacted]@db/shop https://me:[redacted]@example.com/x ${lab.env.PATH}\n`;
  expect([lab.read(checks[0].log), answer]).toEqual([shown, shown]);
  expect(lab.sh('grep -rlE "dummy0123|hunter2|tr0ub4dor|letmein" "$ERRAND_HOME" || true')).toBe("");
});

test("a variable is a secret by whole words of its name", () => {
  const isMasked = (name) => new Secrets({ [name]: "some-long-value-1" }).hide("some-long-value-1") === "[redacted]";
  const secret = "PAT GITHUB_PAT_CI gh_pat DB_PASS_PROD SSHPASS MYSQL_PWD PGPASSWORD GPG_PASSPHRASE".split(" ");
  const ordinary = "PATH GOPATH PATTERN COMPAT_MODE BYPASS COMPASS_ENV PASS_THROUGH PWD OLDPWD DB_PASS_FILE".split(" ");

  expect([...secret, ...ordinary].filter(isMasked)).toEqual(secret);
});

test.for([
  [{ DB_PASS: "postgres" }, "postgres is up"],
  [{ FIRST_PASS: "100000" }, "100000 rows"],
  [{ URL: "redis://:p%40ss-w0rd@cache" }, "AUTH p@ss-w0rd", "AUTH [redacted]"],
  [{ URL: "mysql://root:a&b(c)@db" }, "mysql://root:a&b(c)@db", "mysql://root:[redacted]@db"],
  [{}, "amqp://me@corp:p@ss@mq:5672", "amqp://me@corp:[redacted]@mq:5672"],
  [{}, "http://localhost:3000/@me ssh://git@host:22/x git@host:x.git"],
  [{}, "postgres://user:password@db postgres://user:$PASS@db"],
  [{}, "curl http://a:$(reboot)@b http://a:b;reboot;@c"],
  [{}, '{"url":"http://host:80","mail":"a@b"}'],
])("with %j, `%s` keeps what is no secret", ([env, text, shown = text]) => {
  expect(new Secrets(env).hide(text)).toBe(shown);
});

test("a password in a URL is masked however the text is cut", () => {
  const text = "at: https://me:p@ss@example.com:8080/x and redis://:secret@cache";
  fc.assert(
    fc.property(fc.integer({ min: 1, max: text.length }), (size) => {
      const stream = new Secrets({}).stream();
      const pieces = text.match(new RegExp(`.{1,${size}}`, "g"));
      expect(pieces.map(stream.push).join("") + stream.flush()).toBe(
        "at: https://me:[redacted]@example.com:8080/x and redis://:[redacted]@cache",
      );
    }),
  );
});
