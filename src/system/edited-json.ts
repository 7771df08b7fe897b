import {
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import * as v from 'valibot';

/** Of two equal keys JSON keeps the last, and what the first one protected would be lost without a word. */
function checkKeysDiffer(node: Node): void {
  const keys = new Set<unknown>();
  for (const child of node.children ?? []) {
    const key: unknown = node.type === 'object' ? child.children![0].value : child;
    if (keys.has(key)) throw new Error(`it has the key ${JSON.stringify(key)} twice`);
    keys.add(key);
    checkKeysDiffer(child);
  }
}

/** Parses JSON as people type it in an editor, with comments and trailing commas. Throws, naming the fault. */
export function parseEditedJson(text: string): unknown {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  if (errors.length > 0) {
    const line = text.slice(0, errors[0].offset).split('\n').length;
    throw new Error(
      `it is not valid JSON (${printParseErrorCode(errors[0].error)} on line ${line})`,
    );
  }
  checkKeysDiffer(tree!);
  return getNodeValue(tree!);
}

/** Says where in such a file something is wrong, and what. */
export const describeIssue = (issue: v.BaseIssue<unknown>): string =>
  `${v.getDotPath(issue) ?? 'the content'}: ${issue.message}`;
