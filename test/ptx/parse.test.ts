import fs from 'node:fs';
import { execaSync } from 'execa';
import { describe, expect, it } from 'vitest';
import { findCudaTool } from '../../scripts/cuda-tools.js';
import { entriesOf, findEntry } from '../../ptx/syntax/functions.js';
import { locationOf, textOf } from '../../ptx/syntax/location.js';
import { callParts, registersIn } from '../../ptx/syntax/operands.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { readPtxFile } from '../../ptx/syntax/read.js';
import { scanEntryNames } from '../../ptx/syntax/scan-entries.js';
import { uncoveredCode } from '../../bench/corpus-coverage.js';
import {
  ENC5,
  fileWith,
  HEADER,
  instructionsOf,
  kernel,
  kernelText,
  names,
  refusal,
  SYNTAX_SAMPLE,
} from './helpers.js';

const module = readPtxFile(SYNTAX_SAMPLE);
const entry = findEntry(module, 'sample');
const instruction = (start: string) =>
  instructionsOf(entry).find((found) => textOf(module, found).startsWith(start))!;

describe('a module', () => {
  it.skipIf(!findCudaTool('ptxas'))('is sampled by PTX that ptxas accepts', () => {
    const output = fileWith('sample.o', '');
    execaSync(findCudaTool('ptxas')!, ['-arch=sm_89', '-c', SYNTAX_SAMPLE, '-o', output]);
    expect(fs.statSync(output).size).toBeGreaterThan(0);
  });

  it('has its header, and one function per name', () => {
    expect(module).toMatchObject({ addressSize: 64 });
    expect(module.targets).toEqual(['sm_89', 'texmode_unified']);
    expect(module.text.slice(0, module.headerEnd)).toMatch(/\.address_size 64$/);
    expect(names(module.functions)).toBe('vprintf twice sample');
    expect(module.functions.map(({ body }) => body !== undefined)).toEqual([false, true, true]);
  });

  it('has variables with sizes and flattened initialisers', () => {
    const [table, pointers, packed, one, half, dynamic] = module.variables;
    expect(table).toMatchObject({ space: 'global', type: 'u32', size: 24 });
    expect(table.initializer).toMatchObject(
      [1n, 2n, 0n, 16n, -1n, 15n].map((value) => ({ value })),
    );
    expect(pointers.initializer).toMatchObject([
      { symbol: table, offset: 12 },
      { symbol: table, offset: 0 },
    ]);
    expect(packed.initializer![2]).toMatchObject({ symbol: table, mask: 0xff00n });
    expect(one.initializer).toMatchObject([{ width: 32, bits: 0x3f800000n, value: 1 }]);
    expect(half.initializer).toMatchObject([{ width: 64, bits: 0x3fe0000000000000n }]);
    expect(dynamic).toMatchObject({ linkage: 'extern', alignment: 16, size: 0 });
  });

  it("does not take a pointee's alignment for the parameter's", () => {
    expect(entry.parameters.map(({ alignment, size }) => [alignment, size])).toEqual([
      [8, 8],
      [1, 1],
      [4, 12],
    ]);
    expect(entry.directives).toMatchObject([
      { name: 'maxntid', values: [128, 1, 1] },
      { name: 'minnctapersm', values: [2] },
    ]);
  });

  it.each([SYNTAX_SAMPLE, ENC5])('has nothing but comments outside its spans: %s', (file) => {
    expect(uncoveredCode(readPtxFile(file))).toEqual([]);
  });

  it('would show a statement that was lost', () => {
    const statements = entry.statements.slice(0, -1);
    expect(uncoveredCode({ ...module, functions: [{ ...entry, statements }] })).toEqual(['ret']);
  });

  it('is scanned for the same entries as a parse finds', () => {
    expect(scanEntryNames(module.text)).toEqual(['sample']);
    const text = `${HEADER} .entry declared(); .entry a /* ; */ () .pragma "x"; { } .entry b { }`;
    expect(scanEntryNames(text)).toEqual(['a', 'b']);
    expect(names(entriesOf(parsePtx(text, 'k.ptx')))).toBe('a b');
  });
});

