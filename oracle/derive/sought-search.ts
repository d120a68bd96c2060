/** Seeks launches for the obligations that no verdict depends on, as far as there is room. */
import { Origin, type Origins } from '../../ptx/analysis/origins.js';
import type { Gains, Site } from '../coverage/coverage.js';
import { describeObligations, Obligation } from '../coverage/obligations.js';
import type { SearchParts } from './required-search.js';
import type { Candidate } from './selection.js';

const MOST_AIMS = 6;
const MOST_SOUGHT = 8;
/** Of each kind, this many launches are tried. */
const MOST_TRIED = 16;

const { constantMatters, dataMatters, aboveRange, belowRange } = Obligation;

/** An epsilon or a limit shows only where the data before it is small or large enough. */
export function aimAtConstants({ coverage, selection, parents }: SearchParts): void {
  const aims = [
    { obligation: constantMatters, direction: 'down' },
    { obligation: dataMatters | aboveRange | belowRange, direction: 'up' },
  ] as const;
  const sites = [...coverage.sites.values()].reverse();
  for (const { obligation, direction } of aims) {
    const aimedAt = new Set<string>();
    const isOpen = (site: Site): boolean => (site.obligations & ~site.met & obligation) !== 0;
    while (aimedAt.size < MOST_AIMS / aims.length) {
      const site = sites.find((each) => isOpen(each) && !aimedAt.has(each.instruction.mnemonic));
      if (!site) break;
      aimedAt.add(site.instruction.mnemonic);
      const meetsIt = ({ trial }: Candidate): boolean =>
        ((trial.gains.get(site) ?? 0) & obligation) !== 0;
      const scaled = parents.values
        .slice(0, 2)
        .flatMap((values) => values.scaledBefore(site, direction));
      selection.keepIfRoom(selection.first(scaled, meetsIt));
    }
  }
}

/** Returns the launches with other values that were tried and not kept. */
export function seekObligations(parts: SearchParts): Candidate[] {
  const { coverage, selection, shapes, parents } = parts;
  const sites = [...coverage.sites.values()];
  const byShape = sites
    .filter(({ obligations, met }) => obligations & ~met)
    .flatMap((site) => {
      const origins = originsOf(site);
      return origins & Origin.memory ? [] : shapes.toTurn(parents.all[0], site, origins, false);
    });
  const byValues = parents.values.flatMap((values) => values.further());
  const candidates = [byShape, byValues].flatMap((derivations) =>
    [...selection.untried(derivations, new Set())]
      .slice(0, MOST_TRIED)
      .flatMap((derivation) => selection.attempt(derivation) ?? []),
  );
  const unused = selection.keepBest(candidates, worthAmong(sites), MOST_SOUGHT);
  return unused.filter(({ derivation }) => derivation.values);
}

/** Each mnemonic counts alike, or the unrolled copies of one instruction would outweigh all else. */
function worthAmong(sites: readonly Site[]): (gains: Gains) => number {
  const copies = new Map<string, number>();
  for (const { instruction } of sites) {
    copies.set(instruction.mnemonic, (copies.get(instruction.mnemonic) ?? 0) + 1);
  }
  return (gains) => {
    let total = 0;
    for (const [{ met, instruction }, gained] of gains) {
      total += describeObligations(gained & ~met).length / (copies.get(instruction.mnemonic) ?? 1);
    }
    return total;
  };
}

function originsOf({ instruction, origins }: Site): Origins {
  return instruction.operands.reduce((all, operand) => all | origins.influencesOn(operand), 0n);
}
