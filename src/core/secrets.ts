const SECRET_NAME = /(KEY|TOKEN|SECRET|CREDENTIAL)S?(_|$)/i;
// The short words count only where they stand alone, or PATH, BYPASS_LIST and PASS_THROUGH would.
const TOKEN_NAME = /(^|_)PAT\d*(_|$)/i;
const PASSWORD_NAME = /PASS(W(OR)?D|PHRASE)S?\d*(_|$)|_(PASS|PWD?)\d*(_|$)|^(DB|PG|SSH|SMTP)?PASS$/i;
const NAMES_A_PLACE = /_(FILE|PATH|DIR|URL|ID|NAME)$|^GIT_CONFIG_KEY_/i;
// A base64 key may start with a slash too, but has no dot, dash or underscore, and mixes capitals with digits.
const LOOKS_LIKE_A_FILE =
  /\.(json|pem|key|p12|crt|pub|txt)$|^[/~](?![a-z+/=]*(?:[A-Z][A-Za-z+/=]*\d|\d[a-z\d+/=]*[A-Z])[A-Za-z\d+/=]*$)/;
// Shorter values ("true", "8192") would match ordinary text.
const SHORTEST_SECRET = 12;
// People choose shorter passwords. One that is no plain word or number is still unlikely in ordinary text.
const SHORT_PASSWORD = /^(?![\p{L}_-]+$|[\d.]+$).{6,}$/u;
// No quote, space or shell operator, so that masking neither breaks JSON nor hides a command from its approver.
const [USER, PASSWORD] = [/[\w.~%+@-]{0,100}/.source, /[\w.~%!$*+=^:@-]{0,200}/.source];
const URL_PASSWORD = new RegExp(`(://${USER}:)(${PASSWORD})@`, "g");
const UNFINISHED_URL = new RegExp(`:(/(/${USER}(:${PASSWORD})?)?)?$`);
const PLACEHOLDER = /^(|\$\w+|%\w+%?|\*+|x+|pass(word)?)$/i;
const SIGN_IN_ADDRESS = /https:\/\/[^\s"\\]{1,200}\?[^\s"\\]{0,2000}code_challenge=[^\s"\\]*/g;
const MASK = "[redacted]";

/** Keeps the keys in an environment, passwords in URLs, and sign-in addresses out of whatever errand writes down. */
export class Secrets {
  readonly #values: string[];

  constructor(env: Variables) {
    this.#values = Object.entries(env)
      .flatMap(([name, value = ""]) => (isSecret(name, value) ? [value] : passwordsIn(value)))
      .flatMap((value) => [...new Set([value, JSON.stringify(value).slice(1, -1)])])
      .sort((a, b) => b.length - a.length);
  }

  hide(text: string): string {
    return withoutPasswords(this.#hideKnown(text));
  }

  #hideKnown(text: string): string {
    const hidden = this.#values.reduce((rest, value) => rest.replaceAll(value, MASK), text);
    return hidden.includes("code_challenge=") ? hidden.replace(SIGN_IN_ADDRESS, "[sign-in address]") : hidden;
  }

  /** A copy of plain data with every string in it masked. */
  hideIn<T>(data: T): T {
    return JSON.parse(JSON.stringify(data, (_, value) => (typeof value === "string" ? this.hide(value) : value)));
  }

  /** For text that arrives in pieces: an ending that may be the start of a secret is held back until it is known. */
  stream(): { push(piece: string): string; flush(): string } {
    let held = "";
    return {
      push: (piece) => {
        const text = this.#hideKnown(held + piece);
        const unfinished = UNFINISHED_URL.exec(text.slice(-310))?.[0].length ?? 0;
        const safe = text.length - Math.max(unfinished, ...this.#values.map((value) => overlap(text, value)));
        held = text.slice(safe);
        return withoutPasswords(text.slice(0, safe));
      },
      flush: () => {
        const rest = held;
        held = "";
        return withoutPasswords(rest);
      },
    };
  }
}

type Variables = Readonly<Record<string, string | undefined>>;

/** The secrets of a run: those in its environment, and the keys that errand has stored. */
export function secretsOf({ env, keys }: { env: Variables; keys: Variables }): Secrets {
  return new Secrets({ ...env, ...keys });
}

/** A key as it may be shown: enough to tell two apart. */
export function masked(key: string): string {
  return `${"•".repeat(8)}${key.length >= 20 ? key.slice(-4) : ""}`;
}

function isSecret(name: string, value: string): boolean {
  if (NAMES_A_PLACE.test(name) || LOOKS_LIKE_A_FILE.test(value)) return false;
  if (PASSWORD_NAME.test(name)) return isTelling(value);
  return (SECRET_NAME.test(name) || TOKEN_NAME.test(name)) && value.length >= SHORTEST_SECRET;
}

/** Whether a password can be masked wherever it appears. */
function isTelling(password: string): boolean {
  return password.length >= SHORTEST_SECRET || SHORT_PASSWORD.test(password);
}

/** The password of a URL such as DATABASE_URL's, as it is written there and as a program would print it alone. */
function passwordsIn(value: string): string[] {
  const written = /:\/\/[^\s/:]*:([^\s/]+)@/.exec(value)?.[1];
  return written ? [written, percentDecoded(written)].filter(isTelling) : [];
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function withoutPasswords(text: string): string {
  return text.replace(URL_PASSWORD, (url, start, password) => (PLACEHOLDER.test(password) ? url : `${start}${MASK}@`));
}

/** The length of the longest ending of `text` that `secret` starts with. */
function overlap(text: string, secret: string): number {
  const first = secret.charAt(0);
  for (let at = text.indexOf(first, text.length - secret.length + 1); at !== -1; at = text.indexOf(first, at + 1)) {
    if (secret.startsWith(text.slice(at))) return text.length - at;
  }
  return 0;
}
