import { betterAuth } from "better-auth";
import { APIError } from "better-auth/api";
import { genericOAuth } from "better-auth/plugins/generic-oauth";
import { newId } from "../core/ids.ts";
import type { Settings } from "../core/settings.ts";
import type { Store } from "../store/open.ts";
import { PASSWORD_LENGTH } from "../store/users.ts";

export const PROVIDER = "oidc";
/** The only route of better-auth's own that is served. The pages call the others as functions. */
export const CALLBACK = `/api/auth/callback/${PROVIDER}`;

export type Auth = ReturnType<typeof createAuth>;

/** The return type is inferred, since better-auth derives its API from the options. */
export function createAuth({ db, vault, log }: Store, { url, signUp, oidc }: Settings) {
  return betterAuth({
    baseURL: url,
    secret: vault.derive("accounts").toString("base64url"),
    database: { db, type: "postgres", transaction: true },
    telemetry: { enabled: false },
    // Its limits cover only its own routes, and are not shared between servers.
    rateLimit: { enabled: false },
    // Without the details that follow the message, which may hold a query's values or a provider's tokens.
    logger: { level: "warn", log: (_level, message) => log.warn({ detail: String(message) }, "accounts") },
    onAPIError: { throw: true, errorURL: `${url}/sign-in` },
    advanced: {
      cookiePrefix: "errand",
      useSecureCookies: url.startsWith("https:"),
      ipAddress: { disableIpTracking: true },
      database: { generateId: newId },
    },
    session: { expiresIn: 7 * 86_400, disableSessionRefresh: true },
    emailAndPassword: {
      enabled: true,
      disableSignUp: !signUp,
      minPasswordLength: PASSWORD_LENGTH.least,
      maxPasswordLength: PASSWORD_LENGTH.most,
    },
    // `role` is left out on purpose: what better-auth does not know, no form or provider's claim can set.
    user: { additionalFields: { disabled: { type: "boolean", input: false, defaultValue: false } } },
    account: {
      updateAccountOnSignIn: false,
      // With no trusted provider, an identity joins an account only if both sides have verified the address.
      accountLinking: { enabled: true, requireLocalEmailVerified: true, trustedProviders: [] },
    },
    databaseHooks: {
      account: {
        // The gateway never acts for a user at their provider, so it keeps nothing that could.
        create: { before: async () => ({ data: { accessToken: null, refreshToken: null, idToken: null } }) },
      },
      session: {
        create: {
          async before({ userId }, request) {
            // Not through `db`: this may be inside a transaction, and the embedded database has one connection.
            const user = await request?.context.internalAdapter.findUserById(userId);
            if (user && "disabled" in user && user.disabled)
              throw new APIError("FORBIDDEN", { code: "disabled", message: "The account is disabled." });
          },
        },
      },
    },
    plugins: oidc
      ? [
          genericOAuth({
            config: [
              {
                providerId: PROVIDER,
                discoveryUrl: `${oidc.issuer.replace(/\/$/, "")}/.well-known/openid-configuration`,
                clientId: oidc.clientId,
                clientSecret: oidc.clientSecret,
                // The method that OAuth requires every provider to support.
                authentication: "basic",
                scopes: ["openid", "email", "profile"],
                requireIdTokenVerification: true,
                disableProviderLogout: true,
                disableSignUp: !signUp,
                mapProfileToUser: ({ name, email }) => ({
                  name: String(name || email)
                    .replace(/\p{Cc}/gu, "")
                    .slice(0, 100),
                }),
              },
            ],
          }),
        ]
      : [],
  });
}
