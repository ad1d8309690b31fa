/**
 * Given any plugin, opencode first waits to install a package into its config folder, and with no registry in reach
 * that takes minutes. errand's plugins need no package, but the user's may, so the attempt is kept and made short.
 * npm ignores the case of these names, and this spelling leaves the user's own variables in place.
 */
export const BRIEF_INSTALL = { Npm_Config_Fetch_Retries: "0", Npm_Config_Fetch_Timeout: "10000" };

/** The start of a plugin. The wait is over when that loads, and no command or MCP server may inherit the limits. */
export const END_BRIEF_INSTALL = Object.keys(BRIEF_INSTALL)
  .map((name) => `delete process.env.${name};\n`)
  .join("");
