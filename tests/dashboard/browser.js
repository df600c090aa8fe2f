import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import which from 'which';

export const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
  .map((name) => which.sync(name, { nothrow: true }))
  .find(Boolean);

let launched;
afterAll(async () => (await launched)?.close());

export function browserTest(name, run) {
  test(name, { timeout: 180_000 }, ({ skip }) => {
    if (!executablePath && process.env.CI) throw new Error('CI needs Chromium on PATH.');
    if (!executablePath) skip('Chromium is not on PATH');
    return run();
  });
}

/** A page that fails its test on a script error, a breach of the CSP or a request to anywhere else. */
export async function openPage(address, options) {
  launched ??= chromium.launch({ executablePath });
  const page = await (await launched).newPage(options);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on(
    'request',
    (request) => new URL(request.url()).origin !== new URL(address).origin && faults.push(request.url()),
  );
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(address);
  return page;
}

export const click = (within, name) => within.getByRole('button', { name, exact: true }).first().click();
export const follow = (page, name) => page.getByRole('link', { name }).first().click();
export const topDialog = (page) => page.getByRole('dialog').last();
export const panel = (page, title) => page.locator('.panel', { has: page.getByRole('heading', { name: title }) });
export const shows = (locator, text) => expect.poll(() => locator.innerText(), { timeout: 40_000 }).toContain(text);

/** What axe finds, and whether the page overflows, when it is light and wide and when it is dark and narrow. */
export async function faultsOf(page) {
  if (!(await page.evaluate(() => 'axe' in globalThis))) await page.evaluate(axe.source);
  const size = page.viewportSize();
  const faults = [];
  for (const [colorScheme, width] of [
    ['light', 1280],
    ['dark', 380],
  ]) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
    await page.setViewportSize({ width, height: 800 });
    const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ['violations'] }));
    for (const { id, nodes } of violations)
      faults.push(`${colorScheme}: ${id} at ${nodes.map(({ target }) => target)}`);
    if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth))
      faults.push(`wider than ${width}`);
  }
  await page.setViewportSize(size);
  return faults;
}
