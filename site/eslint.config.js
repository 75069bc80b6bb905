// Run from the repository's root, so that one configuration also covers scripts/ and diagrams/.
import js from '@eslint/js';
import astro from 'eslint-plugin-astro';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

// The folders of site/src, from the top layer down.
const LAYERS = [
  'pages',
  'components',
  'recipes',
  'stepper',
  'build',
  'elements',
  'course',
  'exercise',
  'class',
  'simulations',
  'widget',
  'lab',
  'client',
];

// Text from runs and URLs must never be parsed as HTML.
const NO_RAW_HTML = {
  selector:
    ':matches(Identifier, JSXIdentifier)[name=/^(innerHTML|outerHTML|insertAdjacentHTML|dangerouslySetInnerHTML)$/]',
  message: 'Render text as text.',
};

/** Lets a layer import styles and the layers below it, and no other folder. */
function layerConfig(layer, index) {
  const allowed = [...LAYERS.slice(index), 'styles'].join('|');
  // A selector's regular expression cannot hold a slash, so that is \x2f.
  const regex = String.raw`^(\.\.\x2f)+(?!(\.\.|${allowed})\x2f)`;
  const message = `${layer}/ may import only the layers below it: ${LAYERS.join(' > ')}.`;
  // `no-restricted-imports` does not see `import()`.
  const dynamic = `:matches(ImportExpression, TSImportType)[source.value=/${regex}/]`;
  return {
    files: [`site/src/${layer}/**`],
    rules: {
      'no-restricted-imports': ['error', { patterns: [{ regex, message }] }],
      'no-restricted-syntax': ['error', NO_RAW_HTML, { selector: dynamic, message }],
    },
  };
}

export default defineConfig(
  globalIgnores([
    'site/{dist,.astro,test-results,playwright-report}/',
    'site/src/client/schema.d.ts',
  ]),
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
      'no-restricted-syntax': ['error', NO_RAW_HTML],
    },
  },
  LAYERS.map(layerConfig),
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
