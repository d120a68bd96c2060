import fs from 'node:fs';
import { expect, it } from 'vitest';
import { runLlvm } from '../../support/llvm.js';
import { packagePath } from '../../support/package-root.js';
import { parseTarget } from '../../support/target.js';
import { compilerFlags } from './harness.js';

it("compiles the manual's example to two WMMAs, with and without taps", async () => {
  const manual = fs.readFileSync(packagePath('docs', 'native-kernels.md'), 'utf8');
  const input = /```cpp\n(.*?)```/s.exec(manual)?.[1];
  for (const taps of [0, 1]) {
    const flags = [...compilerFlags(parseTarget('gfx1201-fp8')), `-DSPLICE_TAPS=${taps}`];
    const output = ['-fgpu-rdc', '-emit-llvm', '-S', '-o', '-'];
    const ir = await runLlvm('clang', [...flags, ...output, '-x', 'hip', '-'], { input });
    expect(ir.toString().match(/call .*@llvm\.amdgcn\.wmma/g)).toHaveLength(2);
    expect(ir.includes('splice_tap_table')).toBe(taps === 1);
  }
});
