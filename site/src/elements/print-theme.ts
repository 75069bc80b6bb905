// Paper is light. Code and charts take their colours from the theme, not from print styles.
const { dataset } = document.documentElement;
let onScreen: string | undefined;
addEventListener('beforeprint', () => {
  onScreen = dataset.theme;
  dataset.theme = 'light';
});
addEventListener('afterprint', () => (dataset.theme = onScreen));

export {};
