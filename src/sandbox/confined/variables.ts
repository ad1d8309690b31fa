const SECRET_NAME =
  /(KEY|TOKEN|SECRET|CREDENTIAL|PASSW(OR)?D|PASSPHRASE)S?\d*(_|$)|(^|_)(PAT|PASS|AUTH|COOKIE|CREDS|DSN|JWT|WEBHOOK)\d*(_|$)|_PWD?$|^(PG|SSH|DB)PASS|^(OP|BW)_SESSION/i;
/** These lead to the user's other programs, or to a file of credentials. */
const LEADS_OUT =
  /^(DBUS_SESSION_BUS_ADDRESS|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|TMUX|DOCKER_HOST|KUBECONFIG|NETRC|(GIT|SSH)_ASKPASS|GPG_AGENT_INFO|\w+_IPC_\w+)$/;
const SECRET_VALUE =
  /^(gh[opsur]_|github_pat_|glpat-|sk-|xox[abp]-|npm_|pypi-|AKIA)[\w-]{16}|PRIVATE KEY-----|authorization:/i;
const USER_IN_ADDRESS = /(?<=:\/\/)(?!\$\{)([^\s/@"']*:[^\s/"']*|[\w-]{20,})@/g;
const PROXY = /^(https?|all|no|ftp)_proxy$/i;

/** An environment without its secrets, except those that are `kept`. A name there that ends in `*` is a start. */
export function withoutSecrets(env: Record<string, string>, kept: readonly string[]): Record<string, string> {
  const isKept = (name: string): boolean =>
    kept.some((each) => (each.endsWith("*") ? name.startsWith(each.slice(0, -1)) : name === each));
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => {
      if (PROXY.test(name)) return [];
      if (isKept(name)) return [[name, value]];
      // git refuses to start if one of a counted set is missing.
      if (/^GIT_CONFIG_(KEY|VALUE)_/.test(name)) return [[name, SECRET_VALUE.test(value) ? "" : withoutUsers(value)]];
      const isSecret = SECRET_NAME.test(name) || LEADS_OUT.test(name) || SECRET_VALUE.test(value);
      return isSecret ? [] : [[name, withoutUsers(value)]];
    }),
  );
}

/** A text without the passwords and tokens in its addresses. */
export function withoutUsers(text: string): string {
  return text.replace(USER_IN_ADDRESS, "");
}