describe('names', () => {
  it('resolve by scope', () => {
    const [outer, inner, use] = instructionsOf(entry)
      .flatMap(({ operands }) => operands.flatMap(registersIn))
      .filter(({ register }) => register.name === 't');
    expect(use.register).toBe(outer.register);
    expect(inner.register).not.toBe(outer.register);
    expect(inner.register.scope.parent).toBe(outer.register.scope);
  });

  it('give dense ids to the registers that are used', () => {
    expect(entry.registers.length).toBeLessThan(30);
    expect(entry.registers.every(({ id }, index) => id === index)).toBe(true);
  });

  it('prefer a label of the inner scope, even one that comes later', () => {
    const fn = kernel('L: {\nbra L;\nL: }\nbra L;');
    const lines = instructionsOf(fn).map(({ operands: [target] }) =>
      target.kind === 'label' ? fn.statements[target.label.index].firstLine : 0,
    );
    expect(lines).toEqual([4, 2]);
  });

  it('lead from a call through a prototype to the definition', () => {
    const { results, callee, arguments: values } = callParts(instruction('call (%r8)'));
    expect(callee).toMatchObject({ symbol: { name: 'twice', firstLine: 18 } });
    expect([...results, ...values].map((operand) => textOf(module, operand))).toEqual([
      '%r8',
      '%r3',
    ]);
  });

  it('follow an alias', () => {
    const text = `${HEADER} .func real() { ret; } .func other(); .alias other, real;`;
    expect(parsePtx(text, 'k.ptx').functions[1]).toMatchObject({
      name: 'other',
      statements: [{ opcode: 'ret' }],
    });
  });
});

describe('instructions', () => {
  it.each([
    ['ld.param.u32', 1, { kind: 'address', base: { register: { name: '%rd3' } }, offset: -4n }],
    ['mov.u32 %r2', 1, { kind: 'special', name: '%tid', element: 'x' }],
    ['setp', 0, { kind: 'pair', second: { register: { name: '%p2', type: 'pred' } } }],
    ['setp', 2, { kind: 'integer', value: 48n }],
    ['mov.b32 %v', 0, { element: 'x', register: { vectorSize: 2 } }],
    ['mov.b64 {', 0, { kind: 'vector', elements: [{ kind: 'register' }, { kind: 'sink' }] }],
    ['mov.u32 %r5', 1, { kind: 'symbol', symbol: { name: 'tile', size: 128 }, offset: 16 }],
    ['ld.shared', 1, { base: { symbol: { name: 'tile' }, offset: 0 }, offset: 8n }],
    ['tex', 1, { kind: 'image', handle: { kind: 'register' }, coordinates: [{}, {}] }],
  ])('%s has operand %i', (start, index, expected) => {
    expect(instruction(start).operands[index]).toMatchObject(expected);
  });

  it('keep mnemonics, guards and positions', () => {
    const load = instruction('ld.shared');
    expect(load).toMatchObject({ opcode: 'ld', mnemonic: 'ld.shared::cta.v2.u32' });
    expect([load.firstLine, load.lastLine]).toEqual([52, 53]);
    expect(locationOf(module, load)).toEqual({
      file: SYNTAX_SAMPLE,
      line: 52,
      column: 2,
      text: 'ld.shared::cta.v2.u32 {%r6, %r7}, [tile+8];',
    });
    const { guard } = instruction('@!%p1');
    expect([guard!.negated, textOf(module, guard!)]).toEqual([true, '%p1']);
  });

  it('may be unknown, or spaced out', () => {
    const parsed = instructionsOf(kernel('future.a::b %r1, -0f3F800000;\nadd .s32 %r1, -%r2, -3;'));
    expect(parsed).toMatchObject([
      { opcode: 'future', operands: [{}, { bits: 0xbf800000n, value: -1 }] },
      { mnemonic: 'add.s32', operands: [{}, { negated: true }, { value: -3n }] },
    ]);
  });
});

