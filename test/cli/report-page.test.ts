import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { expect, it, onTestFinished } from 'vitest';
import { foldersOnPath } from '../../support/find-programs.js';
import { loopedProject } from '../support/looped-project.js';

const executablePath =
  process.env.SPLICE_CHROMIUM ??
  foldersOnPath('chromium')
    .map((folder) => path.join(folder, 'chromium'))
    .at(0);

it.skipIf(!executablePath)(
  'the report shows a mismatch in a browser, and source as text',
  async () => {
    const hostile = '</pre><img src=x onerror="document.title=1">';
    const project = loopedProject().edit(
      'native.hip',
      'const Tile result = mma(operand(left), operand(right), Tile{});',
      `Tile result = mma(operand(left), operand(right), Tile{}); // ${hostile}
     if (tile_row() == 3 && lane_half() == 0) result[1] = 1;`,
    );
    expect((await project.check('--report', 'report.html')).status).toBe(1);

    const browser = await chromium.launch({ executablePath });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const requests: string[] = [];
    page.on('request', (request) => requests.push(request.url()));
    await page.goto(pathToFileURL(path.join(project.cwd, 'report.html')).href);

    expect(await page.locator('.stages .same').allTextContents()).toEqual([
      '1.A',
      '1.B',
      '1',
      'squared',
    ]);
    expect(await page.locator('.stages .differs').allTextContents()).toEqual(['2']);
    expect(await page.locator('.tile td').count()).toBe(256);
    const cell = page.locator('.tile td.far');
    const tip = () => cell.evaluate((element) => getComputedStyle(element, '::after').content);
    expect(await tip()).toBe('none');
    await cell.hover();
    expect(await tip()).toMatch(/row 3, column 1.*reference 0x\w{4}.*native +0x3c00 \(1\)/);

    const [ptx, native] = await page.locator('.sources pre').allTextContents();
    expect(ptx).toContain('{%square0, %square1}');
    expect(native).toContain(hostile);
    expect([await page.locator('img').count(), requests.length]).toEqual([0, 1]);
  },
);
