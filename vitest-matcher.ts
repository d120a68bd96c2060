/** `import 'ptx-splice/vitest'` adds `await expect(recipe).toBeBitExact()`. */
import { expect } from 'vitest';
import { formatTarget } from './cli/terminal/verdict.js';
import { check, type RecipeLike, type SpliceOptions } from './recipes/api.js';

declare module 'vitest' {
  interface Matchers {
    toBeBitExact(options?: SpliceOptions): Promise<void>;
  }
}

expect.extend({
  async toBeBitExact(recipe: RecipeLike, options?: SpliceOptions) {
    const { bitExact, reports } = await check(recipe, options);
    const heading = `expected ${reports[0].recipe} ${bitExact ? 'not ' : ''}to be bit-exact`;
    return {
      pass: bitExact,
      message: () => [heading, ...reports.flatMap(formatTarget)].join('\n'),
    };
  },
});
