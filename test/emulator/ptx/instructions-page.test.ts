import fs from 'node:fs';
import { expect, it } from 'vitest';
import { INSTRUCTIONS_FILE, instructionsPage } from '../../../scripts/instructions-page.js';

it('docs/instructions.md is what `npm run docs` writes', async () => {
  expect(fs.readFileSync(INSTRUCTIONS_FILE, 'utf8')).toBe(await instructionsPage());
});
