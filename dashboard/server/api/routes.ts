import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import * as z from 'zod';
import { redactorFor } from '../../../src/config/secrets-redactor.ts';
import { codeOf, UsageError, UserError } from '../../../src/core/errors.ts';
import { MIB } from '../../../src/core/limits.ts';
import { printable } from '../../../src/core/text.ts';
import { adviceOf } from '../../../src/core/ways.ts';
import type { Context } from '../../../src/servers/context.ts';
import { ACTIONS } from './actions.ts';
import { type ApiContext, type ApiEndpoint, checked } from './endpoint.ts';
import { READS } from './reads.ts';
import type { SharedReads } from './shared-reads.ts';

const MAX_BODY_MIB = 4;

const actionBody = { input: z.unknown().default({}), agreed: z.array(z.string()).default([]) };

/** Ends an operation at a question that the user has not seen. The page shows it, and sends the action again. */
class Unanswered extends Error {}

/** Consent counts only for the very words that the user read, so an operation that has changed since asks again. */
function consentTo(agreed: readonly string[]): Context['confirm'] {
  return async (words) => {
    const question = printable(words);
    if (agreed.includes(question)) return 'yes';
    throw new Unanswered(question);
  };
}

function notJson(): never {
  throw new UsageError('The body must be JSON.');
}

/** To be mounted at `/api`, behind the check of the token. */
export function createApi(contextNow: () => Promise<ApiContext>, shared: SharedReads): Hono {
  const api = new Hono().use(
    bodyLimit({
      maxSize: MAX_BODY_MIB * MIB,
      onError: (c) => c.json({ error: `The request is larger than the limit of ${MAX_BODY_MIB} MiB.` }, 413),
    }),
  );
  for (const [name, { run }] of Object.entries<ApiEndpoint>(READS)) {
    api.get(name, async (c) => {
      const key = name + new URL(c.req.url).search;
      const { passive, fresh, ...query } = c.req.query();
      const read = async (): Promise<unknown> =>
        run({ ...(await contextNow()), isPassive: passive !== undefined }, query);
      // A shared answer may be seconds old, which is too old to judge a restart by.
      return c.json(await (fresh === undefined ? shared.get(key, read) : read()));
    });
  }
  for (const [name, { run }] of Object.entries<ApiEndpoint>(ACTIONS)) {
    api.post(name, async (c) => {
      const { input, agreed } = checked(actionBody, await c.req.json().catch(notJson));
      const asking = { ...(await contextNow()), confirm: consentTo(agreed), signal: c.req.raw.signal };
      return c.json({ result: await run(asking, input).finally(() => shared.clear()) });
    });
  }
  return api.onError(async (error, c) => {
    if (error instanceof Unanswered) return c.json({ question: error.message });
    const isExpected = error instanceof UserError || codeOf(error) !== undefined;
    const status = error instanceof UsageError ? 400 : isExpected ? 409 : 500;
    const { message, ways } = adviceOf(error);
    return c.json({ error: redactorFor(await contextNow()).text(message), ways }, status);
  });
}
