import { applyPatch } from 'diff';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { applyEdits, lineBeforeEdits, type TextEdit } from '../../splicer/edits.js';
import { unifiedDiff } from '../../splicer/unified-diff.js';
import { Random } from '../../support/random.js';

/** Numbered lines, and edits that replace runs of them by lines that start with `new`. */
function randomEdits(seed: number) {
  const random = new Random(seed);
  const lines = Array.from({ length: random.integer(2, 60) }, (_, index) => `line ${index + 1}`);
  const text = lines.join('\n') + random.pick(['', '\n']);
  const startOf = (line: number) => lines.slice(0, line).join('\n').length + Math.min(line, 1);
  const edits: TextEdit[] = [];
  for (let line = random.integer(0, 8); line < lines.length; line += random.integer(1, 12)) {
    const last = Math.min(line + random.integer(0, 5), lines.length - 1);
    const replacement = Array<string>(random.integer(1, 6)).fill('new').join('\n');
    edits.push({
      start: startOf(line),
      end: startOf(last) + lines[last].length,
      text: replacement,
    });
    line = last;
  }
  return { text, edits };
}

describe('edits', () => {
  it('give a patch that applies', () => {
    const property = fc.property(fc.nat(), (seed) => {
      const { text, edits } = randomEdits(seed);
      const patch = unifiedDiff(text, edits, { before: 'a', after: 'b' });
      expect(applyPatch(text, patch)).toBe(applyEdits(text, edits));
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('map each untouched line back to its old number', () => {
    const property = fc.property(fc.nat(), (seed) => {
      const { text, edits } = randomEdits(seed);
      applyEdits(text, edits)
        .split('\n')
        .forEach((line, index) => {
          if (!line.startsWith('line')) return;
          expect(`line ${lineBeforeEdits(text, edits, index + 1)}`).toBe(line);
        });
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
