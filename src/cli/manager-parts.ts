/** What a manager loads from `cli.cjs` when it first needs it. An idle one needs none of it. */
export const managerParts = {
  tools: () => import('../../tools/server/dispatch.ts'),
  dashboard: () => import('../../dashboard/server/app.ts'),
  valueForm: () => import('../../dashboard/server/value-form.ts'),
  copies: () => import('../operations/supervision/look-at-copies.ts'),
};

export type ManagerParts = typeof managerParts;
