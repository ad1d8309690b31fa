import type { Context } from "hono";
import type { Auth } from "../auth/better-auth.ts";
import type { Settings } from "../core/settings.ts";
import type { Store } from "../store/open.ts";
import type { User } from "../store/users.ts";

/** What the pages work with. */
export interface PageServices extends Store {
  auth: Auth;
  settings: Settings;
}

/** A form's fields, by name. */
export type Values = Record<string, string | undefined>;

export type Env = {
  Variables: {
    /** It may be unset, except behind `signedIn`. */
    user: User;
    /** For the forms of the page that is being made. */
    stamp: string;
    /** What the user had typed on this page when their session ended. */
    draft: Values | undefined;
    /** Whether the form may be acted on again, as when its reply only asks a question. */
    repeatable: boolean | undefined;
  };
};
export type PageContext = Context<Env>;
