// Starlight's script puts the theme in `data-theme`. With no script, the system's theme applies.
import type { Plugin, Rule } from 'postcss';

/** It is as specific as the `[data-theme=…]` that it replaces. */
const NO_THEME_CHOSEN = ':where(:root):not([data-theme])';

/** Copies each rule for a theme into that theme's `prefers-color-scheme` query. */
export const systemTheme: Plugin = {
  postcssPlugin: 'system-theme',
  Once(sheet, { AtRule }) {
    const rules: Rule[] = [];
    sheet.walkRules(/\[data-theme=/, (rule) => void rules.push(rule));
    for (const rule of rules) {
      if (rule.selector.includes(':not([data-theme=')) {
        throw rule.error('Name the theme that the rule is for: a page may have no data-theme.');
      }
      for (const theme of ['light', 'dark']) {
        const chosen = new RegExp(`\\[data-theme=['"]?${theme}['"]?\\]`, 'g');
        const selectors = rule.selectors
          .filter((selector) => selector.match(chosen))
          .map((selector) => selector.replace(chosen, NO_THEME_CHOSEN));
        if (selectors.length === 0) continue;
        const query = new AtRule({ name: 'media', params: `(prefers-color-scheme: ${theme})` });
        rule.after(query.append(rule.clone({ selectors })));
      }
    }
  },
};
