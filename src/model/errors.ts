/** The caller asked for something that makes no sense. */
export class UsageError extends Error {}

export const reasonOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);

export const errorCode = (error: unknown): string | undefined =>
  (error as { code?: string } | undefined)?.code;
