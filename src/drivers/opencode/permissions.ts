import type { Settings } from "../driver.ts";

/** The last rule that matches wins. */
export function permissionsOf({ posture, addDirs }: Settings): object {
  if (posture === "autonomous") return { "*": "allow", question: "deny" };
  const rest = posture === "readonly" ? "deny" : "ask";
  return {
    "*": rest,
    // opencode guards .env files by default, and that stays.
    read: { "*": "allow", "*.env": "ask", "*.env.*": "ask", "*.env.example": "allow" },
    ...Object.fromEntries(["grep", "glob", "list", "todowrite", "skill"].map((tool) => [tool, "allow"])),
    external_directory: { "*": "ask", ...Object.fromEntries(addDirs.map((dir) => [`${dir}/*`, "allow"])) },
    // A subagent would run under permissions of its own.
    task: "deny",
    question: "deny",
  };
}
