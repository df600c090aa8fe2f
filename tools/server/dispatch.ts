import * as z from 'zod';
import { redactorFor } from '../../src/config/secrets-redactor.ts';
import { advisedText } from '../../src/config/way-text.ts';
import { UsageError } from '../../src/core/errors.ts';
import type { JsonObject } from '../../src/core/json.ts';
import { printable } from '../../src/core/text.ts';
import { unknownName } from '../../src/core/unknown-name.ts';
import { adviceOf } from '../../src/core/ways.ts';
import type { Context } from '../../src/servers/context.ts';
import { tools } from '../index.ts';
import { withoutNulls } from '../shared/budget.ts';
import type { Tool, ToolAnswer } from '../shared/tool.ts';

const TOOLS = new Map(tools.map((tool) => [tool.name, tool]));

/** A tool as `tools/list` gives it, without the parts of a schema that would only cost tokens. */
export function declarationOf({ name, description, input, annotations }: Tool): JsonObject {
  const { $schema: _dialect, ...inputSchema } = z.toJSONSchema(z.object(input), {
    io: 'input',
    override: ({ jsonSchema }) => {
      delete jsonSchema.propertyNames;
    },
  });
  return { name, description, inputSchema, annotations };
}

async function run(name: string, given: unknown, context: Context): Promise<ToolAnswer> {
  const tool = TOOLS.get(name);
  if (!tool) throw unknownName('tool', name, [...TOOLS.keys()]);
  const input = z.object(tool.input).safeParse(given ?? {});
  if (!input.success) throw new UsageError(z.prettifyError(input.error));
  return tool.run(input.data, context);
}

/** Every failure is a result, so that the model reads it. */
export async function dispatch(name: string, given: unknown, context: Context): Promise<JsonObject> {
  try {
    const { text, data, isError, content } = await run(name, given, context);
    return {
      content: [{ type: 'text', text: printable(text) }, ...(content ?? [])],
      structuredContent: withoutNulls(data),
      ...(isError && { isError }),
    };
  } catch (error) {
    const text = redactorFor(context).text(advisedText(adviceOf(error), 'assistant'));
    return { content: [{ type: 'text', text: printable(text) }], isError: true };
  }
}

/** Ends what the tools keep running between calls. */
export const closeTools = (): Promise<unknown> => Promise.all(tools.map((tool) => tool.close?.()));
