import starlight from '@astrojs/starlight';
import { defineConfig } from 'astro/config';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const basePath = process.env.RINGSIDE_BASE_PATH ?? '';
const isWritten = (page: string) =>
  existsSync(new URL(`src/content/docs/${page}.mdx`, import.meta.url)) ||
  existsSync(new URL(`src/content/docs/${page}.md`, import.meta.url));

export default defineConfig({
  base: `/${basePath.split('/').filter(Boolean).join('/')}`,
  devToolbar: { enabled: false },
  integrations: [
    starlight({
      title: 'Ringside',
      description: 'Linux I/O performance in C++, with labs that run on your own machine.',
      logo: { src: './src/assets/logo.svg', alt: '' },
      favicon: '/favicon.svg',
      customCss: [
        '@fontsource-variable/inter',
        '@fontsource-variable/jetbrains-mono',
        './src/styles/theme.css',
      ],
      expressiveCode: {
        // A block that scrolls hides the ends of its lines, and becomes a landmark with no name.
        defaultProps: { wrap: true, hangingIndent: 4 },
        styleOverrides: {
          codeFontSize: '0.78rem',
          uiFontSize: '0.8125rem',
          borderRadius: '0.5rem',
        },
      },
      sidebar: [
        { label: '§8 I/O latency', items: [{ autogenerate: { directory: '08-io-latency' } }] },
        { label: 'Labs', items: [{ autogenerate: { directory: 'labs' } }] },
        { label: 'Reference', items: ['glossary', 'further-reading'].filter(isWritten) },
      ],
    }),
  ],
  vite: {
    // Bundling moves the modules that read manifests and sources, so they cannot find the root.
    define: { REPOSITORY_ROOT: JSON.stringify(fileURLToPath(new URL('..', import.meta.url))) },
  },
});
