import { expect, it } from 'vitest';
import { withCommas } from '../../support/number-text.js';

it.each([0, 12, 999, 1000, -100, -123456, 1234567, 2 ** 53 - 1, 1e21, 1234.5678, NaN])(
  'writes %d as the locale does',
  (value) => expect(withCommas(value)).toBe(value.toLocaleString('en-US')),
);
