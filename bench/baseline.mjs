// What most tools of this kind do: readline, JSON.parse, and SHA-256 of each payload.
import { hash } from 'node:crypto';
import fs from 'node:fs';
import readline from 'node:readline';

const copies = new Map();

function visit(value) {
  if (typeof value === 'object' && value !== null)
    for (const member of Object.values(value)) visit(member);
  else if (typeof value === 'string' && value.length >= 1024) {
    const digest = hash('sha256', value);
    copies.set(digest, (copies.get(digest) ?? 0) + 1);
  }
}

for await (const line of readline.createInterface({ input: fs.createReadStream(process.argv[2]) }))
  visit(JSON.parse(line));
console.log(copies.size);
