/** A name without what a keyboard or a hurry changes: case, accents, spaces and punctuation. */
function bare(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replaceAll('ß', 'ss')
    .replaceAll('ı', 'i')
    .replace(/[\p{M}\p{P}\p{Sk}\p{Cf}\s\u02b9-\u02bc]/gu, '');
}

export function nameMatches(name: string, typed: string): boolean {
  return bare(name).includes(bare(typed));
}
