import { expect, it } from 'vitest';
import { bitExactReports, checkLayersOn } from './port-checks.js';

checkLayersOn('gfx1201', 'pwin-dec0');

it('the U-Net ends in identical bytes', async () => {
  const reports = await bitExactReports(
    '--recipe pwin-unet --target gfx1201 --buffers-only --no-derive',
  );
  const image = reports[10].check!.runs[0].buffers.find(({ name }) => name === 'dec0 output');
  expect(image).toMatchObject({ equal: 96 * 96 * 40 * 2, different: 0 });
});
