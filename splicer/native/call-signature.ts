/** How a callee's C++ parameters map to the two word arrays that the PTX call carries. */
import type { FieldType } from '../recipe/roles.js';

export interface StructField {
  readonly name: string;
  readonly type: 'uint32_t' | 'uint64_t' | 'float' | 'double';
}

export type ParameterShape =
  | { readonly kind: 'scalar'; readonly type: FieldType }
  | { readonly kind: 'array' }
  | { readonly kind: 'struct'; readonly typeName: string; readonly fields: readonly StructField[] };

export interface CallParameter {
  readonly name: string;
  readonly shape: ParameterShape;
  readonly words: number;
  /** The same in every thread of a launch. */
  readonly uniform: boolean;
}

export interface ExitName {
  readonly name: string;
  readonly code: number;
}

export interface CallSignature {
  readonly callee: string;
  readonly arguments: readonly CallParameter[];
  readonly results: readonly CallParameter[];
  /** Ways out other than falling through. With any, the exit code is the last result word. */
  readonly exits: readonly ExitName[];
}

export const FALL_THROUGH: ExitName = { name: 'next', code: 0 };

/** What the generated header calls the type of an array or struct parameter. */
export function typeNameOf(callee: string, parameter: string): string {
  return `${callee}_${parameter}`;
}

function totalWords(parameters: readonly CallParameter[]): number {
  return parameters.reduce((sum, { words }) => sum + words, 0);
}

export function argumentWords(signature: CallSignature): number {
  return totalWords(signature.arguments);
}

export function resultWords(signature: CallSignature): number {
  return totalWords(signature.results) + (signature.exits.length > 0 ? 1 : 0);
}

const SCALAR_TYPES: Readonly<Record<FieldType, string>> = {
  pointer: 'void*',
  u16: 'uint16_t',
  u32: 'uint32_t',
  u64: 'uint64_t',
  f32: 'float',
};

export function parameterDeclaration(parameter: CallParameter, isResult: boolean): string {
  const { name, shape, words } = parameter;
  const qualifier = isResult ? '' : 'const ';
  if (shape.kind === 'scalar') return `${SCALAR_TYPES[shape.type]} ${name}`;
  if (shape.kind === 'array') return `${qualifier}uint32_t (&${name})[${words}]`;
  return `${qualifier}splice::${shape.typeName}& ${name}`;
}

/** One C++ declaration that fits the call. A pointer may point to any type. */
export function calleeDeclaration(signature: CallSignature): string {
  const parameters = [
    ...signature.arguments.map((parameter) => parameterDeclaration(parameter, false)),
    ...signature.results.map((parameter) => parameterDeclaration(parameter, true)),
  ];
  const returned = signature.exits.length > 0 ? 'int' : 'void';
  return `extern "C" __device__ ${returned} ${signature.callee}(${parameters.join(', ')})`;
}
