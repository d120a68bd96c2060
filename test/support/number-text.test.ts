import { expect, it } from 'vitest';
import { withCommas } from '../../support/number-text.js';

it.each([0, -0, 999, 1000, -123456, 2 ** 53 - 1, 1e21, 1234.5678])(
  'writes %d as Intl does',
  (value) => expect(withCommas(value)).toBe(value.toLocaleString('en-US')),
);
