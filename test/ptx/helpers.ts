import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import type { Instruction, PtxFunction } from '../../ptx/syntax/ast.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { SpliceError } from '../../support/errors.js';

export const ENC5 = path.join(import.meta.dirname, '../../corpus/modules/swin-enc5.ptx');
export const SYNTAX_SAMPLE = path.join(import.meta.dirname, 'syntax-sample.ptx');
export const HEADER = '.version 8.5 .target sm_89 .address_size 64';
export const MMA = 'mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16';

/** Everything ahead of the body is on line 1, so the body's first line is line 2. */
export function kernelText(body: string, name = 'k'): string {
  const registers = '.reg .b32 %r<99999>; .reg .b64 %rd<99>; .reg .pred %p<99>;';
  return `${HEADER} .entry ${name}(.param .u64 out) { ${registers}\n${body}\n}\n`;
}

export function kernel(body: string): PtxFunction {
  return parsePtx(kernelText(body), 'k.ptx').functions[0];
}

export function instructionsOf(fn: PtxFunction): Instruction[] {
  return fn.statements.filter((statement) => statement.kind === 'instruction');
}

export function indexOnLine(fn: PtxFunction, line: number): number {
  return fn.statements.find(({ firstLine }) => firstLine === line)!.index;
}

export function names(named: Iterable<{ name: string }>): string {
  return [...named].map(({ name }) => name).join(' ');
}

/** D, A and C are the register pairs that start at these numbers. */
export function mma(d: number, a: number, b: number, c: number): string {
  const pair = (first: number) => `{%r${first}, %r${first + 1}}`;
  return `${MMA} ${pair(d)}, ${pair(a)}, {%r${b}}, ${pair(c)};`;
}

/** The error that an action is refused with, which must be one for bad input. */
export async function refusal(action: () => unknown): Promise<SpliceError> {
  try {
    await action();
  } catch (error) {
    if (error instanceof SpliceError && error.status === 2) return error;
    throw error;
  }
  throw new Error('it was accepted');
}

/** A folder with these files, removed after the test. */
export function folderWith(files: Record<string, string | Uint8Array> = {}): string {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'splice-corpus-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content);
  }
  return folder;
}

export function fileWith(name: string, content: string | Uint8Array): string {
  return path.join(folderWith({ [name]: content }), name);
}
