import { remembered } from '../../../support/lazy.js';
import type { Code } from '../code.js';
import type { Hazard, HazardRule, Issued } from './rule.js';
import { MaskOverwritten, ScalarAfterVectorRead } from './scalar-rules.js';
import {
  PartialForwarding,
  PermuteAfterCompare,
  TranscendentalUse,
  WmmaFeedsWmma,
} from './vector-rules.js';

/** Generic code must be right for these processors too. */
const HAS_TRANSCENDENTAL_HAZARD = /^gfx11(0\d|-generic)$/;

/** Shared, so that a wave does not have to fetch an empty list for each stretch. */
const NO_HAZARDS: readonly Hazard[] = [];

function rulesFor(code: Code, isCalled: boolean): HazardRule[] {
  const { family, processor } = code.object;
  const rules: HazardRule[] = [new WmmaFeedsWmma(), new PermuteAfterCompare()];
  if (HAS_TRANSCENDENTAL_HAZARD.test(processor)) rules.push(new TranscendentalUse());
  if (family === 'gfx12') {
    rules.push(ScalarAfterVectorRead.atEntry((index) => code.isBranchTarget(index), isCalled));
  } else if (code.waveSize === 64) {
    rules.push(new PartialForwarding(), new MaskOverwritten());
  }
  return rules;
}

export interface HazardOutcome {
  readonly state: HazardState;
  readonly hazards: readonly Hazard[];
}

/**
 * What all the rules remember at one point of a wave's path. An instance never changes, so a stretch
 * can remember which state follows from which, and the rules run once however often it does.
 */
export class HazardState {
  private constructor(
    private readonly rules: readonly HazardRule[],
    private readonly known: Map<string, HazardState>,
  ) {}

  static atEntry(code: Code, isCalled: boolean): HazardState {
    return new HazardState(rulesFor(code, isCalled), new Map());
  }

  after(instructions: readonly Issued[]): HazardOutcome {
    const rules = this.rules.map((rule) => rule.copy());
    const hazards: Hazard[] = [];
    for (const rule of rules) {
      for (const issued of instructions) rule.see(issued, hazards);
    }
    hazards.sort((first, second) => first.index - second.index);
    return {
      state: new HazardState(rules, this.known),
      hazards: hazards.length > 0 ? hazards : NO_HAZARDS,
    };
  }

  /** The one instance that stands for all states with these contents. */
  shared(): HazardState {
    return remembered(this.known, this.rules.map((rule) => rule.key()).join('|'), () => this);
  }
}
