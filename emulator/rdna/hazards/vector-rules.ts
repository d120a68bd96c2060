/** Hazards between vector instructions. Each lasts for only a few of them. */
import { writesExec, type RegisterUse } from '../effects.js';
import {
  leavesFunction,
  overlap,
  vectorRegisters,
  writesOver,
  type Hazard,
  type HazardRule,
  type Issued,
} from './rule.js';

const WAIT_FOR_RESULTS = 's_waitcnt_depctr depctr_va_vdst(0)';
/** The places of A and B among a WMMA's operands. */
const FACTORS = new Map<number | undefined, string>([
  [1, 'A'],
  [2, 'B'],
]);

/** A vector memory instruction waits for all vector results before it issues. */
function endsVectorHazards(issued: Issued): boolean {
  const { unit, effects } = issued;
  if (unit === 'vector' || unit === 'scalarMemory') return false;
  return unit !== 'scalar' || effects.aluWaits.includes('va_vdst') || leavesFunction(issued);
}

/** A WMMA's A or B must not be the D of a WMMA that is the vector instruction just before it. */
export class WmmaFeedsWmma implements HazardRule {
  constructor(private previous?: Issued) {}

  see(issued: Issued, found: Hazard[]): void {
    if (issued.unit !== 'vector' && !leavesFunction(issued)) return;
    const { previous } = this;
    this.previous = issued.effects.class === 'wmma' ? issued : undefined;
    if (!previous || !this.previous) return;
    const [result] = previous.effects.writes;
    const factor = issued.effects.reads.find(
      (use) => FACTORS.has(use.position) && overlap(use, result),
    );
    if (!factor) return;
    const what = `runs a WMMA whose ${FACTORS.get(factor.position)} is the result of the WMMA just before it`;
    found.push({ what, remedy: 'v_nop', index: issued.index, cause: previous.index });
  }

  copy(): HazardRule {
    return new WmmaFeedsWmma(this.previous);
  }

  key(): string {
    return String(this.previous?.index);
  }
}

/** A `v_permlane` must not be the next vector instruction after a `v_cmpx`. `v_nop` does not count. */
export class PermuteAfterCompare implements HazardRule {
  constructor(private compare?: number) {}

  see(issued: Issued, found: Hazard[]): void {
    const { index, unit, effects } = issued;
    if (unit === 'vector' ? effects.mnemonic === 'v_nop' : !leavesFunction(issued)) return;
    if (this.compare !== undefined && effects.mnemonic.startsWith('v_permlane')) {
      const what = `runs ${effects.mnemonic} straight after a v_cmpx`;
      const remedy = 'a vector instruction other than v_nop';
      found.push({ what, remedy, index, cause: this.compare });
    }
    this.compare = effects.mnemonic.startsWith('v_cmpx') ? index : undefined;
  }

  copy(): HazardRule {
    return new PermuteAfterCompare(this.compare);
  }

  key(): string {
    return String(this.compare);
  }
}

/** A transcendental's result is ready after more than this many vector instructions, */
const TRANSCENDENTAL_LATENCY = 5;
/** or after this many further transcendentals. */
const TRANSCENDENTALS_IN_FLIGHT = 2;

interface UnreadyResult {
  readonly issued: Issued;
  /** The number of vector instructions since. */
  readonly age: number;
}

/** gfx1100 to gfx1103 do not hold back a vector instruction that reads a transcendental's result. */
export class TranscendentalUse implements HazardRule {
  constructor(private unready: readonly UnreadyResult[] = []) {}

  see(issued: Issued, found: Hazard[]): void {
    const { isTranscendental } = issued.effects;
    if (this.unready.length === 0 && !isTranscendental) return;
    if (endsVectorHazards(issued)) this.unready = [];
    if (issued.unit !== 'vector') return;
    this.checkSources(issued, found);
    const older = this.unready
      .filter(({ age }) => age < TRANSCENDENTAL_LATENCY)
      .map((result) => ({ ...result, age: result.age + 1 }));
    const all = isTranscendental ? [...older, { issued, age: 0 }] : older;
    this.unready = all.slice(-TRANSCENDENTALS_IN_FLIGHT);
  }

  copy(): HazardRule {
    return new TranscendentalUse(this.unready);
  }

  key(): string {
    return this.unready.map(({ issued, age }) => `${issued.index}:${age}`).join();
  }

  private checkSources(issued: Issued, found: Hazard[]): void {
    for (const source of vectorRegisters(issued, 'reads')) {
      const cause = this.unready.findLast((result) => writesOver(result.issued, source))?.issued;
      if (!cause) continue;
      const what = `reads v${source.index} too soon after ${cause.effects.mnemonic} wrote it`;
      found.push({ what, remedy: WAIT_FOR_RESULTS, index: issued.index, cause: cause.index });
      // One wait mends all the results in flight, so they make one finding.
      this.unready = [];
    }
  }
}

/** At most this many vector instructions lie between the two writes, and then before the read. */
const BETWEEN_WRITES = 2;
const BEFORE_READ = 4;
const FORWARDING_WINDOW = BETWEEN_WRITES + BEFORE_READ + 2;

interface RecentWrite {
  readonly issued: Issued;
  /** Whether a scalar instruction changed EXEC between the vector instruction before it and it. */
  readonly followsExecChange: boolean;
}

/**
 * In wave64, gfx11 can forward half of a stale value to an instruction with two fresh sources, if
 * one was written before a scalar instruction changed EXEC and the other after.
 */
export class PartialForwarding implements HazardRule {
  /** @param recent The latest first, so that a position counts the vector instructions since. */
  constructor(
    private recent: readonly RecentWrite[] = [],
    private execChanged = false,
  ) {}

  see(issued: Issued, found: Hazard[]): void {
    if (endsVectorHazards(issued)) this.recent = [];
    if (issued.unit === 'scalar') this.execChanged ||= writesExec(issued.effects);
    if (issued.unit !== 'vector') return;
    const cause = this.staleWrite(issued);
    if (cause) {
      const what = 'reads two fresh results with a change of EXEC between them, in wave64';
      found.push({ what, remedy: WAIT_FOR_RESULTS, index: issued.index, cause: cause.index });
      this.recent = [];
    }
    const latest = { issued, followsExecChange: this.execChanged };
    this.recent = [latest, ...this.recent].slice(0, FORWARDING_WINDOW);
    this.execChanged = false;
  }

  copy(): HazardRule {
    return new PartialForwarding(this.recent, this.execChanged);
  }

  key(): string {
    const writes = this.recent.map((each) => `${each.issued.index}:${each.followsExecChange}`);
    return `${writes.join()} ${this.execChanged}`;
  }

  private staleWrite(issued: Issued): Issued | undefined {
    const { recent } = this;
    if (!recent.some(({ followsExecChange }) => followsExecChange)) return undefined;
    const positionOf = (source: RegisterUse): number =>
      recent.findIndex((write) => writesOver(write.issued, source));
    const positions = vectorRegisters(issued, 'reads')
      .map(positionOf)
      .filter((position) => position >= 0);
    const later = Math.min(...positions);
    const change = recent.findIndex((write, at) => at >= later && write.followsExecChange);
    if (later > BEFORE_READ || change < 0) return undefined;
    const earlier = Math.min(...positions.filter((position) => position > change));
    return earlier - later - 1 <= BETWEEN_WRITES ? recent[earlier].issued : undefined;
  }
}
