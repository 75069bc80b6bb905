/** Set in astro.config.ts, and used only while building. */
declare const REPOSITORY_ROOT: string;
