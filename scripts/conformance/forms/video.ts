import { repeat, written, type Form } from '../form.js';
import { bitCounts } from '../values.js';

const OPERATIONS = '{vadd,vsub,vabsdiff,vmin,vmax}';
const TYPES = '{u32.u32.u32,s32.s32.s32,s32.u32.s32,u32.s32.s32}';
const ALIKE = '{u32.u32.u32,s32.s32.s32}';
const SATURATING = `${OPERATIONS}.${TYPES}.sat`;
const SHIFTS = '{vshl,vshr}.{u32.u32,s32.s32}.u32';
const COMPARISONS = '{u32.u32,s32.s32}.{eq,lt,ge}';
const [TWO, THREE] = [2, 3].map((count) => repeat('b32', count));

function onWords(): Form[] {
  return [
    ...written(`${OPERATIONS}.${TYPES}{,.sat} vset.${COMPARISONS}`, '%d0, %a0, %a1', TWO, ['b32']),
    ...written(`${OPERATIONS}.${ALIKE}`, '%d0, %a0.b2, %a1.h1', TWO, ['b32']),
    ...written(`vabsdiff.${ALIKE}.{add,min,max}`, '%d0, %a0.b0, %a1.b3, %a2', THREE, ['b32']),
    ...written(`vadd.${ALIKE}`, '%d0.b1, %a0.b0, %a1.b3, %a2', THREE, ['b32']),
    ...written(`vset.${COMPARISONS}.{add,min,max}`, '%d0, %a0, %a1, %a2', THREE, ['b32']),
    ...written(`${SHIFTS}.sat.{clamp,wrap}`, '%d0, %a0, %a1', ['b32', bitCounts], ['b32']),
    ...written(
      `${SHIFTS}.clamp.{add,max}`,
      '%d0, %a0, %a1, %a2',
      ['b32', bitCounts, 'b32'],
      ['b32'],
    ),
    ...written(SATURATING, '%d0, %a0.h1, %a1', TWO, ['b32']),
    ...written(SATURATING, '%d0.b1, %a0.b0, %a1.b3, %a2', THREE, ['b32']),
    ...written(SATURATING, '%d0.h0, %a0, %a1, %a2', THREE, ['b32']),
    ...written(`${OPERATIONS}.${TYPES}{,.sat}.{add,min,max}`, '%d0, %a0, %a1, %a2', THREE, ['b32']),
    ...written(`${SHIFTS}.{clamp,wrap}`, '%d0, %a0, %a1', ['b32', bitCounts], ['b32']),
  ];
}

function onParts(): Form[] {
  const all = `{${OPERATIONS.slice(1, -1)},vavrg}{2,4}.${ALIKE}{,.sat,.add} vset{2,4}.${COMPARISONS}{,.add}`;
  return [
    ...written(all, '%d0, %a0, %a1, %a2', THREE, ['b32']),
    ...written(`vsub2.${TYPES}.sat`, '%d0.h1, %a0.h20, %a1.h13, %a2', THREE, ['b32']),
    ...written(`vsub4.${TYPES}.sat`, '%d0.b20, %a0.b5140, %a1.b3726, %a2', THREE, ['b32']),
  ];
}

export function videoForms(): Form[] {
  return [...onWords(), ...onParts()];
}
