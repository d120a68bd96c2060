import { describe, expect, it } from 'vitest';
import { parseProfile } from '../../../emulator/numerics/profile.js';
import { parseTarget } from '../../../support/target.js';
import { failureOf, resultsOf } from './run-kernel.js';

describe('what is not modelled', () => {
  it.each([
    ['frobnicate.b32 %r0;', 'frobnicate.b32'],
    ['add.rn.s32 %r0, %t, %t;', 'add.rn.s32'],
    ['add.rn.rz.f32 %r0, %t, %t;', 'add.rn.rz.f32'],
    ['add.ftz.f64 %d0, %d0, %d0;', 'add.ftz.f64'],
    ['add.f32 %r0, %t + 1, %t;', 'the operand %t + 1 of add.f32'],
    ['ld.shared::cluster.b32 %r0, [%t];', 'ld.shared::cluster.b32'],
    ['wgmma.fence.sync.aligned;', 'wgmma.fence.sync.aligned'],
    ['cp.async.bulk.commit_group;', 'cp.async.bulk.commit_group'],
    ['barrier.cluster.arrive;', 'barrier.cluster.arrive'],
    ['mov.u32 %r0, %clusterid.x;', 'the operand %clusterid.x of mov.u32'],
    ['min.s32 %r0, %r1, %r2, %r3;', 'the operand %r3 of min.s32'],
    ['add.u32 %r0, %r1.b0, %t;', 'the operand %r1 of add.u32'],
  ])('stops at %s', (body, name) => {
    expect(failureOf(body)).toMatchObject({
      status: 3,
      code: 'not-modelled',
      message: `${name} is not modelled`,
      line: 2,
    });
  });

  it('does not matter while no lane runs it', () => {
    expect(resultsOf('mov.pred %p1, 0; @%p1 wgmma.fence.sync.aligned; mov.u32 %r0, 3;')[0]).toBe(3);
  });

  it.each([
    'rsqrt.approx.f64 %d0, %d0;',
    'mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%t,%t,%t,%t}, {%t,%t}, {%t}, {%t,%t,%t,%t};',
  ])('includes what ZLUDA does not define: %s', (body) => {
    const profile = parseProfile('zluda', { target: parseTarget('gfx1100') });
    const failure = failureOf(body, { options: { profile } });
    expect(failure).toMatchObject({ status: 3, code: 'undefined-form', line: 2 });
    expect(failure.hint).toContain('sm_90');
  });
});

it.each([
  ['add.u64 %r0, %d0, %d0;', 'add.u64 needs a .u64 where %r0 is a .b32'],
  ['add.u32 %r0, %t;', 'add.u32 has too few operands'],
  ['ld.v4.b32 {%r0, %r1}, [%out];', 'ld.v4.b32 needs 4 elements in {%r0, %r1}'],
])('%s is bad input', (body, message) => {
  expect(failureOf(body)).toMatchObject({ status: 2, message, line: 2 });
});

it.each([
  ['.maxntid 4, 4', 2, "k has .maxntid 4, 4, but the launch's blocks are 32 x 1 x 1"],
  ['.reqntid 16, 2', 2, "k has .reqntid 16, 2, but the launch's blocks are 32 x 1 x 1"],
  ['.reqnctapercluster 2', 3, '.reqnctapercluster is not modelled'],
])('a launch against %s is refused', (directives, status, message) => {
  expect(failureOf('', { directives })).toMatchObject({ status, message });
});
