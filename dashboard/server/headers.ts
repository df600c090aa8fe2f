import type { MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';

const [SELF, NONE] = [["'self'"], ["'none'"]];

/** For every page of ours: it loads nothing from elsewhere, and is neither framed nor stored. */
export function guardedHeaders({ postsForms = false } = {}): MiddlewareHandler {
  const strict = secureHeaders({
    contentSecurityPolicy: {
      defaultSrc: NONE,
      scriptSrc: SELF,
      styleSrc: SELF,
      // The tab's icon is drawn by the page, so that it can change while no manager answers.
      imgSrc: [...SELF, 'data:'],
      manifestSrc: SELF,
      connectSrc: SELF,
      baseUri: NONE,
      formAction: postsForms ? SELF : NONE,
      frameAncestors: NONE,
      requireTrustedTypesFor: ["'script'"],
    },
    // Under the stricter policy a browser posts a form with the origin "null".
    referrerPolicy: postsForms ? 'same-origin' : 'no-referrer',
    xFrameOptions: 'DENY',
    strictTransportSecurity: false,
  });
  return (c, next) => {
    c.header('Cache-Control', 'no-store');
    return strict(c, next);
  };
}
