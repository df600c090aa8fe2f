import { expect } from 'vitest';
import { strict } from '../support/peer.js';
import { browserTest, click, faultsOf, follow, openPage, shows, topDialog } from './browser.js';
import { connected, served, startDashboard } from './support.js';

const NARROW = { viewport: { width: 380, height: 640 } };

async function withServers(names) {
  const box = await served({ servers: Object.fromEntries(names.map((name) => [name, { command: name }])) });
  for (const file of ['.cursor/mcp.json', '.gemini/settings.json', '.claude.json']) box.write(file, {});
  box.write('.codex/config.toml', '');
  return box;
}

/** What has the focus, and what is drawn over the middle of it, if anything is. */
const focusOf = (page) =>
  page.evaluate(() => {
    const focused = document.activeElement;
    const [{ x, y, width, height }] = focused.getClientRects();
    const top = document.elementFromPoint(x + width / 2, y + height / 2);
    const isControl = focused.matches('a, button, input, select');
    const name = focused.ariaLabel ?? focused.textContent.slice(0, 40);
    return { tag: focused.localName, name, isControl, isCovered: isControl && !focused.contains(top) };
  });

browserTest('at 380 px, the focus is never under a sticky part, whichever way it moves', async () => {
  const box = await withServers(['alpha', 'beta', 'gamma', 'delta', 'epsilon', 'zeta', 'eta', 'theta']);
  const page = await openPage(box.link, NARROW);
  await follow(page, 'Inventory');
  await shows(page.locator('main'), 'not applied');
  const met = [];
  for (const key of ['Tab', 'Shift+Tab']) {
    for (let step = 0; step < 80; step++) {
      await page.keyboard.press(key);
      met.push(await focusOf(page));
    }
  }
  expect(met.filter(({ name }) => name === 'theta in Cursor').length).toBeGreaterThanOrEqual(2);
  expect(met.filter(({ isCovered }) => isCovered)).toEqual([]);
});

browserTest('when an action takes its button away, the focus stays near, and on no other control', async () => {
  const box = await withServers(['alpha', 'beta', 'gamma']);
  await box.cli(['remove', 'alpha']);
  await box.cli(['remove', 'beta']);
  const page = await openPage(box.link);
  await follow(page, 'Inventory');
  await page.getByRole('button', { name: 'Restore beta' }).press('Enter');
  await page.getByRole('button', { name: 'Restore beta' }).waitFor({ state: 'detached' });
  expect(await focusOf(page)).toMatchObject({ tag: 'li', name: expect.stringContaining('alpha') });

  // The bar that opened this dialog is gone by the time that it closes.
  await page.getByRole('button', { name: 'Review diff' }).press('Enter');
  await topDialog(page).getByRole('button', { name: 'Apply', exact: true }).press('Enter');
  await shows(topDialog(page), 'Changed');
  expect(await topDialog(page).evaluate((dialog) => dialog.contains(document.activeElement))).toBe(true);
  await page.getByRole('button', { name: 'Review diff', includeHidden: true }).waitFor({ state: 'detached' });
  await page.keyboard.press('Escape');
  // A closed dialog has no role, and holds the focus until it is taken out.
  await page.locator('dialog').waitFor({ state: 'detached' });
  expect((await focusOf(page)).tag).not.toBe('body');
});

browserTest('the second click of a double click does not reach the row that has moved under it', async () => {
  const box = await withServers(['alpha', 'beta']);
  await box.cli(['remove', 'alpha']);
  await box.cli(['remove', 'beta']);
  const page = await openPage(box.link);
  await follow(page, 'Inventory');
  const restores = page.getByRole('button', { name: /^Restore / });
  await restores.first().click();
  await expect.poll(() => restores.count()).toBe(1);
  await restores.hover();
  const sent = [];
  page.on('request', (request) => request.method() === 'POST' && sent.push(request.url()));
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  // A later round trip, by which the click's own would have been sent.
  await click(page, 'Apply…');
  await topDialog(page).waitFor();
  expect(sent.filter((url) => url.endsWith('/restore'))).toEqual([]);
});

browserTest('Back closes dialogs, and brings the filter back', async () => {
  const box = await withServers(['alpha', 'beta']);
  const page = await openPage(box.link);
  for (const name of ['Overview', 'Inventory']) {
    await follow(page, name);
    await page.getByLabel('Filter servers').fill('alp');
    await follow(page, 'alpha');
    await click(page, 'Diagnose');
    await topDialog(page).waitFor();
    await page.goBack();
    await topDialog(page).waitFor({ state: 'detached' });
    expect(await page.getByLabel('Filter servers').inputValue(), name).toBe('alp');
    expect(await page.getByRole('table').first().innerText()).not.toContain('beta');
  }
});

browserTest('a failure keeps clear of the controls, and goes on Escape or with its fault', async () => {
  const box = await served();
  await connected(strict(box));
  const page = await openPage(box.link, NARROW);
  const toast = page.locator('.toast');
  const probe = page.getByRole('button', { name: 'Probe strict' });
  await probe.waitFor();
  await box.stop('SIGKILL');
  await shows(page.locator('main'), 'No manager answers');
  await probe.press('Enter');
  await shows(toast, 'does not answer');
  expect(await focusOf(page)).toMatchObject({ name: 'Probe strict', isCovered: false });
  await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
  const [above, below] = [await page.locator('main').boundingBox(), await toast.boundingBox()];
  expect(below.y).toBeGreaterThanOrEqual(above.y + above.height);
  expect(await faultsOf(page)).toEqual([]);
  await page.keyboard.press('Escape');
  await expect.poll(() => toast.count(), { timeout: 5000 }).toBe(0);

  await probe.press('Enter');
  await toast.waitFor();
  await startDashboard(box);
  // Well before it would have gone by itself.
  await expect.poll(() => toast.count(), { timeout: 10_000 }).toBe(0);
});
