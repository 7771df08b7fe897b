export const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/i;

const normalized = (id: string): string => id.trim().toLowerCase().replaceAll('-', '');

/** The id, or start of one, that a person plainly meant: they also paste links and the paths of transcripts. */
function idIn(typed: string): string {
  const shortIdOfChatFile = /session-[\dT-]+-([0-9a-f]{8})\.jsonl?$/i.exec(typed)?.[1];
  return normalized(UUID.exec(typed)?.[0] ?? shortIdOfChatFile ?? typed);
}

export const looksLikeId = (typed: string): boolean =>
  /^([0-9a-f]{1,32}|agent\w+)$/.test(idIn(typed));

/** Sessions as a person named them: by id, in any case, or by the start of one. */
export class SessionIds {
  private readonly prefixes: Set<string>;
  private readonly lengths: number[];

  constructor(typed: Iterable<string>) {
    this.prefixes = new Set(Array.from(typed).flatMap((text) => [idIn(text), normalized(text)]));
    this.prefixes.delete('');
    this.lengths = [...new Set(Array.from(this.prefixes, (prefix) => prefix.length))];
  }

  has(id: string): boolean {
    if (this.prefixes.size === 0) return false;
    const digits = normalized(id);
    return this.lengths.some((length) => this.prefixes.has(digits.slice(0, length)));
  }
}
