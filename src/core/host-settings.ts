// What a host or git reads from a project, and may then run or obey without asking.

const FOLDERS = "git husky githooks claude codex opencode pi gemini agents? cursor vscode windsurf zed kiro roo qwen";
const FILES = [
  String.raw`\.(mcp|errand)\.json`,
  String.raw`opencode\.jsonc?`,
  String.raw`\.git(config|modules)`,
  String.raw`\.pre-commit-config\.ya?ml`,
  String.raw`\.?lefthook(-local)?\.\w+`,
  String.raw`\.github/hooks`,
];
const SETTING = new RegExp(`(^|/)(\\.(${FOLDERS.replaceAll(" ", "|")})|${FILES.join("|")})(/|$)`, "i");
/** claude keeps whole checkouts there. */
const CHECKOUT = /^(.*\/)?\.claude\/worktrees\/[^/]+(\/|$)/;

/** Whether a path, relative to a project and with forward slashes, is or lies in the settings or hooks of a host or git. */
export function isHostSetting(route: string): boolean {
  return SETTING.test(route.replace(CHECKOUT, ""));
}
