import { type Account, login, logout, whoami } from "../../api/login.ts";
import type { Choice } from "../../client/access.ts";
import { counted } from "../../core/printable.ts";
import { openBrowser } from "../../system/browser.ts";
import type { Json } from "./options.ts";
import { readSecret } from "./secret.ts";
import type { Output, Terminal } from "./terminal.ts";

type Options = Choice & Json;

export async function loginCommand(
  terminal: Terminal,
  { json, ...choice }: Options & { device?: boolean },
): Promise<void> {
  const { out, err } = terminal;
  const token = choice.token === "-" ? await readSecret(terminal) : choice.token;
  const account = await login({ ...choice, token }, (address, code) => {
    err.line(
      code
        ? `On any device, open ${address}\nand enter the code ${code}`
        : `Approve this login in your browser. If none opens, go to:\n${address}`,
    );
    if (!code) openBrowser(address);
  });
  if (process.env.ERRAND_TOKEN || process.env.AGENTIIS_TOKEN)
    err.warn("a token in ERRAND_TOKEN or AGENTIIS_TOKEN outranks this login.");
  printAccount(out, account, json);
}

export async function whoamiCommand({ out }: Terminal, { json, ...choice }: Options): Promise<void> {
  printAccount(out, await whoami(choice), json);
}

export async function logoutCommand(
  { out, err }: Terminal,
  { json, ...choice }: Options & { all?: boolean },
): Promise<void> {
  const result = await logout(choice);
  for (const warning of result.warnings) err.warn(warning);
  if (json) return out.json(result);
  out.line(result.revoked === null ? "You were not logged in." : `Logged out of ${result.base}.`);
  if (choice.all) out.line(`Removed ${counted(result.sessions.length, "local session")}.`);
}

function printAccount(out: Output, account: Account, json: boolean | undefined): void {
  const { base, user, agents, budgets } = account;
  const lines = [
    `Logged in to ${base} as ${user.name === user.email ? user.email : `${user.name} <${user.email}>`}, with ${counted(agents, "agent")}.`,
    ...budgets.map(budgetLine),
    ...(budgets.length === 0 ? ["No budget applies."] : []),
  ];
  if (json) out.json(account);
  else out.line(lines.join("\n"));
}

function budgetLine({ agent, unit, period, amount, left, refuses = [] }: Account["budgets"][number]): string {
  const sum = (value: number): string => (unit === "usd" ? `$${+value.toFixed(4)}` : `${value} ${unit}`);
  const refusal = refuses.length > 0 ? ` It refuses every ask of ${new Intl.ListFormat("en").format(refuses)}.` : "";
  return `${agent ? `${agent}'s` : "Your"} budget for the ${period}: ${sum(left)} left of ${sum(amount)}.${refusal}`;
}
