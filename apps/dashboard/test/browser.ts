import { AxeBuilder } from '@axe-core/playwright';
import { routes } from '@weir/contracts';
import type { apiClient } from '@weir/testing/api-client';
import { until } from '@weir/testing/until';
import { readFile } from 'node:fs/promises';
import {
  type Browser,
  type BrowserContextOptions,
  chromium,
  type Locator,
  type Page,
} from 'playwright-core';
import { findProgram } from '../../../tools/testing/programs.mjs';

type ApiClient = ReturnType<typeof apiClient>;
export interface Operator {
  name: string;
  role: string;
  tenantId?: string;
}

export const PASSWORD = 'a password for tests';

export function launchBrowser() {
  return chromium.launch({
    executablePath: findProgram('chromium'),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
    ],
  });
}

export type Visitor = Awaited<ReturnType<typeof newVisitor>>;

/** One person's browser, which collects every console error and every URL that it requests. */
export async function newVisitor(
  browser: Browser,
  baseURL: string,
  device?: BrowserContextOptions,
) {
  const context = await browser.newContext({
    baseURL,
    viewport: { width: 1360, height: 900 },
    timezoneId: 'Europe/Berlin',
    reducedMotion: 'reduce',
    permissions: ['clipboard-read', 'clipboard-write'],
    ...device,
  });
  context.setDefaultTimeout(20_000);
  const page = await context.newPage();
  const errors: string[] = [];
  const requested: string[] = [];
  page.on('console', (message) => {
    if (message.type() === 'error') errors.push(`${message.text()} at ${message.location().url}`);
  });
  page.on('pageerror', (error) => errors.push(String(error)));
  page.on('request', (request) => requested.push(request.url()));
  /** What the browser asked before discarding something, and whether the visitor agrees. */
  const questions = { asked: [] as string[], agrees: true };
  page.on('dialog', (question) => {
    questions.asked.push(question.message());
    return questions.agrees ? question.accept() : question.dismiss();
  });

  const dialog = page.getByRole('dialog').first();
  /** The open dialog if there is one, since that is all that a person can reach. */
  const front = async () => ((await dialog.count()) > 0 ? dialog : page);

  return {
    page,
    dialog,
    requested,
    questions,
    /** The errors since the last call. */
    takeErrors: () => errors.splice(0),
    card: (name: string) => page.getByRole('region', { name, exact: true }),
    button: (name: string) => page.getByRole('button', { name, exact: true }),
    async press(name: string) {
      await (await front()).getByRole('button', { name, exact: true }).click();
    },
    /** Presses a dialog's button, and waits until that dialog has gone. */
    async confirm(name: string) {
      const button = dialog.getByRole('button', { name, exact: true });
      await button.click();
      await button.waitFor({ state: 'detached' });
    },
    async fill(fields: Record<string, string>, within?: Locator) {
      const scope = within ?? (await front());
      for (const [label, value] of Object.entries(fields)) {
        await scope.getByLabel(label, { exact: true }).fill(value);
      }
    },
    async pick(label: string, option: string) {
      await (await front()).getByRole('combobox', { name: label, exact: true }).click();
      await page.getByRole('listbox').getByRole('option', { name: option, exact: true }).click();
    },
    async choose(menu: string, item: string) {
      await page.getByRole('button', { name: menu }).click();
      await page.getByRole('menuitem', { name: item, exact: true }).click();
    },
    /** Goes to a page as a link would, which takes half as long as loading the dashboard again. */
    async open(path: string) {
      const url = new URL(path, baseURL).href;
      if (page.url() === url || (await dialog.count()) > 0) return void (await page.goto(url));
      await page.evaluate((path) => Reflect.get(window, 'next').router.push(path), path);
      await page.waitForURL(url, { waitUntil: 'commit' });
    },
    /** Has the page read everything again, as on a return to its tab, without waiting for a poll. */
    refresh: () => page.evaluate(() => void window.dispatchEvent(new Event('visibilitychange'))),
    /** Presses a button, and answers the file that it saves. */
    async download(button: Locator) {
      const [file] = await Promise.all([page.waitForEvent('download'), button.click()]);
      return { name: file.suggestedFilename(), text: await readFile(await file.path(), 'utf8') };
    },
    async goTo(section: string) {
      await page.getByRole('navigation').getByRole('link', { name: section }).click();
      await page.getByRole('heading', { level: 1, name: section, exact: true }).waitFor();
    },
    /** Copies with a dialog's button, and answers what reached the clipboard. */
    async copy(name: string) {
      await page.evaluate(() => navigator.clipboard.writeText(''));
      await dialog.getByRole('button', { name }).click();
      return until(() => page.evaluate(() => navigator.clipboard.readText()));
    },
  };
}

/** Invites an operator, who accepts in this browser and arrives at `path`. */
export async function signIn(visitor: Visitor, api: ApiClient, operator: Operator, path = '/') {
  const email = `${operator.name.toLowerCase().replaceAll(' ', '-')}@example.com`;
  const { link } = await api.create('/v1/operators', { ...operator, email });
  const data = { token: new URL(link).hash.slice(1), password: PASSWORD };
  await visitor.page.request.post(routes.redeemLink.path, { data, failOnStatusCode: true });
  await visitor.page.goto(path);
  await visitor.page.getByRole('heading', { level: 1 }).waitFor();
  return visitor;
}

/** Waits until the text is shown. A failure tells what is shown instead. */
export async function expectText(where: Locator, text: string | RegExp) {
  try {
    await where.filter({ hasText: text }).first().waitFor();
  } catch {
    throw new Error(`Expected ${text} in ${where}, which has: ${await where.allTextContents()}`);
  }
}

/** Checks the dialog in front, or else the page. It is slow: once for each screen is enough. */
export async function expectAccessible(page: Page) {
  await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' });
  await page.locator('[aria-busy=true]').first().waitFor({ state: 'detached' });
  const hasAxe = await page.evaluate(() => 'axe' in window);
  const axe = new AxeBuilder({ page, axeSource: hasAxe ? ';' : undefined })
    .setLegacyMode()
    .options({ resultTypes: ['violations'] });
  if ((await page.getByRole('dialog').count()) > 0) axe.include('[role=dialog]');
  const { violations } = await axe.analyze();
  const findings = violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
  expect(findings).toEqual([]);
}

/** Chromium logs every refused request as an error, also those that a test provokes. */
export function expectOnlyRefusals(visitor: Visitor, status: number) {
  const errors = visitor.takeErrors();
  expect(errors).not.toEqual([]);
  expect(errors.filter((error) => !error.includes(`status of ${status}`))).toEqual([]);
}
