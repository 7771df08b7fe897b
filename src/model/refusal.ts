export type RefusalCode = 'in-use' | 'changed' | 'nothing' | 'unsupported' | 'damaged' | 'linked' | 'depended-on' | 'kept';

/** An expected reason to leave something alone. Any other error is a failure. */
export class Refusal extends Error {
  readonly code: RefusalCode;

  constructor(code: RefusalCode, reason: string) {
    super(reason);
    this.code = code;
  }
}

/** The caller asked for something that makes no sense. */
export class UsageError extends Error {}

export const changedMeanwhile = (): Refusal => new Refusal('changed', 'It changed while we worked on it. Try again.');

export const hardLinked = (path: string): Refusal =>
  new Refusal('linked', `${path} has another hard link, which would keep its bytes or change with it.`);

export const reasonOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const errorCode = (error: unknown): string | undefined => (error as { code?: string } | undefined)?.code;
