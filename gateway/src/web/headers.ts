import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
import type { Settings } from "../core/settings.ts";

export function protectiveHeaders({ url }: Settings): [MiddlewareHandler, MiddlewareHandler] {
  return [
    secureHeaders({
      contentSecurityPolicy: {
        defaultSrc: ["'none'"],
        styleSrc: ["'self'"],
        imgSrc: ["'self'"],
        // Browsers hold a form's redirect to this too, and approving a CLI redirects to its listener.
        formAction: ["'self'", "http://127.0.0.1:*"],
        frameAncestors: ["'none'"],
        baseUri: ["'none'"],
      },
      xFrameOptions: "DENY",
      // Under no-referrer, a browser sends `Origin: null` with the gateway's own forms.
      referrerPolicy: "same-origin",
      strictTransportSecurity: url.startsWith("https:") && "max-age=15552000",
    }),
    async (context, next) => {
      await next();
      if (!context.res.headers.has("cache-control")) context.header("cache-control", "no-store");
    },
  ];
}
