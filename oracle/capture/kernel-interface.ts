/** What a kernel's PTX says about the inputs of its launches. */
import { reachOf } from '../../emulator/ptx/layout/reach.js';
import type { ImageArgument } from '../../emulator/machine/launch.js';
import { pack } from '../../ptx/analysis/packing.js';
import { traceParameters } from '../../ptx/analysis/parameter-fields.js';
import type { Instruction, PtxFunction, Register } from '../../ptx/syntax/ast.js';
import { elementsOf, registersIn } from '../../ptx/syntax/operands.js';
import { detach } from '../../ptx/syntax/scan-entries.js';
import { remembered } from '../../support/lazy.js';

export interface ModuleVariable {
  readonly name: string;
  readonly size: number;
  readonly isWritable: boolean;
  readonly hasInitializer: boolean;
}

export interface KernelInterface {
  readonly parameters: readonly { readonly offset: number; readonly size: number }[];
  readonly parameterBytes: number;
  readonly variables: readonly ModuleVariable[];
  /** A handle is a small number like any other, so only its use tells it apart. */
  readonly handles: readonly Pick<ImageArgument, 'argumentOffset' | 'kind'>[];
  /** Whether it uses a texture or surface whose handle is not seen to come from a parameter. */
  readonly hasOtherHandles: boolean;
}

const OPAQUE_TYPES = ['texref', 'samplerref', 'surfref'];

export function interfaceOf(entry: PtxFunction): KernelInterface {
  const { offsets, bytes } = pack(entry.parameters);
  const reach = reachOf(entry);
  const variables = reach.variables
    .filter(({ space }) => space === 'global' || space === 'const')
    .filter(({ type, linkage }) => !OPAQUE_TYPES.includes(type) && linkage !== 'extern')
    // The addresses of functions and variables differ wherever the module is loaded.
    .filter(({ initializer = [] }) => initializer.every(({ kind }) => kind !== 'symbol'))
    .map(({ name, size, space, initializer }) => {
      return { name, size, isWritable: space === 'global', hasInitializer: !!initializer };
    });
  const parameters = [...offsets].map(([{ size }, offset]) => ({ offset, size }));
  const handles = findHandles(entry, [...reach.functions].flatMap(instructionsOf));
  return detach({ parameters, parameterBytes: bytes, variables, ...handles });
}

function instructionsOf({ statements }: PtxFunction): Instruction[] {
  return statements.filter((statement) => statement.kind === 'instruction');
}

function findHandles(
  entry: PtxFunction,
  instructions: readonly Instruction[],
): Pick<KernelInterface, 'handles' | 'hasOtherHandles'> {
  const uses = instructions.flatMap(({ opcode, operands }) => {
    const kind: ImageArgument['kind'] = opcode.startsWith('su') ? 'surface' : 'texture';
    return operands.flatMap((each) => (each.kind === 'image' ? { kind, at: each.handle } : []));
  });
  if (uses.length === 0) return { handles: [], hasOtherHandles: false };

  const offsetsOf = parameterOrigins(entry);
  const kinds = new Map<number, ImageArgument['kind']>();
  let hasOtherHandles = false;
  for (const { kind, at } of uses) {
    const offsets = at.kind === 'register' ? offsetsOf(at.register) : [];
    if (offsets.length === 0) hasOtherHandles = true;
    for (const offset of offsets) kinds.set(offset, kind);
  }
  const handles = [...kinds].map(([argumentOffset, kind]) => ({ argumentOffset, kind }));
  return { handles, hasOtherHandles };
}

/** For a register, the offsets of the parameters that copies and selections may bring to it. */
function parameterOrigins(entry: PtxFunction): (register: Register) => number[] {
  const loaded = new Map<Register, number[]>();
  for (const [load, fields] of traceParameters(entry).loads) {
    elementsOf(load.operands[0]).forEach((element, index) => {
      const field = fields[index];
      if (element.kind !== 'register' || field?.size !== 8) return;
      remembered(loaded, element.register, () => []).push(field.offset);
    });
  }
  const sources = new Map<Register, Register[]>();
  for (const { opcode, operands } of instructionsOf(entry)) {
    const [result, ...inputs] = operands;
    if ((opcode !== 'mov' && opcode !== 'selp') || result.kind !== 'register') continue;
    const copied = inputs.slice(0, 2).flatMap(registersIn);
    remembered(sources, result.register, () => []).push(...copied.map((each) => each.register));
  }
  return (register) => {
    const reached = new Set([register]);
    for (const each of reached) sources.get(each)?.forEach((source) => reached.add(source));
    return [...reached].flatMap((each) => loaded.get(each) ?? []);
  };
}
