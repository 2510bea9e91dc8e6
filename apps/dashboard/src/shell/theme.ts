export type Theme = 'light' | 'dark' | 'system';

const STORAGE_KEY = 'weir-theme';

/** Runs before the first paint, so that the page never flashes in the other theme. */
export const APPLY_SAVED_THEME = `document.documentElement.dataset.theme=localStorage.getItem('${STORAGE_KEY}')??'system'`;

export function setTheme(theme: Theme): void {
  localStorage.setItem(STORAGE_KEY, theme);
  document.documentElement.dataset.theme = theme;
}
