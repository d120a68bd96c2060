import { accessesOf } from '../../ptx/instruction/accesses.js';
import type { Phase } from '../../ptx/analysis/phases.js';
import { findCrossing } from '../cut/crossing.js';
import { Definitions } from '../cut/definitions.js';
import { holdsPhase, type Region } from '../cut/region.js';
import { accumulatorOperands, inputOperands, isVisibleIn } from '../cut/role-registers.js';
import type { OperandName } from '../recipe/roles.js';

const OPERANDS: readonly OperandName[] = ['A', 'B', 'C'];

export function phasesIn(region: Region): Phase[] {
  return region.kernel.phases.filter((phase) => holdsPhase(region, phase));
}

/** The range's last phase, if its accumulators are worth returning: later code needs them all. */
export function returnedPhase(region: Region): Phase | undefined {
  const last = phasesIn(region).at(-1);
  const operands = last ? accumulatorOperands(last) : [];
  const sums = new Set(operands.flatMap((each) => (each.kind === 'register' ? each.register : [])));
  const [without, beside] = [undefined, sums].map(
    (named) => findCrossing(region, named).unnamedResults.length,
  );
  return sums.size === operands.length && without - beside >= sums.size ? last : undefined;
}

export interface ReadyOperand {
  /** Of the callee's parameter, such as `b2`. */
  readonly name: string;
  readonly phase: number;
  readonly operand: OperandName;
}

/** The operands whose registers already hold them where the region starts. */
export function readyOperands(region: Region): ReadyOperand[] {
  const definitions = new Definitions(region);
  return phasesIn(region).flatMap((phase) =>
    readyIn(phase, region, definitions).map((operand) => {
      return { name: `${operand.toLowerCase()}${phase.number}`, phase: phase.number, operand };
    }),
  );
}

function readyIn(phase: Phase, region: Region, definitions: Definitions): OperandName[] {
  const firstUse = new Map(
    phase.mmas
      .toReversed()
      .flatMap(({ statement }) =>
        accessesOf(statement).reads.map((read) => [read, statement.index]),
      ),
  );
  // Of stacked chains, the role holds only the first one's B.
  const hasOneB = phase.isGrid || phase.chains.every(({ factors }) => factors.b === 0);
  return OPERANDS.filter((name) => name !== 'B' || hasOneB).filter((name) =>
    inputOperands(phase, name).every((operand) => {
      if (operand.kind !== 'register') return false;
      const { register } = operand;
      const use = definitions.before(firstUse.get(register) ?? phase.first);
      const isUntouched = definitions.reaching(register, [use]).definitions.size === 0;
      const isSet = definitions.hasValueAtEntry(register) && isVisibleIn(register, region.scope);
      return isUntouched && isSet;
    }),
  );
}
