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

/** For routes behind `signedIn`. Elsewhere `user` may be unset. */
export type Env = { Variables: { user: User } };
export type PageContext = Context<Env>;
