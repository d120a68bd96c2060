import type { Instruction } from '../syntax/ast.js';
import { isLaunchConstant } from '../syntax/special-registers.js';

/** `generic` is an address with no space, which may point into global, shared or local memory. */
export type MemorySpace = 'global' | 'shared' | 'local' | 'const' | 'param' | 'generic' | 'image';

export interface Effects {
  /** Lane-local, and a function of its operands alone: it can be computed again elsewhere. */
  readonly pure: boolean;
  readonly reads: readonly MemorySpace[];
  readonly writes: readonly MemorySpace[];
  /** Waits for or signals other warps. `bar.warp.sync` is only `crossLane`. */
  readonly barrier: boolean;
  /** Needs the other lanes of its warp: shuffles, votes and matrix instructions. */
  readonly crossLane: boolean;
  /** `exit` stands for `exit` and `trap`. A call has whatever effects its callee has. */
  readonly control: 'branch' | 'return' | 'exit' | 'call' | undefined;
  /** Not in the table below, so anything must be assumed. It counts as a generic load and store. */
  readonly unknown: boolean;
}

type Rule = (modifiers: readonly string[]) => Partial<Effects>;

const NO_EFFECTS: Effects = {
  pure: false,
  reads: [],
  writes: [],
  barrier: false,
  crossLane: false,
  control: undefined,
  unknown: false,
};

const ADDRESSED_SPACES: readonly MemorySpace[] = ['global', 'shared', 'local', 'const', 'param'];

const load: Rule = (modifiers) => ({ reads: [spaceOf(modifiers)] });
const store: Rule = (modifiers) => ({ writes: [spaceOf(modifiers)] });
const update: Rule = (modifiers) => ({ ...load(modifiers), ...store(modifiers) });
const unknown: Rule = () => ({ unknown: true, reads: ['generic'], writes: ['generic'] });

const RULES_BY_OPCODES: Readonly<Record<string, Rule>> = {
  [`add sub mul mad mul24 mad24 sad div rem abs neg min max popc clz bfind fns brev bfe bfi szext
    bmsk dp4a dp2a testp copysign fma rcp sqrt rsqrt sin cos lg2 ex2 tanh set setp selp slct
    and or xor not cnot lop3 shf shl shr mov prmt cvt cvta isspacep mapa getctarank createpolicy
    vadd vsub vabsdiff vmin vmax vshl vshr vmad vset vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2
    vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4`]: (modifiers) => ({
    pure: !modifiers.includes('cc'),
  }),
  // These must stay where they are, but touch no data that is named here.
  [`addc subc madc membar fence nanosleep prefetch prefetchu applypriority pmevent brkpt
    griddepcontrol setmaxnreg alloca stacksave stackrestore`]: () => ({}),
  'ld ldu': load,
  'st discard': store,
  'atom red': update,
  'tex tld4 txq suld suq istypep': () => ({ reads: ['image'] }),
  sust: () => ({ writes: ['image'] }),
  sured: () => ({ reads: ['image'], writes: ['image'] }),
  'shfl vote match redux activemask elect mma movmatrix': () => ({ crossLane: true }),
  ldmatrix: () => ({ crossLane: true, reads: ['shared'] }),
  stmatrix: () => ({ crossLane: true, writes: ['shared'] }),
  wmma: (modifiers) => ({
    crossLane: true,
    ...(modifiers[0] === 'load' && load(modifiers)),
    ...(modifiers[0] === 'store' && store(modifiers)),
  }),
  'bar barrier': (modifiers) => (modifiers[0] === 'warp' ? { crossLane: true } : { barrier: true }),
  mbarrier: () => ({ barrier: true, reads: ['shared'], writes: ['shared'] }),
  cp: asynchronousCopy,
  'bra brx': () => ({ control: 'branch' }),
  ret: () => ({ control: 'return' }),
  'exit trap': () => ({ control: 'exit' }),
  call: () => ({ control: 'call', reads: ['generic'], writes: ['generic'] }),
};

const RULES = new Map(
  Object.entries(RULES_BY_OPCODES).flatMap(([opcodes, rule]) =>
    opcodes.split(/\s+/).map((opcode) => [opcode, rule] as const),
  ),
);

/** A module's instructions share one modifier list per mnemonic, which makes it the key. */
const effectsByModifiers = new WeakMap<readonly string[], Effects>();

export function effectsOf({ opcode, modifiers, operands }: Instruction): Effects {
  let effects = effectsByModifiers.get(modifiers);
  if (!effects) {
    effects = { ...NO_EFFECTS, ...(RULES.get(opcode) ?? unknown)(modifiers) };
    effectsByModifiers.set(modifiers, effects);
  }
  const source = operands.at(1);
  const readsClock = source?.kind === 'special' && !isLaunchConstant(source.name);
  return readsClock ? { ...effects, pure: false } : effects;
}

/** A wait counts as a write to shared memory, because that is when the copy's bytes arrive. */
function asynchronousCopy(modifiers: readonly string[]): Partial<Effects> {
  const spaces = spacesIn(modifiers);
  if (spaces.length === 2) return { writes: [spaces[0]], reads: [spaces[1]] };
  if (modifiers.includes('commit_group')) return {};
  const waits = modifiers.includes('wait_group') || modifiers.includes('wait_all');
  return waits ? { writes: ['shared'] } : unknown(modifiers);
}

function spaceOf(modifiers: readonly string[]): MemorySpace {
  return spacesIn(modifiers).at(0) ?? 'generic';
}

function spacesIn(modifiers: readonly string[]): MemorySpace[] {
  return modifiers.flatMap((modifier) =>
    ADDRESSED_SPACES.filter((space) => space === modifier.split('::')[0]),
  );
}
