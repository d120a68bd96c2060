import { expect, it } from 'vitest';
import { findForms, renamed } from '../../../emulator/rdna/object/forms.js';

function formsOf(...instructions: [text: string, ...words: number[]][]) {
  const texts = instructions.map(([text]) => text);
  return findForms(
    texts,
    instructions.map(([, ...words]) => words),
  );
}

it('joins instructions that differ only in their vector registers', () => {
  const { firsts, registers } = formsOf(
    ['v_add_f32_e32 v1, v2, v3', 0x06020702],
    ['v_add_f32_e32 v255, v0, v7', 0x07fe0f00],
    ['v_add_f32_e32 v1, v1, v3', 0x06020701],
    ['v_add_f32_e32 v1, s2, v3', 0x06020602],
    ['v_add_f32_e32 v4, s3, v3', 0x06080603],
  );
  expect([...firsts]).toEqual([0, 0, 2, 3, 4]);
  const renaming = { from: registers[0], to: registers[1] };
  expect([0, 1, 2, 3, 257].map((each) => renamed(renaming, each))).toEqual([0, 255, 0, 7, 257]);
});

it('keeps apart those whose texts hide a difference', () => {
  const { firsts } = formsOf(
    ['v_add_f16_e64 v1, v2, 1.0', 0xd5320001, 0x0001e502],
    ['v_add_f16_e64 v3, v4, 1.0', 0xd5320003, 0x0001e504],
    // A literal in place of the inline constant, and then a bit of op_sel.
    ['v_add_f16_e64 v3, v4, 1.0', 0xd5320003, 0x0001ff04, 0x3c00],
    ['v_add_f16_e64 v3, v4, 1.0', 0xd5320803, 0x0001e504],
  );
  expect([...firsts]).toEqual([0, 0, 2, 3]);
});
