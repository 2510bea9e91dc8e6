import { createContext, use, useEffect } from 'react';

type Place = 'page' | 'dialog';

export const PlaceContext = createContext<Place>('page');

const unsaved = new Set<{ place: Place; question: string }>();

/** While `active`, the operator is asked before anything discards the page or dialog around. */
export function useUnsaved(active: boolean, question: string = 'Discard what you entered?'): void {
  const place = use(PlaceContext);
  useEffect(() => {
    if (!active) return;
    const entry = { place, question };
    unsaved.add(entry);
    return () => void unsaved.delete(entry);
  }, [active, place, question]);
}

export function hasUnsaved(): boolean {
  return unsaved.size > 0;
}

/** Whether these places hold nothing unsaved, or the operator agrees to lose it. */
export function mayDiscard(...places: Place[]): boolean {
  const atRisk = [...unsaved].filter(({ place }) => places.includes(place));
  if (atRisk[0] && !confirm(atRisk[0].question)) return false;
  atRisk.forEach((entry) => unsaved.delete(entry));
  return true;
}

/** Another range or filter is the same page, and keeps its form. */
export function mayGoTo(href: string): boolean {
  const pageOf = (url: URL): string => `${url.pathname} ${url.searchParams.get('id')}`;
  const leaves = pageOf(new URL(href, location.href)) !== pageOf(new URL(location.href));
  return leaves ? mayDiscard('dialog', 'page') : mayDiscard('dialog');
}

/** Asks before a link, Back, a reload or closing the tab loses something. */
export function useUnsavedGuard(): void {
  useEffect(() => {
    function onClick(event: MouseEvent): void {
      const link = (event.target as Element).closest('a');
      const elsewhere = link?.target || event.ctrlKey || event.metaKey || event.shiftKey;
      if (link && !elsewhere && !mayGoTo(link.href)) event.preventDefault();
    }
    function onNavigate(event: NavigateEvent): void {
      if (event.navigationType !== 'traverse' || !event.cancelable) return;
      if (!mayGoTo(event.destination.url)) event.preventDefault();
    }
    function onUnload(event: Event): void {
      if (hasUnsaved()) event.preventDefault();
    }

    const listening = new AbortController();
    const { signal } = listening;
    window.addEventListener('click', onClick, { capture: true, signal });
    window.addEventListener('beforeunload', onUnload, { signal });
    window.navigation?.addEventListener('navigate', onNavigate, { signal });
    return () => listening.abort();
  }, []);
}