describe('the way a file was saved', () => {
  const { text } = module;
  const utf16 = Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}\0`, 'utf16le');
  const outline = ({ functions }: typeof module) =>
    functions.flatMap(({ statements }) => statements.map((s) => [s.kind, s.firstLine, s.lastLine]));

  it.each([
    ['CRLF', text.replaceAll('\n', '\r\n')],
    ['CR', text.replaceAll('\n', '\r')],
    ['a BOM', `\uFEFF${text}`],
    ['UTF-16LE', utf16],
    ['UTF-16BE', Buffer.from(utf16).swap16()],
    ['trailing NULs', `${text}\0\0\0`],
    ['no final newline', text.trimEnd()],
    ['a non-ASCII comment', text.replace('Written', 'Größe ✓\u2028')],
    ['a Latin-1 comment', Buffer.from(text.replace('Written', 'Größe'), 'latin1')],
  ])('changes no statement or line: %s', (_, content) => {
    expect(outline(readPtxFile(fileWith('saved.ptx', content)))).toEqual(outline(module));
  });
});

describe('bad input', () => {
  it.each([
    ['', '1:1: this is not a PTX module: it holds no code'],
    ['#include <a>', "1:1: this is not a PTX module: its code starts with '#'"],
    ['int main() {}', '1:1: this is not a PTX module: it does not start with .version'],
    [kernelText('mov.b32 %r1, %q2;'), '2:14: %q2 is not declared here'],
    [kernelText('mov.b32 %r99999, 0;'), '2:9: %r99999 is not declared here'],
    [kernelText('{ .reg .b32 t; }\nmov.b32 t, 0;'), '3:9: t is not declared here'],
    [kernelText('bra nowhere;'), '2:5: nowhere is not declared here'],
    [kernelText('A:\nA:'), '3:2: A is declared twice in one scope'],
    [kernelText('@%r1 ret;'), '2:2: the guard %r1 is not a predicate'],
    [kernelText('mov.b32 %r1, 1\nret;'), "3:1: expected ';' but found 'ret'"],
    [kernelText('mov.b32 %r1, 0f12;'), "2:17: '0f12' is not a number"],
    [kernelText('mov.b32 %r1, 1/0;'), '2:16: this constant divides by zero'],
    [kernelText('mov.b32 %r1,\0 1;'), '2:13: the character U+0000 cannot appear in PTX code'],
    [kernelText('/* open'), '2:1: this comment is never closed'],
    [
      kernelText('ret;').slice(0, -2),
      "2:5: the file ends where a statement or '}' should follow; it may be cut short",
    ],
    [kernelText('{'.repeat(1e5)), '2:129: nesting goes deeper than the limit of 128'],
    [
      kernelText(`mov.b32 %r1, ${'('.repeat(1e5)}`),
      '2:142: nesting goes deeper than the limit of 128',
    ],
    [
      `${HEADER}\n.global .b8 a[2][99999999] = {{1}, {1}};`,
      '2:36: the module passes the limit of 24000000 tokens',
    ],
    [
      `${HEADER}\n${';'.repeat(3e6 + 1)}`,
      '2:3000001: the module passes the limit of 3000000 statements',
    ],
    [`${HEADER}\n.entry a() {}\n.entry a() {}`, '3:1: a is defined twice'],
  ])('%#: names the place and the cause', async (text, message) => {
    expect((await refusal(() => parsePtx(text, 'k.ptx'))).message).toBe(`k.ptx:${message}`);
  });

  it('is refused by its size before it is read', async () => {
    const file = fileWith('huge.ptx', '');
    fs.truncateSync(file, 2 ** 27 + 1);
    const { message } = await refusal(() => readPtxFile(file));
    expect(message).toBe(`${file}: the file has 134217729 bytes; the limit is 134217728`);
  });
});
