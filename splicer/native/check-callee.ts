import { badInput, type SourceLocation, type SpliceError } from '../../support/errors.js';
import type { FieldType } from '../recipe/roles.js';
import {
  calleeDeclaration,
  parameterDeclaration,
  type CallParameter,
  type CallSignature,
} from './call-signature.js';
import { findFunction, type IrDefinition, type IrParameter } from './ir-text.js';
import type { NativeOutline } from './read-source.js';

/** A pointer may also be taken as a 64-bit integer, and a shared offset as an LDS pointer. */
const IR_TYPES: Readonly<Record<FieldType, readonly string[]>> = {
  pointer: ['ptr', 'ptr addrspace(1)', 'ptr addrspace(4)', 'i64'],
  u16: ['i16'],
  u32: ['i32', 'ptr addrspace(3)'],
  u64: ['i64'],
  f32: ['float'],
};

/**
 * Returns the callee's definition, if it fits the call. A mismatch would link without a word and
 * fault on the card. The types are clang's, so that aliases and macros count as what they expand
 * to; the positions are from the source.
 */
export function checkCallee(
  signature: CallSignature,
  ir: string,
  outline: NativeOutline,
  sourceFile: string,
): IrDefinition {
  const { callee } = signature;
  const written = outline.functions.find(({ name }) => name === callee);
  const location = written?.location ?? { file: sourceFile, line: 1 };
  const definition = findFunction(ir, callee);
  if (!definition) throw missingCallee(signature, outline, location);

  const wrong = (message: string, place: SourceLocation = location): SpliceError =>
    badInput('wrong-signature', message, { location: place, hint: expectation(signature) });

  const expected = [...signature.arguments, ...signature.results];
  const count = written?.parameters.length ?? definition.parameters.length;
  if (count !== expected.length) {
    throw wrong(`${callee} takes ${count} parameters, but the cut passes ${expected.length}`);
  }
  const returnsCode = signature.exits.length > 0;
  if (definition.returnType !== (returnsCode ? 'i32' : 'void')) {
    const what = returnsCode ? 'its exit code as an int' : 'void, since the range has one way out';
    throw wrong(`${callee} must return ${what}`);
  }
  expected.forEach((parameter, index) => {
    if (fits(parameter, definition.parameters.at(index))) return;
    const source = written?.parameters.at(index);
    const actual = source ? `\`${source.text}\`` : 'of another type';
    const wanted = parameterDeclaration(parameter, index >= signature.arguments.length);
    const message = `parameter ${index + 1} of ${callee} is ${actual}, but the cut passes \`${wanted}\``;
    throw wrong(message, source?.location);
  });
  if (definition.parameters.length !== expected.length) {
    throw wrong(`${callee} takes a struct by value, which the cut cannot pass`);
  }
  return definition;
}

function fits({ shape, words }: CallParameter, actual: IrParameter | undefined): boolean {
  if (!actual) return false;
  if (shape.kind === 'scalar') return IR_TYPES[shape.type].includes(actual.type);
  // An empty struct has one byte of its own.
  const sizeFits = words === 0 || (actual.referencedBytes ?? 4 * words) === 4 * words;
  return actual.type === 'ptr' && sizeFits;
}

function expectation(signature: CallSignature): string {
  return `The cut calls: ${calleeDeclaration(signature)}`;
}

function missingCallee(
  signature: CallSignature,
  { functions }: NativeOutline,
  location: SourceLocation,
): SpliceError {
  const { callee } = signature;
  const hint = expectation(signature);
  if (functions.some(({ name }) => name === callee)) {
    const message = `${callee} is not exported: it must be extern "C" __device__, and not inline`;
    return badInput('missing-callee', message, { location, hint });
  }
  const other = functions.find(({ externC }) => externC);
  const instead = other ? `; the function exported here is ${other.name}` : '';
  return badInput('missing-callee', `the native source does not define ${callee}${instead}`, {
    location: other?.location ?? location,
    hint,
  });
}
