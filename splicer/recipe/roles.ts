/**
 * Roles name what crosses a cut by what it is, so that a recipe and its native source survive
 * another compile of the kernel, which renumbers every register.
 */
import * as z from 'zod';

const phaseNumber = z.int().min(1);
const fieldType = z.enum(['pointer', 'u16', 'u32', 'u64', 'f32']);
const operandName = z.enum(['A', 'B', 'C']);

const accumulatorsRole = z.strictObject({ role: z.literal('accumulators'), phase: phaseNumber });
const registersRole = z.strictObject({
  role: z.literal('registers'),
  names: z.array(z.string()).min(1),
});

export const argumentRoleSchema = z.discriminatedUnion('role', [
  z.strictObject({ role: z.literal('parameter-field'), offset: z.int().min(0), type: fieldType }),
  z.strictObject({ role: z.literal('parameter-block') }),
  z.strictObject({ role: z.literal('shared-base'), symbol: z.string().optional() }),
  z.strictObject({ role: z.literal('variable-address'), symbol: z.string() }),
  z.strictObject({ role: z.literal('operand'), phase: phaseNumber, operand: operandName }),
  z.strictObject({ role: z.literal('instance') }),
  z.strictObject({ role: z.literal('live-ins') }),
  accumulatorsRole,
  registersRole,
]);

export const resultRoleSchema = z.discriminatedUnion('role', [
  z.strictObject({ role: z.literal('live-outs') }),
  accumulatorsRole,
  registersRole,
]);

export type ArgumentRole = z.infer<typeof argumentRoleSchema>;
export type ResultRole = z.infer<typeof resultRoleSchema>;
export type FieldType = z.infer<typeof fieldType>;
export type OperandName = z.infer<typeof operandName>;

/** The value at a byte offset of the kernel's parameter block. */
export function parameterField(offset: number, type: FieldType): ArgumentRole {
  return { role: 'parameter-field', offset, type };
}

/** The address of the parameter block, which is read-only. */
export function parameterBlock(): ArgumentRole {
  return { role: 'parameter-block' };
}

/** The 32-bit offset of a shared array. The name is needed only if the kernel has several. */
export function sharedBase(symbol?: string): ArgumentRole {
  return { role: 'shared-base', symbol };
}

/** The address of a `.global` or `.const` variable of the module, which the host may have filled. */
export function variableAddress(symbol: string): ArgumentRole {
  return { role: 'variable-address', symbol };
}

/** A phase's final D fragments as words, by row tile, then column tile, then register. */
export function accumulators(phase: number): ArgumentRole & ResultRole {
  return { role: 'accumulators', phase };
}

/** The fragments of one operand of a phase as words, in the order of their tiles. */
export function operand(phase: number, name: OperandName): ArgumentRole {
  return { role: 'operand', phase, operand: name };
}

/** Registers by name, as words, low word first. This ties the recipe to one compile. */
export function registers(...names: string[]): ArgumentRole & ResultRole {
  return { role: 'registers', names };
}

/**
 * `call * warps + warp`, where `call` counts the warp's earlier entries to the cut. A tap passes it for
 * a stage's first visit in this call, and `warps` more for each further one.
 */
export function instance(): ArgumentRole {
  return { role: 'instance' };
}

/** A generated struct of every register that is live into the cut and has no other role. */
export function liveIns(): ArgumentRole {
  return { role: 'live-ins' };
}

/** A generated struct of every live-out that has no other role and cannot be recomputed. */
export function liveOuts(): ResultRole {
  return { role: 'live-outs' };
}
