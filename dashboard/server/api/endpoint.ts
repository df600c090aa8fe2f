import * as z from 'zod';
import { UsageError } from '../../../src/core/errors.ts';
import type { Status } from '../../../src/operations/supervision/status.ts';
import type { Context } from '../../../src/servers/context.ts';

export interface ApiContext extends Context {
  /** The status that the pages are being given, for an operation that would otherwise work it out again. */
  sharedStatus(): Promise<Status>;
}

/** An operation behind a check of its input. The page takes its types from here. */
export interface ApiEndpoint<Input = unknown, Output = unknown> {
  run(context: ApiContext, input: Input): Promise<Output>;
}

export function endpoint<Shape extends z.ZodRawShape, Output>(
  shape: Shape,
  operate: (context: ApiContext, input: z.output<z.ZodObject<Shape>>) => Output,
): ApiEndpoint<z.input<z.ZodObject<Shape>>, Awaited<Output>> {
  return { run: async (context, input): Promise<Awaited<Output>> => await operate(context, checked(shape, input)) };
}

export function checked<Shape extends z.ZodRawShape>(shape: Shape, input: unknown): z.output<z.ZodObject<Shape>> {
  const { data, error } = z.strictObject(shape).safeParse(input);
  if (error) throw new UsageError(z.prettifyError(error));
  return data;
}

export const selector = { name: z.string(), client: z.string().optional(), project: z.string().optional() };
