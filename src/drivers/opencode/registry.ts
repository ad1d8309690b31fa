/**
 * Given any plugin, opencode first waits to install a package into its config folder, and with no registry in reach
 * that takes minutes. errand's plugins need no package, but the user's may, so the attempt is kept and made short.
 * npm ignores the case of these names, and this spelling leaves the user's own variables in place.
 */
export const BRIEF_INSTALL = { Npm_Config_Fetch_Retries: "0", Npm_Config_Fetch_Timeout: "5000" };

/**
 * A plugin that keeps those limits from everything else. It cannot drop them when it loads, because opencode
 * tries the install again for the session. MCP servers start in between, and npm ignores an empty value.
 */
export const END_BRIEF_INSTALL = `const limits = ${JSON.stringify(Object.keys(BRIEF_INSTALL))};
const lift = async () => limits.forEach((name) => delete process.env[name]);
export const EndBriefInstall = async () => ({
  config: async ({ mcp = {} }) => {
    for (const server of Object.values(mcp).filter(({ type }) => type === "local"))
      server.environment = { ...Object.fromEntries(limits.map((name) => [name, ""])), ...server.environment };
  },
  "chat.message": lift,
  "shell.env": lift,
});
`;

/**
 * A short command begins that install too, and may exit while it holds the lock. The next run would then wait
 * a minute for the lock to go stale, so the command keeps its locks elsewhere, and downloads nothing.
 */
export function queryVariables(folder: string): Record<string, string> {
  return { XDG_STATE_HOME: folder, Npm_Config_Offline: "true" };
}
