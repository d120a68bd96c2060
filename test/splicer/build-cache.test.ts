import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { compileNative, releaseFiles } from '../../splicer/native/build.js';
import { outlineSources } from '../../splicer/native/read-source.js';
import { planSplice } from '../../splicer/plan.js';
import { resolveRecipe } from '../../splicer/recipe/load.js';
import { registers } from '../../splicer/recipe/roles.js';
import { sha256 } from '../../support/cache.js';
import { requireLlvm } from '../../support/llvm.js';
import { packagePath } from '../../support/package-root.js';
import { parseTarget } from '../../support/target.js';
import { splice, temporaryProject } from '../support/cli.js';
import { llvmWith } from '../support/fake-llvm.js';
import { ownCache } from '../support/own-cache.js';

const kernel = (sharedBytes: number) => `.version 8.0
.target sm_89
.address_size 64
.visible .entry k() {
  .shared .align 4 .b8 own[${sharedBytes}];
  .reg .b32 %r;
  mov.u32 %r, 1;
  st.shared.u32 [own], %r;
}`;

const NATIVE = `#include "splice_cut.h"
#include <amount.h>
extern "C" __device__ void f(uint32_t (&r)[1]) {
  static __attribute__((shared)) volatile uint32_t word;
  r[0] = word + AMOUNT;
}`;

it('follows the kernel around the callee, a header that shadows another, and damage', async () => {
  // LLVM itself may have been installed into the usual cache.
  await requireLlvm();
  const cache = ownCache();
  const folder = temporaryProject({
    'k.ptx': kernel(16),
    'native.hip': NATIVE,
    'first/other.h': '',
    'second/amount.h': '#define AMOUNT 1',
  });
  const definition = {
    name: 'k',
    entry: 'k',
    module: 'k.ptx',
    native: { source: 'native.hip', includes: ['first', 'second'] },
    cuts: [{ callee: 'f', lines: [7, 7], arguments: {}, results: { r: registers('%r') } }],
  };
  const build = async () => {
    const plan = await planSplice(resolveRecipe(definition, path.join(folder, 'recipe.ts')));
    const native = await compileNative(plan, parseTarget('gfx1100'), 'release');
    const objects = [await native.inlined(), await native.callable()];
    return {
      digests: [(await releaseFiles(native)).bitcode, ...objects.map(({ elf }) => elf)].map(sha256),
      sharedEnds: objects.map(({ sharedEnd }) => sharedEnd),
    };
  };

  const first = await build();
  expect(first.sharedEnds).toEqual([20, 276]);
  cache.damage('llvm');
  expect(await build()).toEqual(first);

  fs.writeFileSync(path.join(folder, 'first/amount.h'), '#define AMOUNT 2');
  expect(new Set([...first.digests, ...(await build()).digests]).size).toBe(6);
  fs.writeFileSync(path.join(folder, 'k.ptx'), kernel(64));
  expect((await build()).sharedEnds).toEqual([68, 324]);
});

it('builds a cut again once a tool is replaced', async () => {
  const llvm = await llvmWith();
  const recipe = packagePath('test', 'fixtures', 'triple', 'recipe.ts');
  const args = ['build', '--recipe', recipe, '--target', 'gfx1100', '--zluda', 'none'];
  const status = async () => (await splice(args, { env: { SPLICE_LLVM: llvm } })).status;
  expect(await status()).toBe(0);
  fs.rmSync(`${llvm}/llc`);
  fs.symlinkSync('/bin/false', `${llvm}/llc`);
  expect(await status()).toBe(2);
});

it('outlines a source as it is now, and under its own name', async () => {
  const folder = temporaryProject({ 'a.hip': 'void f() {}', 'b.hip': 'void f() {}' });
  const [a, b] = ['a.hip', 'b.hip'].map((name) => path.join(folder, name));
  const placeIn = async (file: string) => (await outlineSources([file])).functions[0].location;
  expect(await placeIn(a)).toMatchObject({ file: a, line: 1 });
  expect(await placeIn(b)).toMatchObject({ file: b, line: 1 });
  fs.writeFileSync(a, '\nvoid f() {}');
  expect(await placeIn(a)).toMatchObject({ file: a, line: 2 });
});
