import { isAbsolute, join } from "node:path";
import { keyFile } from "../../config/media.ts";
import type { Env } from "../../drivers/setup.ts";
import { listFolder } from "../../system/files.ts";
import { withoutUsers } from "./variables.ts";

const words = (...lines: string[]): string[] => lines.join(" ").split(" ");

const IN_HOME = words(
  ".ssh .gnupg .netrc .authinfo .pgpass .my.cnf .git-credentials .git-credential-cache .password-store .pki .env .envrc",
  ".aws .azure .kube .docker .oci .boto .s3cfg .gsutil .terraform.d .terraformrc .vault-token .pulumi .fly .wrangler",
  ".pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml .m2/settings.xml .gradle/gradle.properties",
  ".composer/auth.json .nuget/NuGet .bundle/config .cache/huggingface/token .databrickscfg .sentryclirc",
  ".mozilla .thunderbird .librewolf .var/app snap .claude .claude.json .codex .pi .gemini .qwen .kimi .cursor .copilot",
  ".continue .aider.conf.yml .bash_history .zsh_history .python_history .node_repl_history .psql_history",
);
const IN_CONFIG = words(
  "git/credentials gh glab-cli hub gcloud doctl hcloud rclone containers helm op sops netlify configstore .wrangler",
  "pypoetry/auth.toml composer/auth.json google-chrome google-chrome-beta chromium BraveSoftware microsoft-edge vivaldi",
  "opera mozilla Code Cursor Slack discord Signal Bitwarden 1Password github-copilot Claude goose",
);
const IN_DATA = words("keyrings kwalletd python_keyring uv/credentials com.vercel.cli fish/fish_history atuin amp");
/** The variables that move one of those. */
const MOVED_BY = words(
  "AWS_CONFIG_FILE AZURE_CONFIG_DIR CLOUDSDK_CONFIG DOCKER_CONFIG GH_CONFIG_DIR GNUPGHOME PASSWORD_STORE_DIR",
);

/** The files and folders in which credentials are usually kept. They need not exist. */
export function secretPlaces(home: string, env: Env): string[] {
  const under = (folders: (string | undefined)[], names: string[]): string[] =>
    folders.flatMap((folder) => (folder ? names.map((name) => join(folder, name)) : []));
  return [
    ...under([home], IN_HOME),
    ...under([join(home, ".config"), env.XDG_CONFIG_HOME], IN_CONFIG),
    ...under([join(home, ".local", "share"), env.XDG_DATA_HOME], IN_DATA),
    ...under([env.CARGO_HOME], ["credentials", "credentials.toml"]),
    ...MOVED_BY.flatMap((name) => env[name] ?? []),
    keyFile(),
  ].filter((path) => isAbsolute(path));
}

/** A project's own secrets, which a worktree does not get unless the project says so. */
export function secretsOfProject(root: string): string[] {
  return listFolder(root).flatMap((name) => (/^\.env(rc|\..*)?$/.test(name) ? join(root, name) : []));
}

/** Settings that a run needs, such as its registry, in files that may hold a token too. */
export function mixedSettings(home: string, env: Env): string[] {
  const config = env.XDG_CONFIG_HOME || join(home, ".config");
  return [
    ...words(".npmrc .yarnrc .yarnrc.yml .bunfig.toml .gitconfig .pip/pip.conf .condarc").map((name) =>
      join(home, name),
    ),
    ...words(".bashrc .bash_profile .profile .zshrc .zshenv .zprofile").map((name) => join(home, name)),
    ...words("git/config pnpm/rc pnpm/auth.ini pip/pip.conf uv/uv.toml go/env fish/config.fish").map((name) =>
      join(config, name),
    ),
    join(env.CARGO_HOME || join(home, ".cargo"), "config.toml"),
    ...["npm_config_userconfig", "NPM_CONFIG_USERCONFIG", "PIP_CONFIG_FILE", "GIT_CONFIG_GLOBAL"].flatMap(
      (name) => env[name] || [],
    ),
  ];
}

// A name that says "secret", and a value that is written out. One that names a variable, as in `${NPM_TOKEN}`, stays.
const SECRET_SETTING =
  /((?:token|_auth|authident|passw(?:or)?d|\bpass|secret|_key|extraheader)\w*"?[ \t]*(?:[=:][ \t]*|(?<=")[ \t]+))("[^"$\n][^"\n]*"|'[^'\n]*'|[^\s"'$][^\n;]*)/gi;

/** The text of such a file without its secrets. Its syntax stays whole. */
export function scrubbed(settings: string): string {
  return withoutUsers(settings).replace(SECRET_SETTING, '$1""');
}
