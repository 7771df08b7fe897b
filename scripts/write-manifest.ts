// Writes the commands and menus into package.json. A test fails while that is out of date.
import fs from 'node:fs';
import { commandContributions } from '../src/views/manifest.ts';

const manifest = JSON.parse(fs.readFileSync('package.json', 'utf8'));
Object.assign(manifest.contributes, commandContributions());
fs.writeFileSync('package.json', `${JSON.stringify(manifest, null, 2)}\n`);
