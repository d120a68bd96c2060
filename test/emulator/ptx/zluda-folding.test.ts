import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { parsePtx } from '../../../ptx/syntax/parse.js';
import { runLaunch } from '../../../emulator/machine/machine.js';
import { f32 } from '../../../emulator/numerics/formats.js';
import { parseProfile } from '../../../emulator/numerics/profile.js';
import { ptxProgram } from '../../../emulator/ptx/program.js';
import { readCodeObject } from '../../../emulator/rdna/code-object.js';
import { gfxProgram } from '../../../emulator/rdna/program.js';
import { findZludaCompiler } from '../../../splicer/zluda/find-compiler.js';
import { Random } from '../../../support/random.js';
import { parseTarget } from '../../../support/target.js';
import { temporaryProject } from '../../support/cli.js';
import { launchOf, resultsOf } from './run-kernel.js';

const profile = parseProfile('zluda', { target: parseTarget('gfx1100') });
const literal = (bits: number) => `0f${(bits >>> 0).toString(16).padStart(8, '0')}`;

/** `%r1` holds `value` too, but comes from memory. */
function resultOf(body: string, value: number) {
  const input = new Int32Array(Float32Array.of(value).buffer);
  const text = `ld.global.b32 %r1, [%in]; ${body.replaceAll('K', literal(input[0]))}`;
  return f32.decode(resultsOf(text, { input, options: { profile } })[0] >>> 0);
}

const RECIPROCAL = 'rcp.approx.ftz.f32 %r0';
const DIVISOR = [3, 5, 7, 11].find(
  (value) => resultOf(`${RECIPROCAL}, %r1;`, value) !== Math.fround(1 / value),
)!;

it.each([
  [`${RECIPROCAL}, K;`, true],
  [`mov.b32 %r2, K; mov.b32 %r3, %r2; mov.b32 %r3, K; ${RECIPROCAL}, %r3;`, true],
  ['mov.b32 %r2, K; mov.b32 %r3, 0f3f800000; div.full.f32 %r0, %r3, %r2;', true],
  ['div.approx.f32 %r0, 0f3f800000, %r1;', false],
  [`mov.b32 %r2, K; @%p0 mov.b32 %r2, %r1; ${RECIPROCAL}, %r2;`, false],
  [`mov.b32 %r2, K; mov.b32 %r3, %r2; ${RECIPROCAL}, %r3; mov.b32 %r2, 0;`, false],
])('`%s` is folded: %s', (body, isFolded) => {
  expect(resultOf(body, DIVISOR) === Math.fround(1 / DIVISOR)).toBe(isFolded);
});

const zluda = findZludaCompiler();

it.runIf(zluda?.route === 'stock').each(['', '.ftz'])(
  "constants give the bits of ZLUDA's own machine code, with `%s`",
  async (ftz) => {
    const random = new Random(1);
    const extremes = [0, 0x00400001, 0x80000003, 0x3e000000, 0x7e800001, 0x7f000001, 0x7f800000];
    const ordinary = Array.from({ length: 10 }, () => f32.encode(random.uniform(-9, 9)));
    const constants = [...extremes, ...ordinary].map(literal);
    const statements = constants.flatMap((constant, index) => [
      ...['rcp', 'rsqrt', 'sqrt', 'ex2', 'lg2', 'sin', 'cos'].map(
        (name) => `${name}.approx${ftz}.f32 %r0, ${constant};`,
      ),
      ...['approx', 'full'].flatMap((kind) =>
        [`%r1, ${constant}`, `${constant}, %r1`, `k${index}, ${constant}`].map(
          (operands) => `div.${kind}${ftz}.f32 %r0, ${operands};`,
        ),
      ),
    ]);
    // zoc aborts on a division of two literals.
    const dividends = constants.map(
      (_, index) => `.reg .f32 k${index}; mov.f32 k${index}, ${constants.at(index - 1)};`,
    );
    const body = statements.map(
      (statement, index) => `${statement} st.global.b32 [%out+${4 * index}], %r0;`,
    );
    const text = `.version 8.0\n.target sm_80\n.address_size 64
      .visible .entry k(.param .u64 in, .param .u64 out) {
        .reg .f32 %r<2>; .reg .b64 %in, %out;
        ld.param.u64 %in, [in]; ld.param.u64 %out, [out]; ld.global.b32 %r1, [%in];
        ${[...dividends, ...body].join('\n')}
        ret;
      }`;
    const cwd = temporaryProject({ 'k.ptx': text });
    await execa(zluda!.program, ['--arch', 'gfx1100', 'k.ptx'], { cwd });
    const object = await readCodeObject(fs.readFileSync(path.join(cwd, 'k.elf')), 'k.elf');

    const input = new Int32Array(Float32Array.of(1.7).buffer);
    const programs = [
      gfxProgram(object, 'k'),
      ptxProgram(parsePtx(text, 'k.ptx'), 'k', { profile }),
    ];
    const [expected, actual] = programs.map((program) => {
      const { allocations } = runLaunch(program, launchOf({ threads: 1, input }));
      const results = new Float32Array(allocations[1].buffer);
      return statements.map((statement, index) => [statement, results[index]]);
    });
    expect(actual).toEqual(expected);
  },
);
