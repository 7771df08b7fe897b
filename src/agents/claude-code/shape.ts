import { DEEP_TEXT, LABEL, MEDIA, type Shape } from '../../jsonl/outline.ts';
import { RECIPE_KEY, RECIPE_SHAPE } from '../../transcript/recipe.ts';

const SOURCE: Shape = { keys: { type: LABEL, media_type: LABEL, data: MEDIA } };

/** Long text, image blocks and read files, at any depth. */
const ANYTHING: Shape = { take: 'text' };
ANYTHING.items = ANYTHING;
ANYTHING.otherKeys = ANYTHING;
ANYTHING.keys = {
  source: { ...ANYTHING, ...SOURCE },
  file: { ...ANYTHING, keys: { base64: MEDIA, type: LABEL } },
};

// A tool's input is whatever the model wrote, so nothing in it is a block.
const BLOCK: Shape = {
  always: true,
  otherKeys: ANYTHING,
  keys: { type: LABEL, tool_use_id: LABEL, input: DEEP_TEXT, source: SOURCE },
};
const MESSAGE: Shape = { keys: { content: { take: 'text', items: BLOCK } } };

/** A subagent's whole history is here again in every record, so only media and ids are looked at. */
const MEDIA_BLOCKS: Shape = { items: { keys: { source: SOURCE } } };
const HISTORY_ITEM: Shape = {
  fingerprint: true,
  keys: {
    message: {
      keys: { content: { items: { keys: { id: LABEL, source: SOURCE, content: MEDIA_BLOCKS } } } },
    },
    toolUseResult: {
      ...MEDIA_BLOCKS,
      keys: { file: { keys: { base64: MEDIA, type: LABEL } }, content: MEDIA_BLOCKS },
    },
  },
};

export const CLAUDE_SHAPE: Shape = {
  keys: {
    type: LABEL,
    uuid: LABEL,
    message: MESSAGE,
    toolUseResult: ANYTHING,
    attachment: ANYTHING,
    rendered: ANYTHING,
    subtype: LABEL,
    isMeta: LABEL,
    compactMetadata: { source: [] },
    shape: DEEP_TEXT,
    input: DEEP_TEXT,
    content: ANYTHING,
    data: {
      keys: {
        type: LABEL,
        agentId: LABEL,
        message: { fingerprint: true, keys: { message: MESSAGE, toolUseResult: ANYTHING } },
        normalizedMessages: { always: true, repeats: true, items: HISTORY_ITEM },
        output: DEEP_TEXT,
        fullOutput: DEEP_TEXT,
        prompt: DEEP_TEXT,
      },
    },
    [RECIPE_KEY]: RECIPE_SHAPE,
  },
};
