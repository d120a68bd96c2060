/** Hazards on scalar registers. They last until a wait, however many instructions follow. */
import type { AluCounter, RegisterUse } from '../effects.js';
import { Sgpr, sgprName } from '../registers.js';
import { leavesFunction, type Hazard, type HazardRule, type Issued } from './rule.js';

/** Each counts one kind of write: by the scalar unit, by the vector unit, and by that to VCC. */
const WRITE_COUNTERS = ['sa_sdst', 'va_sdst', 'va_vcc'] as const;
type WriteCounter = Extract<AluCounter, (typeof WRITE_COUNTERS)[number]>;

/** The numbered registers, VCC, and the sixteen `ttmp`, where gfx12 keeps a block's position. */
const GENERAL_REGISTERS = Sgpr.ttmp + 16;

/** EXEC, M0 and SCC have paths of their own, and so no such hazards. */
function isGeneral({ type, index }: RegisterUse): boolean {
  return type === 'sgpr' && index < GENERAL_REGISTERS;
}

function isVcc(register: number): boolean {
  return register >= Sgpr.vcc && register < Sgpr.ttmp;
}

function counterOf({ unit }: Issued, register: number): WriteCounter {
  if (unit === 'scalar') return 'sa_sdst';
  return isVcc(register) ? 'va_vcc' : 'va_sdst';
}

function isAlu({ unit }: Issued): boolean {
  return unit === 'scalar' || unit === 'vector';
}

/** Writes that no wait has covered: for each counter, the index of the writer by its register. */
class UnsettledWrites {
  readonly by: Readonly<Record<WriteCounter, Map<number, number>>>;

  constructor(from?: UnsettledWrites) {
    this.by = {
      sa_sdst: new Map(from?.by.sa_sdst),
      va_sdst: new Map(from?.by.va_sdst),
      va_vcc: new Map(from?.by.va_vcc),
    };
  }

  settle(counters: readonly AluCounter[]): void {
    for (const counter of counters) {
      if (counter !== 'va_vdst' && this.by[counter].size > 0) this.by[counter].clear();
    }
  }

  /** The scalar unit waits for the vector unit's writes by itself. */
  check(issued: Issued, register: number, wait: string, found: Hazard[]): void {
    for (const counter of WRITE_COUNTERS) {
      const cause = this.by[counter].get(register);
      if (cause === undefined || (issued.unit === 'scalar' && counter !== 'sa_sdst')) continue;
      const what = `reads ${sgprName(register)}, which a vector instruction read earlier, too soon after it was overwritten`;
      found.push({ what, remedy: `${wait} depctr_${counter}(0)`, index: issued.index, cause });
      // That one wait mends all such writes, so they make one finding.
      this.settle([counter]);
    }
  }

  key(): string {
    return WRITE_COUNTERS.map((counter) => [...this.by[counter]].join()).join('/');
  }
}

const PAIRS = GENERAL_REGISTERS / 2;

/**
 * Once gfx12's vector unit has read a pair of scalar registers, a new value in either needs a wait
 * before it is read. The two words of VCC count as one register.
 */
export class ScalarAfterVectorRead implements HazardRule {
  private constructor(
    private readonly isBranchTarget: (index: number) => boolean,
    /** 1 for each pair that the vector unit has read. */
    private readonly pairsRead: Uint8Array,
    private readonly writes: UnsettledWrites,
    /** Whether another path has joined this one since VCC was written. */
    private joinedSinceVcc = false,
  ) {}

  /** @param isCalled A function must assume that its caller has read every pair. */
  static atEntry(isBranchTarget: (index: number) => boolean, isCalled: boolean): HazardRule {
    const pairsRead = new Uint8Array(PAIRS).fill(Number(isCalled));
    return new ScalarAfterVectorRead(isBranchTarget, pairsRead, new UnsettledWrites());
  }

