import { isAPIError } from "better-auth/api";
import type { Problem } from "errand";
import { Refusal } from "../core/refusal.ts";
import { DISABLED } from "../store/users.ts";

const problem = (message: string, remedy: string): Problem => ({ code: "unauthenticated", message, remedy });

const WRONG = problem("The address or the password is wrong.", "Try again, or ask the operator for a new password.");

/** By better-auth's codes. A provider's own words are never shown, since anyone can put them in an address. */
const PROBLEMS = new Map<string, Problem>(
  Object.entries({
    invalid_email: WRONG,
    invalid_email_or_password: WRONG,
    password_too_long: WRONG,
    invalid_password: problem("The current password is wrong.", "Try again."),
    disabled: DISABLED,
    signup_disabled: problem(
      "You have no account here, and sign-up is closed.",
      "Ask the operator to add your address.",
    ),
    user_already_exists_use_another_email: problem("That address has an account already.", "Sign in instead."),
    account_not_linked: problem(
      "That address has an account, but either it or your provider has not verified the address.",
      "Sign in with its password, or ask the operator.",
    ),
    email_not_found: problem("Your provider did not give your address.", "Ask the operator to allow the email scope."),
    access_denied: problem("The sign-in was declined at your provider.", "Try again."),
    provider_not_found: problem("The sign-in provider cannot be reached.", "Try again, or tell the operator."),
  }),
);

export function signInProblem(code: string): Problem {
  return (
    PROBLEMS.get(code.toLowerCase()) ??
    problem("The sign-in did not finish.", "Try again. If it keeps failing, the operator will find why in the log.")
  );
}

/** Rethrows what better-auth refused in the gateway's words. */
export function rethrowAsRefusal(error: unknown): never {
  if (!isAPIError(error) || error.statusCode >= 500) throw error;
  throw new Refusal(403, signInProblem(error.body?.code ?? ""));
}
