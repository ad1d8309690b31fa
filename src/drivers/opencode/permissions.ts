import type { Settings } from "../setup.ts";

/** The last rule that matches wins. */
export function rulesOf({ edits, looks, addDirs }: Settings): object {
  if (edits === "anywhere") return { "*": "allow", question: "deny" };
  const rest = edits === "none" ? "deny" : "ask";
  return {
    "*": rest,
    ...(looks && { bash: "ask" }),
    // opencode guards .env files by default, and that stays.
    read: { "*": "allow", "*.env": "ask", "*.env.*": "ask", "*.env.example": "allow" },
    ...Object.fromEntries(["grep", "glob", "list", "todowrite", "skill"].map((tool) => [tool, "allow"])),
    external_directory: { "*": "ask", ...Object.fromEntries(addDirs.map((dir) => [`${dir}/*`, "allow"])) },
    // A subagent would run under permissions of its own.
    task: "deny",
    question: "deny",
  };
}
