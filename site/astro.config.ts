import { satteri } from '@astrojs/markdown-satteri';
import sitemap from '@astrojs/sitemap';
import starlight from '@astrojs/starlight';
import type { AstroIntegration } from 'astro';
import { defineConfig } from 'astro/config';
import { fileURLToPath } from 'node:url';
import { readAddress } from './src/build/address';
import { isUnlisted } from './src/build/metadata';
import { asidesAsNotes, baseLinks, narrowTables, wholeShortCode } from './src/build/prose';
import { systemTheme } from './src/build/system-theme';

const { base, origin } = readAddress(process.env);

/** It takes the integration's name, or Starlight adds one that warns of an option we do not have. */
const noSitemap: AstroIntegration = {
  name: '@astrojs/sitemap',
  hooks: {
    'astro:build:done': ({ logger }) =>
      logger.info('No sitemap, canonical links or social image: they need RINGSIDE_SITE_URL.'),
  },
};

const isListed = (url: string) => !isUnlisted(url.slice(`${origin}${base}/`.length, -1));

export default defineConfig({
  site: origin,
  base: `${base}/`,
  devToolbar: { enabled: false },
  markdown: {
    processor: satteri({
      hastPlugins: [baseLinks(base), narrowTables, wholeShortCode, asidesAsNotes],
    }),
  },
  integrations: [
    starlight({
      title: 'Ringside',
      description: 'Linux I/O performance in C++, with labs that run on your own machine.',
      logo: { src: './src/assets/logo.svg', alt: '' },
      favicon: '/favicon.svg',
      disable404Route: true,
      components: { Head: './src/components/Head.astro', Footer: './src/components/Footer.astro' },
      customCss: [
        '@fontsource-variable/inter',
        '@fontsource-variable/jetbrains-mono',
        './src/styles/theme.css',
        './src/styles/typography.css',
        './src/styles/run-bar.css',
        './src/styles/print.css',
      ],
      expressiveCode: {
        // A block that scrolls hides the ends of its lines, and becomes a landmark with no name.
        defaultProps: { wrap: true, hangingIndent: 4, frame: 'code' },
        useDarkModeMediaQuery: true,
        styleOverrides: {
          codeFontSize: 'var(--rs-text-code-block)',
          codePaddingInline: 'clamp(0.6rem, 2.5vw, 1rem)',
          uiFontSize: '0.8125rem',
          borderRadius: '0.5rem',
        },
      },
      pagefind: { index: { excludeSelectors: ['.rs', 'noscript', '.expressive-code .header'] } },
      sidebar: [
        { label: 'My course', link: '/me/' },
        { label: '§8 I/O latency', items: [{ autogenerate: { directory: '08-io-latency' } }] },
        { label: '§9 Networking', items: [{ autogenerate: { directory: '09-networking' } }] },
        { label: 'Labs', items: [{ autogenerate: { directory: 'labs' } }] },
        'exercises',
        { label: 'My runs', link: '/run/' },
        { label: 'Reference', items: ['setup', 'glossary', 'further-reading'] },
      ],
    }),
    origin ? sitemap({ filter: isListed }) : noSitemap,
  ],
  vite: {
    css: { postcss: { plugins: [systemTheme] } },
    // Bundling moves the modules that read manifests and sources, so they cannot find the root.
    define: { REPOSITORY_ROOT: JSON.stringify(fileURLToPath(new URL('..', import.meta.url))) },
  },
});