  see(issued: Issued, found: Hazard[]): void {
    const { index, unit, effects } = issued;
    const { writes } = this;
    if (unit === 'scalarMemory' || unit === 'buffer') writes.settle(WRITE_COUNTERS);
    if (writes.by.sa_sdst.has(Sgpr.vcc)) this.joinedSinceVcc ||= this.isBranchTarget(index);
    if (!isAlu(issued)) return;
    writes.settle(effects.aluWaits);
    for (const use of effects.reads) if (isGeneral(use)) this.read(issued, use, found);
    // The return address that a call writes needs no wait.
    if (leavesFunction(issued)) return;
    for (const use of effects.writes) if (isGeneral(use)) this.write(issued, use);
  }

  copy(): HazardRule {
    const { isBranchTarget, pairsRead, writes, joinedSinceVcc } = this;
    const copied = new UnsettledWrites(writes);
    return new ScalarAfterVectorRead(isBranchTarget, pairsRead.slice(), copied, joinedSinceVcc);
  }

  key(): string {
    return `${this.pairsRead.join('')} ${this.writes.key()} ${this.joinedSinceVcc}`;
  }

  private read(issued: Issued, { index, count }: RegisterUse, found: Hazard[]): void {
    const { writes } = this;
    if (issued.unit === 'vector') this.pairsRead[index >> 1] = 1;
    else writes.settle([isVcc(index) ? 'va_vcc' : 'va_sdst']);
    if (!isVcc(index)) {
      for (let word = 0; word < count; word++)
        writes.check(issued, index + word, 's_wait_alu', found);
    } else if (issued.unit === 'scalar' && this.joinedSinceVcc) {
      // LLVM leaves this wait out if the vector unit wrote VCC on the other path.
      writes.by.sa_sdst.delete(Sgpr.vcc);
    } else writes.check(issued, Sgpr.vcc, 's_wait_alu', found);
  }

  private write(issued: Issued, { index, count }: RegisterUse): void {
    if (!this.pairsRead[index >> 1]) return;
    const { by } = this.writes;
    const writers = by[counterOf(issued, index)];
    if (isVcc(index)) {
      by.sa_sdst.delete(Sgpr.vcc);
      by.va_vcc.delete(Sgpr.vcc);
      writers.set(Sgpr.vcc, issued.index);
      this.joinedSinceVcc = false;
    } else {
      for (let word = 0; word < count; word++) writers.set(index + word, issued.index);
    }
  }
}

const TAKES_MASK = /^v_(cndmask|div_fmas|\w+_co_ci)_/;

/**
 * In wave64, once gfx11's vector unit has read scalar registers as a lane mask, their next value
 * needs a wait before it is read.
 */
export class MaskOverwritten implements HazardRule {
  constructor(
    private readonly masks = new Set<number>(),
    private readonly writes = new UnsettledWrites(),
  ) {}

  see(issued: Issued, found: Hazard[]): void {
    const { masks, writes } = this;
    const { index, effects } = issued;
    writes.settle(effects.aluWaits);
    const reads = effects.reads.filter(isGeneral);
    if (isAlu(issued)) {
      for (const register of reads.flatMap(wordsOf)) {
        writes.check(issued, register, 's_waitcnt_depctr', found);
      }
    }
    if (leavesFunction(issued)) masks.clear();
    for (const register of effects.writes.filter(isGeneral).flatMap(wordsOf)) {
      const wasMask = masks.delete(register);
      if (wasMask && isAlu(issued)) writes.by[counterOf(issued, register)].set(register, index);
    }
    if (TAKES_MASK.test(effects.mnemonic)) {
      // The mask is the last source, and the only one of two words.
      const mask = reads.findLast(({ count }) => count === 2);
      if (mask) for (const register of wordsOf(mask)) masks.add(register);
    }
  }

  copy(): HazardRule {
    return new MaskOverwritten(new Set(this.masks), new UnsettledWrites(this.writes));
  }

  key(): string {
    return `${[...this.masks].sort().join()} ${this.writes.key()}`;
  }
}

function wordsOf({ index, count }: RegisterUse): number[] {
  return Array.from({ length: count }, (_, word) => index + word);
}
