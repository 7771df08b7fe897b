// An MCP server whose one tool returns the base64 that is in the file it is given, as a picture and as a video.
import fs from 'node:fs';
import readline from 'node:readline';

const answers = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'camera', version: '1' },
  }),
  'tools/list': () => ({
    tools: [
      {
        name: 'shoot',
        description: 'Takes a picture.',
        inputSchema: { type: 'object', properties: { file: { type: 'string' } } },
      },
    ],
  }),
  'tools/call': ({ arguments: { file } }) => {
    const data = fs.readFileSync(file, 'utf8');
    const video = {
      type: 'resource',
      resource: { uri: 'camera://clip', mimeType: 'video/mp4', blob: data.slice(0, 2000) },
    };
    return {
      content: [
        { type: 'text', text: 'Before "it".' },
        { type: 'image', data, mimeType: 'image/png' },
        video,
        { type: 'text', text: 'After it.' },
      ],
    };
  },
};

for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined)
    console.log(JSON.stringify({ jsonrpc: '2.0', id, result: answers[method]?.(params) ?? {} }));
}
