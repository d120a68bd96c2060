import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { Register } from '../../ptx/syntax/ast.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { defaultBase, type Launch } from '../../emulator/machine/launch.js';
import { runLaunch } from '../../emulator/machine/machine.js';
import { ptxProgram } from '../../emulator/ptx/program.js';
import { cutEdits } from '../../splicer/cut/cut-edits.js';
import { planCuts, type Cut, type CutAt } from '../../splicer/cut/cut.js';
import { calleePrototype } from '../../splicer/cut/write-call.js';
import { applyEdits } from '../../splicer/edits.js';
import type { PtxKernel } from '../../splicer/kernel.js';
import { liveOuts, registers } from '../../splicer/recipe/roles.js';
import { SpliceError } from '../../support/errors.js';
import { Random } from '../../support/random.js';
import { kernelOf } from './helpers.js';
import { BYTES_PER_THREAD, randomKernel, THREADS } from './random-kernel.js';

/** The callee's half of the ABI, written apart from the caller's. */
function transfer(direction: 'in' | 'out', carried: readonly Register[]) {
  let offset = 0;
  const word = (name: string) => {
    const at = (offset += 4) - 4;
    return direction === 'in'
      ? `ld.param.b32 ${name}, [splice_arguments+${at}];`
      : `st.param.b32 [splice_results+${at}], ${name};`;
  };
  const lines = carried.flatMap(({ name, type }) => {
    if (type === 'b32' || type === 'f32') return word(name);
    const [unpack, pack] = {
      pred: [`setp.ne.b32 ${name}, %low, 0;`, `selp.b32 %low, 1, 0, ${name};`],
      b16: [`cvt.u16.u32 ${name}, %low;`, `cvt.u32.u16 %low, ${name};`],
      b64: [`mov.b64 ${name}, {%low, %high};`, `mov.b64 {%low, %high}, ${name};`],
    }[type]!;
    const words = type === 'b64' ? [word('%low'), word('%high')] : [word('%low')];
    return direction === 'in' ? [...words, unpack] : [pack, ...words];
  });
  return { lines, word };
}

/** The region's own text as a PTX function, whose other registers hold only poison. */
function outline(cut: Cut, declarations: string) {
  const { region, binding, exitCodes, signature } = cut;
  const { text } = region.kernel.module;
  const body = text.slice(region.statements[0].start, region.statements.at(-1)!.end);
  const targets = [...body.matchAll(/bra (\$\w+)/g)].map(([, label]) => label);
  const outside = [...new Set(targets)].filter((label) => !body.includes(`${label}:`));
  const codeOf = (matches: (exit: (typeof region.exits)[number]) => boolean) =>
    exitCodes[region.exits.findIndex(matches)] ?? 0;
  const inputs = binding.arguments.flatMap(({ source }) =>
    source.kind === 'registers' ? source.registers : [],
  );
  const results = transfer(
    'out',
    binding.results.flatMap((result) => result.registers),
  );
  return [
    calleePrototype(cut),
    `{ ${declarations} .reg .b32 t, %low, %high, %code;`,
    ...transfer('in', inputs).lines,
    body.replaceAll(' ret;', ' bra $returned;'),
    'mov.u32 %code, 0; bra $done;',
    ...outside.map(
      (name) => `${name}: mov.u32 %code, ${codeOf(({ label }) => label === name)}; bra $done;`,
    ),
    `$returned: mov.u32 %code, ${codeOf(({ kind }) => kind === 'ret')};`,
    '$done:',
    ...results.lines,
    signature.exits.length > 0 ? results.word('%code') : '',
    'ret; }',
  ].join('\n');
}

function run(text: string, memory: Uint8Array, poison: number) {
  const launch: Launch = {
    kernel: 'k',
    grid: [1, 1, 1],
    block: [THREADS, 1, 1],
    dynamicSharedBytes: 0,
    args: new Uint8Array(8),
    allocations: [{ base: defaultBase(0), bytes: memory }],
    pointers: [{ argumentOffset: 0, allocation: 0, offset: 0 }],
    images: [],
  };
  const program = ptxProgram(parsePtx(text, 'k.ptx'), 'k', { profile: { name: 'exact' } });
  return Buffer.from(runLaunch(program, launch, { poison, instructionBudget: 1e6 }).allocations[0]);
}

/** Draws ranges until one can be cut. Some name a result, which others may be recomputed from. */
function randomCut(random: Random, kernel: PtxKernel, low: number, high: number) {
  for (;;) {
    const firstLine = random.integer(low, high);
    const range = { firstLine, lastLine: random.integer(firstLine, high) };
    const results = { named: registers(`%r${random.integer(0, 5)}`), rest: liveOuts() };
    const request: CutAt = { callee: 'moved', range, ...(random.chance(0.4) && { results }) };
    try {
      return planCuts(kernel, [request])[0];
    } catch (error) {
      if (!(error instanceof SpliceError)) throw error;
    }
  }
}

it('moving any valid range into a function, through the computed ABI, changes no result', () => {
  const seen = { exits: 0, recomputed: 0, returned: 0, loops: 0 };
  const property = fc.property(fc.noBias(fc.nat()), (seed) => {
    const random = new Random(seed);
    const { text, declarations, firstLine, lastLine } = randomKernel(random);
    const kernel = kernelOf(text);
    const cut = randomCut(random, kernel, firstLine, lastLine);
    const spliced = applyEdits(text, cutEdits(kernel.module, [cut], []))
      .replace(/^\.extern .*$/m, '')
      .replace('.visible .entry', (entry) => `${outline(cut, declarations)}\n${entry}`);

    const memory = new Uint8Array(THREADS * BYTES_PER_THREAD).map(() => random.uint32());
    expect(run(spliced, memory, 0x11111111).equals(run(text, memory, 0x77777777)), spliced).toBe(
      true,
    );

    const { crossing } = cut.binding;
    const values = crossing.exits.flatMap((exit) => [...exit.liveOuts.values()]);
    seen.exits += Number(cut.signature.exits.length > 0);
    seen.recomputed += Number(values.some(({ kind }) => kind === 'computed'));
    seen.returned += Number(crossing.unnamedResults.length > 0);
    seen.loops += Number(crossing.liveIns.some(({ name }) => name.startsWith('%i')));
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
  // The generator must keep reaching every part of the ABI.
  for (const count of Object.values(seen)) expect(count).toBeGreaterThan(10);
});
