import js from '@eslint/js';
import globals from 'globals';
import { builtinModules } from 'node:module';
import tseslint from 'typescript-eslint';

const CORE = ['model', 'formats', 'packing', 'runtime', 'analysis'];

/** The folders of `src` that each folder may import. docs/architecture.md gives the reasons. */
const MAY_IMPORT = {
  model: [],
  packing: [],
  formats: ['model'],
  runtime: ['model'],
  analysis: ['model', 'formats', 'packing', 'runtime'],
  service: CORE,
  cli: ['model', 'service'],
  extension: ['model', 'service'],
  webview: ['model'],
};

function importRules(folder) {
  const others = Object.keys(MAY_IMPORT).filter((other) => other !== folder && !MAY_IMPORT[folder].includes(other));
  const isFrontEnd = ['cli', 'extension', 'webview'].includes(folder);
  const patterns = others.map((other) => ({
    // The view calls the functions on a timeline itself, so that a saved report works with no host.
    regex: `^(\\.\\./)+${other}/${folder === 'webview' && other === 'analysis' ? '(?!timeline/)' : ''}`,
    message: `src/${folder} may not run code from src/${other}.`,
    allowTypeImports: isFrontEnd ? [...CORE, 'service'].includes(other) : folder === 'formats' && other === 'packing',
  }));
  if (folder !== 'extension') patterns.push({ regex: '^vscode$', message: 'Only src/extension imports vscode.' });
  if (CORE.includes(folder) || folder === 'webview') {
    patterns.push({ regex: `^(node:.*|${builtinModules.join('|')})$`, message: `src/${folder} does no I/O.` });
  }
  return {
    files: [`src/${folder}/**`],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
  };
}

export default tseslint.config(
  { ignores: ['dist', 'out', '.vscode-test'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { files: ['**/*.mjs'], languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/consistent-type-imports': 'error',
      // Byte counts pass 2^32. The solver's index arithmetic is the one exception.
      'no-bitwise': 'error',
      'no-restricted-globals': ['error', 'Float32Array'],
      eqeqeq: 'error',
    },
  },
  { files: ['src/packing/**'], rules: { 'no-bitwise': 'off' } },
  {
    files: CORE.map((folder) => `src/${folder}/**`),
    rules: {
      'no-restricted-globals': ['error', 'Float32Array', 'process', 'Buffer', 'console', 'fetch', 'window', 'document'],
    },
  },
  Object.keys(MAY_IMPORT).map(importRules),
);
