import { parsePtx } from '../../../ptx/syntax/parse.js';
import { defaultBase, type Launch } from '../../../emulator/machine/launch.js';
import { runLaunch, type MachineOptions } from '../../../emulator/machine/machine.js';
import { ptxProgram } from '../../../emulator/ptx/program.js';

/** `body` starts on line 10, with %memory, %thread, %warp, %block and %tile set. */
export function kernelText(body: string) {
  return `.version 8.0
.target sm_80
.address_size 64
.visible .entry k(.param .u64 memory) {
.reg .b64 %memory, %address; .reg .b32 %thread, %warp, %block, %tile, %r<4>; .reg .pred %first, %p;
.shared .align 16 .b8 tile[256];
ld.param.u64 %memory, [memory]; mov.u32 %tile, tile;
mov.u32 %thread, %tid.x; mov.u32 %block, %ctaid.x;
shr.u32 %warp, %thread, 5; setp.eq.u32 %first, %warp, 0;
${body.trim()}
$end: ret;
}
`;
}

export function launchOf({ warps = 2, blocks = 1, bytes = 1024 } = {}): Launch {
  return {
    kernel: 'k',
    grid: [blocks, 1, 1],
    block: [32 * warps, 1, 1],
    dynamicSharedBytes: 0,
    args: new Uint8Array(8),
    allocations: [{ name: 'memory', base: defaultBase(0), bytes: new Uint8Array(bytes) }],
    pointers: [{ argumentOffset: 0, allocation: 0, offset: 0 }],
    images: [],
  };
}

export function runBody(body: string, shape = {}, options: MachineOptions = {}) {
  const module = parsePtx(kernelText(body), 'k.ptx');
  return runLaunch(
    ptxProgram(module, 'k', { profile: { name: 'exact' } }),
    launchOf(shape),
    options,
  );
}
