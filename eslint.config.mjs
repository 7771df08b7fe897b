import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

/** Each folder of src, and the folders that it may import from. Data flows down this list. */
const BASE = ['model', 'system', 'jsonl', 'transcript', 'text'];
const MAY_IMPORT = {
  model: [],
  text: ['model'],
  system: ['model'],
  jsonl: ['model'],
  transcript: ['model', 'jsonl'],
  agents: BASE,
  scanner: [...BASE, 'agents'],
  actions: [...BASE, 'agents', 'scanner'],
  engine: [...BASE, 'agents', 'scanner', 'actions'],
  cli: [...BASE, 'engine'],
  // The extension host only draws: it takes the engine's types, and reaches the engine through its worker.
  views: ['model', 'system', 'text'],
};

function importRule(files, own, allowed) {
  const folders = Object.keys(MAY_IMPORT).filter((folder) => folder !== own && !allowed.includes(folder));
  const patterns = [{ regex: `(^|/)(\\.\\.|src)/(${folders.join('|')})/`, allowTypeImports: own === 'views', message: 'That is against the flow of data.' }];
  return { files, rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns, paths: own === 'views' ? [] : ['vscode'] }] } };
}

export default defineConfig(
  { ignores: ['dist', 'out', 'prebuilds', '.agents', '.vscode-test'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    rules: {
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', varsIgnorePattern: '^_', ignoreRestSiblings: true }],
      eqeqeq: 'error',
    },
  },
  {
    files: ['src/**', 'webview/**'],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/await-thenable': 'error',
      // A promise that is returned from a `using` block would outlive what it uses.
      '@typescript-eslint/return-await': ['error', 'error-handling-correctness-only'],
      'no-restricted-properties': ['error', ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({ property, message: 'Text stays text: build with h().' }))],
    },
  },
  ...Object.entries(MAY_IMPORT).map(([folder, allowed]) => importRule([`src/${folder}/**`], folder, allowed)),
  importRule(['webview/**'], undefined, ['model', 'text']),
  {
    files: ['**/*.{mjs,cjs}', 'bench/in-host.ts'],
    languageOptions: { globals: { console: 'readonly', process: 'readonly', require: 'readonly' } },
    rules: { '@typescript-eslint/no-require-imports': 'off' },
  },
);
