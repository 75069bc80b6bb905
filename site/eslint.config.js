// Run from the repository's root, so that one configuration also covers scripts/ and diagrams/.
import js from '@eslint/js';
import astro from 'eslint-plugin-astro';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default defineConfig(
  globalIgnores(['site/{dist,.astro,test-results,playwright-report}/']),
  js.configs.recommended,
  { rules: { eqeqeq: ['error', 'smart'] } },
  { files: ['scripts/**/*.mjs', 'site/*.js'], languageOptions: { globals: globals.node } },
  {
    // An old Node must get as far as saying that it is too old.
    files: ['scripts/{launch,ringside,task}.mjs'],
    languageOptions: { ecmaVersion: 2020 },
    rules: {
      'no-restricted-syntax': ['error', 'ChainExpression', 'LogicalExpression[operator="??"]'],
    },
  },
  {
    files: ['site/**/*.{ts,tsx,astro}', 'diagrams/**/*.ts'],
    extends: [typescript.configs.strict],
    languageOptions: { parserOptions: { tsconfigRootDir: import.meta.dirname } },
    rules: {
      'max-lines': ['error', 400],
      // Text from runs and URLs must never be parsed as HTML.
      'no-restricted-syntax': [
        'error',
        {
          selector:
            ':matches(Identifier, JSXIdentifier)[name=/^(innerHTML|outerHTML|insertAdjacentHTML|dangerouslySetInnerHTML)$/]',
          message: 'Render text as text.',
        },
      ],
    },
  },
  {
    // An assertion that is not awaited checks nothing.
    files: ['site/**/*.{ts,tsx}'],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { '@typescript-eslint/no-floating-promises': 'error' },
  },
  astro.configs.recommended,
  {
    files: ['site/**/*.astro'],
    languageOptions: {
      globals: { REPOSITORY_ROOT: 'readonly' },
      // The plugin looks for this parser from the working directory, which has no node_modules.
      parserOptions: { parser: typescript.parser },
    },
  },
);
