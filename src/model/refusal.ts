export type RefusalCode = 'in-use' | 'changed' | 'nothing' | 'unsupported' | 'damaged' | 'linked' | 'depended-on' | 'kept' | 'unreadable';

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

export const putBack = (): Refusal => new Refusal('in-use', 'The agent opened it just as we replaced it, so we put the original back.');

export const hardLinked = (path: string): Refusal =>
  new Refusal('linked', `${path} has another hard link, which would keep its bytes or change with it.`);

/** What we cannot read may protect it. */
export const unreadableProtection = (what: string, error: unknown): Refusal =>
  new Refusal('unreadable', `${what} cannot be read (${reasonOf(error)}), and may protect it.`);

export const reasonOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const errorCode = (error: unknown): string | undefined => (error as { code?: string } | undefined)?.code;
