/** What a phase computes, for the comment above its stub. */
import type { Chain } from '../../ptx/analysis/chains.js';
import type { Phase } from '../../ptx/analysis/phases.js';
import type { MmaForm } from '../../ptx/instruction/mma.js';
import type { MatrixShape } from '../../ptx/instruction/modifiers.js';
import { formatLines } from '../kernel.js';

function equation({ m, n, k }: MatrixShape, { types: { a, b, d } }: MmaForm): string {
  return `D (${m} x ${n} ${d}) = A (${m} x ${k} ${a}) x B (${k} x ${n} ${b}) + C`;
}

export function describePhase(phase: Phase): string[] {
  const mnemonics = phase.mmas.map(({ form }) => form.mnemonic);
  const counts = [...new Set(mnemonics)].map(
    (mnemonic) => `${mnemonics.filter((each) => each === mnemonic).length} x ${mnemonic}`,
  );
  const title = `Phase ${phase.number}, lines ${formatLines(phase)}: ${counts.join(', ')}`;
  return [title, ...(phase.isGrid ? [equation(phase.shape, phase.form)] : describeChains(phase))];
}

/** Chains that form no one matrix product are products of their own. */
function describeChains({ chains, shape }: Phase): string[] {
  const numbered = (role: keyof Chain['factors']): string => {
    const numbers = chains.map(({ factors }) => factors[role]);
    return `${new Set(numbers).size} different ${role.toUpperCase()}, by product: ${numbers.join(' ')}`;
  };
  const equations = chains.map(({ mmas }) => {
    const [{ form }] = mmas;
    return equation({ ...form, k: mmas.reduce((depth, mma) => depth + mma.form.k, 0) }, form);
  });
  const kinds = [...new Set(equations)].map((text, _, all) => {
    const products = equations.flatMap((each, product) => (each === text ? product : []));
    return all.length === 1 ? `Each is ${text}` : `${text} in products ${products.join(' ')}`;
  });
  return [
    `These are ${chains.length} separate products. Product i is tapped from row ${shape.m / chains.length} * i on.`,
    ...kinds,
    numbered('a'),
    numbered('b'),
  ];
}
