/**
 * Every instruction form that splice knows: its effects, its operands and its lines of syntax.
 * notation.ts explains the last two. The emulator has an entry of the same name for each.
 * https://docs.nvidia.com/cuda/parallel-thread-execution/#instruction-set
 */
import type { Effects } from './effects.js';
import type { MemorySpace, Modifiers } from './modifiers.js';

/** `space` is the first state space that the mnemonic names, or `generic`. */
type EffectsRule = (space: MemorySpace, modifiers: Modifiers) => Partial<Effects>;

export interface TableEntry {
  readonly effects: EffectsRule;
  /**
   * An operand has the mnemonic's first type unless it names one. `second` and `third` stand for
   * the mnemonic's other types, and `wide` for the first, doubled if there is a `.wide`.
   */
  readonly operands: string;
  readonly syntax: readonly string[];
}

/** Gives a function that makes entries with these effects. */
function having(effects: EffectsRule): (operands: string, ...syntax: string[]) => TableEntry {
  return (operands, ...syntax) => ({ effects, operands, syntax });
}

const ANYTHING: Partial<Effects> = { unknown: true, reads: ['generic'], writes: ['generic'] };

export const unknown = having(() => ANYTHING);
const pure = having((_, { writesCarry }) => ({ pure: !writesCarry }));
const readingCarry = having(() => ({ readsCarry: true }));
/** Must stay where it is, but touches no data that `Effects` names. */
const fixed = having(() => ({}));
const loading = having((space) => ({ reads: [space] }));
const storing = having((space) => ({ writes: [space] }));
const updating = having((space) => ({ reads: [space], writes: [space] }));
const copying = having((to, { spaces }) =>
  spaces.length === 2 ? { writes: [to], reads: [spaces[1]] } : ANYTHING,
);
/** A copy's bytes arrive at the wait, so the wait counts as the write. */
const awaitingCopies = having(() => ({ writes: ['shared'] }));
const readingImage = having(() => ({ reads: ['image'] }));
const writingImage = having(() => ({ writes: ['image'] }));
const crossLane = having(() => ({ crossLane: true }));
const loadingMatrix = having((space) => ({ crossLane: true, reads: [space] }));
const storingMatrix = having((space) => ({ crossLane: true, writes: [space] }));
/** These two reach shared memory even through a generic address. */
const loadingRows = having(() => ({ crossLane: true, reads: ['shared'] }));
const storingRows = having(() => ({ crossLane: true, writes: ['shared'] }));
const barrier = having(() => ({ barrier: true }));
const mbarrier = having(() => ({ barrier: true, reads: ['shared'], writes: ['shared'] }));
const branching = having(() => ({ control: 'branch' }));
const exiting = having(() => ({ control: 'exit' }));

/** Each of the starts, which blanks part, followed by each of the endings. */
function each(starts: string, ...endings: readonly string[]): string[] {
  return starts.split(' ').flatMap((start) => endings.map((ending) => start + ending));
}

const INTEGERS = 'u16|u32|u64|s16|s32|s64';
const CARRYING = 'u32|s32|u64|s64';
const BITS = 'b16|b32|b64';

// prettier-ignore
const INTEGER = {
  addInteger: pure('d = a b', `add.${INTEGERS}`),
  subtractInteger: pure('d = a b', `sub.${INTEGERS}`),
  addSaturating: pure('d = a b', 'add.sat.s32'),
  subtractSaturating: pure('d = a b', 'sub.sat.s32'),
  addIntegerPairs: pure('d = a b', 'add.u16x2|s16x2'),
  multiplyInteger: pure('d:wide = a b c:wide@mad',
    ...each('mul mad', `.hi|lo.${INTEGERS}`), ...each('mul mad', '.wide.u16|u32|s16|s32'), 'mad.hi.sat.s32'),
  multiply24: pure('d = a b c@mad24', ...each('mul24 mad24', '.hi|lo.u32|s32'), 'mad24.hi.sat.s32'),
  sad: pure('d = a b c', `sad.${INTEGERS}`),
  divideInteger: pure('d = a b', `div.${INTEGERS}`),
  rem: pure('d = a b', `rem.${INTEGERS}`),
  absInteger: pure('d = a', 'abs.s16|s32|s64'),
  negateInteger: pure('d = a', 'neg.s16|s32|s64'),
  minMaxInteger: pure('d = a b',
    ...['.u16|u32|s16|u16x2', '{.relu}.s32|s16x2', '.u64|s64'].flatMap((types) => each('min max', types))),
  onPackedIntegers: pure('d = a b@!neg',
    ...each('add sub', '{.sat}.u8x4|s8x4'), 'add.sat.u16x2|s16x2|u32', ...each('min max', '.u8x4', '{.relu}.s8x4'), 'neg.s8x4'),
  dp4a: pure('d:s32 = a b:second c:s32', 'dp4a.u32|s32.u32|s32'),
  dp2a: pure('d:s32 = a b:second c:s32', 'dp2a.lo|hi.u32|s32.u32|s32'),
  addSettingCarry: pure('d = a b', `add.cc.${CARRYING}`),
  addc: readingCarry('d = a b', `addc{.cc}.${CARRYING}`),
  subtractSettingCarry: pure('d = a b', `sub.cc.${CARRYING}`),
  subc: readingCarry('d = a b', `subc{.cc}.${CARRYING}`),
  madSettingCarry: pure('d = a b c', `mad.hi|lo.cc.${CARRYING}`),
  madc: readingCarry('d = a b c', `madc.hi|lo{.cc}.${CARRYING}`),
};

const LOGIC = {
  and: pure('d = a b', `and.pred|${BITS}`),
  or: pure('d = a b', `or.pred|${BITS}`),
  xor: pure('d = a b', `xor.pred|${BITS}`),
  not: pure('d = a', `not.pred|${BITS}`),
  cnot: pure('d = a', `cnot.${BITS}`),
  lop3: pure('d = a b c table', 'lop3.b32'),
  shl: pure('d = a count:u32', `shl.${BITS}`),
  shr: pure('d = a count:u32', `shr.${BITS}|${INTEGERS}`),
  shf: pure('d = low high count', 'shf.l|r.clamp|wrap.b32'),
  popc: pure('d:u32 = a', 'popc.b32|b64'),
  clz: pure('d:u32 = a', 'clz.b32|b64'),
  brev: pure('d = a', 'brev.b32|b64'),
  bfind: pure('d:u32 = a', 'bfind{.shiftamt}.u32|u64|s32|s64'),
  fns: pure('d = mask base:u32 offset:s32', 'fns.b32'),
  bfe: pure('d = a position:u32 length:u32', 'bfe.u32|u64|s32|s64'),
  bfi: pure('d = field rest position:u32 length:u32', 'bfi.b32|b64'),
  szext: pure('d = a length:u32', 'szext.clamp|wrap.u32|s32'),
  bmsk: pure('d = position length', 'bmsk.clamp|wrap.b32'),
  prmt: pure('d = a b selectors', 'prmt.b32{.f4e|b4e|rc8|ecl|ecr|rc16}'),
};

const ROUNDING = 'rn|rz|rm|rp';
const ARITHMETIC = [
  `{.${ROUNDING}}{.ftz}{.sat}.f32`,
  `{.${ROUNDING}}.f64`,
  '{.rn}{.ftz}{.sat}.f16|f16x2',
  '{.rn}.bf16|bf16x2',
];
const FUSED = [`.${ROUNDING}{.ftz}{.sat}.f32`, `.${ROUNDING}.f64`];
const FUSED_HALVES = ['.rn{.ftz}{.sat|relu}.f16|f16x2', '.rn{.relu}.bf16|bf16x2'];
const ROUNDED = [`.${ROUNDING}{.ftz}.f32`, `.${ROUNDING}.f64`];
const SIGN = ['{.ftz}.f32|f16|f16x2', '.f64|bf16|bf16x2'];
const EXTREME = '{.NaN}{.xorsign}{.abs}';
const EXTREMES = [`{.ftz}${EXTREME}.f32|f16|f16x2`, `${EXTREME}.bf16|bf16x2`, '.f64'];

// prettier-ignore
const FLOAT = {
  addFloat: pure('d = a b', ...each('add', ...ARITHMETIC)),
  subtractFloat: pure('d = a b', ...each('sub', ...ARITHMETIC)),
  multiplyFloat: pure('d = a b', ...each('mul', ...ARITHMETIC)),
  fma: pure('d = a b c', ...each('fma', ...FUSED, ...FUSED_HALVES), ...each('mad', ...FUSED)),
  divideFloat: pure('d = a b', ...each('div', ...ROUNDED)),
  rcp: pure('d = a', ...each('rcp', ...ROUNDED)),
  sqrt: pure('d = a', ...each('sqrt', ...ROUNDED)),
  absFloat: pure('d = a', ...each('abs', ...SIGN)),
  negateFloat: pure('d = a', ...each('neg', ...SIGN)),
  minFloat: pure('d = a b', ...each('min', ...EXTREMES)),
  maxFloat: pure('d = a b', ...each('max', ...EXTREMES)),
  copysign: pure('d = sign magnitude', 'copysign.f32|f64'),
  minOfThree: pure('d = a b c', 'min{.ftz}{.NaN}{.abs}.f32'),
  maxOfThree: pure('d = a b c', 'max{.ftz}{.NaN}{.abs}.f32'),
  onSinglePairs: pure('d = a b c@fma', ...each('add sub mul', `{.${ROUNDING}}{.ftz}.f32x2`), `fma.${ROUNDING}{.ftz}.f32x2`),
  addMixed: pure('d = a:second c', ...each('add sub', `{.${ROUNDING}}{.sat}.f32.f16|bf16`)),
  fmaMixed: pure('d = a:second b:second c', `fma.${ROUNDING}{.sat}.f32.f16|bf16`),
};

// prettier-ignore
const APPROXIMATE = {
  approximateRcp: pure('d = a', 'rcp.approx{.ftz}.f32'),
  approximateSqrt: pure('d = a', 'sqrt.approx{.ftz}.f32'),
  rsqrt: pure('d = a', 'rsqrt.approx{.ftz}.f32', 'rsqrt.approx.f64'),
  rcpOfUpperWord: pure('d = a', 'rcp.approx.ftz.f64'),
  rsqrtOfUpperWord: pure('d = a', 'rsqrt.approx.ftz.f64'),
  sin: pure('d = a', 'sin.approx{.ftz}.f32'),
  cos: pure('d = a', 'cos.approx{.ftz}.f32'),
  lg2: pure('d = a', 'lg2.approx{.ftz}.f32'),
  ex2: pure('d = a', ...each('ex2.approx', '{.ftz}.f32', '.f16|f16x2', '.ftz.bf16|bf16x2')),
  tanh: pure('d = a', 'tanh.approx.f32|f16|f16x2|bf16|bf16x2'),
  divideApproximately: pure('d = a b', 'div.approx{.ftz}.f32'),
  divideInFullRange: pure('d = a b', 'div.full{.ftz}.f32'),
};

const ORDER = 'eq|ne|lt|le|gt|ge';
const AS_BITS = '.eq|ne{.and|or|xor}';
const AS_INTEGERS = `.${ORDER}|lo|ls|hi|hs{.and|or|xor}`;
const AS_FLOATS = `.${ORDER}|equ|neu|ltu|leu|gtu|geu|num|nan{.and|or|xor}`;
const SET_RESULTS = 'u16|s16|u32|s32|f16|bf16|f32';
const SELECTED = `${BITS}|${INTEGERS}|f32|f64`;

// prettier-ignore
const COMPARISON = {
  setp: pure('p|q:pred = a b c:pred@and|or|xor',
    `setp${AS_BITS}.${BITS}`,
    `setp${AS_INTEGERS}.${INTEGERS}`,
    ...each(`setp${AS_FLOATS}`, '{.ftz}.f32|f16|f16x2', '.f64|bf16|bf16x2')),
  set: pure('d = a:second b:second c:pred@and|or|xor',
    `set${AS_BITS}.${SET_RESULTS}.${BITS}`,
    `set${AS_INTEGERS}.${SET_RESULTS}.${INTEGERS}`,
    ...each(`set${AS_FLOATS}`, `{.ftz}.${SET_RESULTS}.f32|f16`, `.${SET_RESULTS}.f64|bf16`),
    ...each(`set${AS_FLOATS}`, '{.ftz}.u32|s32|f16x2.f16x2', '.u32|s32|bf16x2.bf16x2')),
  selp: pure('d = a b c:pred', `selp.${SELECTED}`),
  slct: pure('d = a b c:second', `slct.${SELECTED}.s32`, `slct{.ftz}.${SELECTED}.f32`),
  testp: pure('p:pred = a', 'testp.finite|infinite|number|notanumber|normal|subnormal.f32|f64'),
};

const WHOLE = 'u8|u16|u32|u64|s8|s16|s32|s64';
const FLOATS = 'f16|bf16|f32|f64';
const TO_INTEGRAL = 'rni|rzi|rmi|rpi';
const FP8_PAIRS = 'e4m3x2|e5m2x2';
const MICRO_PAIRS = 'e2m1x2|e2m3x2|e3m2x2';

// prettier-ignore
const CONVERSION = {
  integerToInteger: pure('d = a:second', `cvt{.sat}.${WHOLE}.${WHOLE}`),
  integerToFloat: pure('d = a:second', `cvt.${ROUNDING}{.ftz}{.sat}.${FLOATS}.${WHOLE}`),
  floatToInteger: pure('d = a:second', `cvt.${TO_INTEGRAL}{.ftz}{.sat}.${WHOLE}.${FLOATS}`),
  floatToFloat: pure('d = a:second', `cvt{.${ROUNDING}|${TO_INTEGRAL}}{.ftz}{.sat}.${FLOATS}.${FLOATS}`),
  narrowOne: pure('d = a:f32', 'cvt.rn|rz{.relu}{.satfinite}.f16|bf16|tf32.f32', 'cvt.rna{.satfinite}.tf32.f32'),
  narrowTwo: pure('d = high:f32 low:f32',
    'cvt.rn|rz{.relu}{.satfinite}.f16x2|bf16x2.f32', 'cvt.rn.satfinite{.relu}.e4m3x2|e5m2x2.f32'),
  convertPair: pure('d = a:second', 'cvt.rn.satfinite{.relu}.e4m3x2|e5m2x2.f16x2', 'cvt.rn{.relu}.f16x2.e4m3x2|e5m2x2'),
  narrowTwoToMicro: pure('d = high:f32 low:f32', `cvt.rn.satfinite{.relu}.${MICRO_PAIRS}.f32`, 'cvt.rz|rp{.satfinite}.ue8m0x2.f32'),
  convertMicroPair: pure('d = a:second scales:b16@scaled::n2::ue8m0',
    `cvt.rn.satfinite{.relu}.${MICRO_PAIRS}.f16x2|bf16x2`, `cvt.rn{.relu}.f16x2.${MICRO_PAIRS}`,
    `cvt.rn.satfinite{.relu}.${FP8_PAIRS}.bf16x2`, `cvt.rn{.relu}{.satfinite}{.scaled::n2::ue8m0}.bf16x2.${FP8_PAIRS}|${MICRO_PAIRS}`,
    'cvt.rz|rp{.satfinite}.ue8m0x2.bf16x2', 'cvt.rn.bf16x2.ue8m0x2'),
  narrowTwoRandomly: pure('d = high:f32 low:f32 random:b32', 'cvt.rs{.relu}{.satfinite}.f16x2|bf16x2.f32'),
  narrowFourRandomly: pure('d = values:f32 random:b32', 'cvt.rs.satfinite{.relu}.e4m3x4|e5m2x4|e2m1x4|e2m3x4|e3m2x4.f32'),
  packIntegers: pure('d:u32 = high:s32 low:s32 rest:b32@b32',
    'cvt.pack.sat.u16|s16.s32', 'cvt.pack.sat.u2|s2|u4|s4|u8|s8.s32.b32'),
};

const SHARED = 'shared|shared::cta';

const MOVE = {
  movePredicate: pure('d = a', 'mov.pred'),
  mov: pure('d = a', `mov{.v2|v4}.${BITS}|b128|${INTEGERS}|f16|f16x2|f32|f64`),
  cvta: pure('d = a', `cvta{.to}.global|const|local|${SHARED}|param|param::entry.u64`),
  isspacep: pure('p:pred = a:u64', `isspacep.global|const|local|${SHARED}|param|param::entry`),
  activemask: crossLane('d =', 'activemask.b32'),
};

const SCOPE = 'cta|cluster|gpu|sys';
const WRITABLE = `global|local|${SHARED}|param|param::func`;
const TYPED = '{.v2|v4|v8}.b8|b16|b32|b64|b128|u8|u16|u32|u64|s8|s16|s32|s64|f32|f64';
const L1_EVICTION = each('L1::', 'evict_normal', 'evict_unchanged', 'evict_first', 'evict_last');
const L2_PRIORITY = 'L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged';
const HINTS = `{.${L1_EVICTION.join('|')}|L1::no_allocate}{.${L2_PRIORITY}}{.L2::cache_hint}`;
const PREFETCH_SIZE = '{.L2::64B|L2::128B|L2::256B}';
const POLICY = 'policy:b64@L2::cache_hint';

// prettier-ignore
const MEMORY = {
  ld: loading(`d = [a] ${POLICY}`,
    `ld{.weak|volatile|relaxed|acquire}{.${SCOPE}}{.const|${WRITABLE}|param::entry}{.ca|cg|cs|lu|cv}{.nc}${HINTS}${PREFETCH_SIZE}${TYPED}`,
    `ldu{.global}${TYPED}`),
  st: storing(`[a] b ${POLICY}`, `st{.weak|volatile|relaxed|release}{.${SCOPE}}{.${WRITABLE}}{.wb|cg|cs|wt}${HINTS}${TYPED}`),
  storeZeros: having(() => ({ writes: ['shared'] }))('[a]:b64 size:u32 zero:b64', 'st.bulk{.weak}{.shared::cta}'),
  prefetch: fixed('[a]', 'prefetch{.global|local}.L1|L2|L2::evict_last|L2::evict_normal', 'prefetchu.L1'),
  createpolicy: pure('d = fraction:f32?', `createpolicy.fractional.${L2_PRIORITY}{.L2::evict_first|L2::evict_unchanged}.b64`),
  fence: fixed('', 'membar.cta|gl|sys', `fence{.sc|acq_rel|acquire|release}.${SCOPE}`),
  proxyFence: fixed('', 'fence.proxy.async{.global|shared::cta}'),
  copyAsync: copying(`[to] [from] size:u32 sourceSize:u32? ${POLICY}`,
    `cp.async.ca|cg.${SHARED}.global{.L2::cache_hint}${PREFETCH_SIZE}`),
  commitCopies: fixed('', 'cp.async.commit_group'),
  waitForCopyGroups: awaitingCopies('groupsLeft:u32', 'cp.async.wait_group'),
  waitForAllCopies: awaitingCopies('', 'cp.async.wait_all'),
  alloca: fixed('pointer = size alignment:u32?', 'alloca.u32|u64'),
  stacksave: fixed('pointer =', 'stacksave.u32|u64'),
  stackrestore: fixed('pointer', 'stackrestore.u32|u64'),
};

const ATOMIC_MODES = `{.relaxed|acquire|release|acq_rel}{.${SCOPE}}{.global|${SHARED}}{.L2::cache_hint}`;
const HALVES = 'f16|f16x2|bf16|bf16x2';
const REDUCTIONS = [
  '.and|or|xor.b32|b64',
  '.add|min|max.u32|s32|u64|s64',
  '.inc|dec.u32',
  '.add{.v2|v4}.f32',
  '.add.f64',
  `.add.noftz.${HALVES}`,
  `.add|min|max.noftz.v2|v4|v8.${HALVES}`,
];

// prettier-ignore
const ATOMIC = {
  atom: updating(`d = [a] b c@cas ${POLICY}`, ...each(`atom${ATOMIC_MODES}`, ...REDUCTIONS, '.exch|cas.b16|b32|b64|b128')),
  red: updating(`[a] b ${POLICY}`, ...each(`red${ATOMIC_MODES}`, ...REDUCTIONS)),
};

const calling = having(() => ({ control: 'call', reads: ['generic'], writes: ['generic'] }));

const CONTROL = {
  bra: branching('target', 'bra{.uni}'),
  brx: branching('index:u32 targets', 'brx.idx{.uni}'),
  ret: having(() => ({ control: 'return' }))('', 'ret{.uni}'),
  exit: exiting('', 'exit'),
  trap: exiting('', 'trap'),
  brkpt: fixed('', 'brkpt'),
  nanosleep: fixed('time', 'nanosleep.u32'),
  pmevent: fixed('event:u32', 'pmevent{.mask}'),
  griddepcontrol: fixed('', 'griddepcontrol.launch_dependents|wait'),
  call: calling('results? = callee arguments? prototype?', 'call{.uni}'),
};

const OBJECT = `{.${SHARED}}.b64`;

// prettier-ignore
const BARRIER = {
  barrier: barrier('d@red = id:u32 threads:u32? vote:pred@red',
    ...each('bar{.cta} barrier{.cta}{.aligned}', '.sync|arrive', '.red.popc.u32', '.red.and|or.pred')),
  warpBarrier: crossLane('members:b32', 'bar.warp.sync'),
  mbarrierInit: mbarrier('[object] count:u32', `mbarrier.init${OBJECT}`),
  mbarrierInvalidate: mbarrier('[object]', `mbarrier.inval${OBJECT}`),
  mbarrierArrive: mbarrier('state = [object] count:u32?', `mbarrier.arrive|arrive_drop{.noComplete}{.release}{.cta}${OBJECT}`),
  mbarrierTest: mbarrier('p:pred = [object] state@!parity parity:u32@parity timeLimit:u32?@try_wait',
    `mbarrier.test_wait|try_wait{.parity}{.acquire}{.cta}${OBJECT}`),
  mbarrierPendingCount: mbarrier('count:b32 = state', 'mbarrier.pending_count.b64'),
  arriveAfterCopies: unknown('[object]', `cp.async.mbarrier.arrive{.noinc}${OBJECT}`),
};

// prettier-ignore
const EXCHANGE = {
  shfl: crossLane('d|p = a lane bounds members', 'shfl.sync.up|down|bfly|idx.b32'),
  vote: crossLane('d = a:pred members:b32', 'vote.sync.all|any|uni.pred', 'vote.sync.ballot.b32'),
  match: crossLane('d|p:b32 = a members:b32', 'match.any|all.sync.b32|b64'),
  redux: crossLane('d = a members:b32', 'redux.sync.add|min|max.u32|s32', 'redux.sync.and|or|xor.b32'),
  reduxFloat: crossLane('d = a members:b32', 'redux.sync.min|max{.abs}{.NaN}.f32'),
  elect: crossLane('d|p:b32 = members:b32', 'elect.sync'),
};

const MMA_SHAPES = 'm16n8k8|m16n8k16|m16n8k4|m16n8k32|m8n8k16|m8n8k4';
const FACTORS = 'f16|bf16|tf32|e4m3|e5m2|s8|u8|f64';
const IN_BYTES = 'e4m3|e5m2|e2m1|e2m3|e3m2';
const SUMS = 'f16|f32|s32|f64';
const MATRICES = `.sync.aligned.m8n8.x1|x2|x4{.trans}{.${SHARED}}.b16`;
const UNPACKING = `{.${SHARED}}.b8x16.b6x16_p32|b4x16_p64`;
const TILES = '.m16n16k16|m32n8k16|m8n32k16';
const TILE_ACCESS = `.sync{.aligned}.row|col{.global|${SHARED}}`;
const SUM_TILES = [`${TILES}.f16|f32|s32`, '.m16n16k8.f32', '.m8n8k4.f64'];

// prettier-ignore
const MATRIX = {
  mma: crossLane('d = a b c',
    `mma.sync.aligned.${MMA_SHAPES}.row|col.row|col{.${ROUNDING}}{.satfinite}.${SUMS}.${FACTORS}.${FACTORS}.${SUMS}`,
    'mma.sync.aligned.m16n8k16|m16n8k32.row.col.kind::f8f6f4.f16|f32.e4m3|e5m2.e4m3|e5m2.f16|f32'),
  mmaOfMicroFloats: crossLane('d = a b c', `mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f16|f32.${IN_BYTES}.${IN_BYTES}.f16|f32`),
  mmaWithScales: crossLane('d = a b c aScales:b32 aSelector:u16 bScales:b32 bSelector:u16', ...each('mma.sync.aligned.row.col.block_scale',
    `.m16n8k32.kind::mxf8f6f4{.scale_vec::1X}.f32.${IN_BYTES}.${IN_BYTES}.f32.ue8m0`,
    '.m16n8k64.kind::mxf4{.scale_vec::2X}.f32.e2m1.e2m1.f32.ue8m0',
    '.m16n8k64.kind::mxf4nvf4.scale_vec::2X|scale_vec::4X.f32.e2m1.e2m1.f32.ue8m0|ue4m3')),
  ldmatrix: loadingRows('d:b32 = [row]', `ldmatrix${MATRICES}`),
  stmatrix: storingRows('[row] a:b32', `stmatrix${MATRICES}`),
  loadByteMatrices: loadingRows('d:b32 = [row]:b8', ...each('ldmatrix.sync.aligned',
    `.m16n16.x1|x2.trans{.${SHARED}}.b8`, `.m16n16.x1|x2.trans${UNPACKING}`, `.m8n16.x1|x2|x4${UNPACKING}`)),
  storeByteMatrices: storingRows('[row] a:b32', `stmatrix.sync.aligned.m16n8.x1|x2|x4.trans{.${SHARED}}.b8`),
  movmatrix: crossLane('d:b32 = a:b32', 'movmatrix.sync.aligned.m8n8.trans.b16'),
  wmmaMultiply: crossLane('d = a b c', ...each('wmma.mma.sync{.aligned}.row|col.row|col',
    ...each(TILES, '.f16|f32.f16|f32', '.f32.bf16.bf16.f32', '.s32.s8.s8.s32{.satfinite}', '.s32.u8.u8.s32{.satfinite}'),
    '.m16n16k8.f32.tf32.tf32.f32',
    `.m8n8k4{.${ROUNDING}}.f64.f64.f64.f64`)),
  wmmaLoad: loadingMatrix('d = [a] stride:u32?',
    ...each(`wmma.load.a|b${TILE_ACCESS}`, `${TILES}.f16|bf16|s8|u8`, '.m16n16k8.tf32', '.m8n8k4.f64'),
    ...each(`wmma.load.c${TILE_ACCESS}`, ...SUM_TILES)),
  wmmaStore: storingMatrix('[a] b stride:u32?', ...each(`wmma.store.d${TILE_ACCESS}`, ...SUM_TILES)),
};

const RAW = '{.v2|v4}.b8|b16|b32|b64.trap|clamp|zero';

// prettier-ignore
const IMAGE = {
  tex: readingImage('d|p = [image] level:second@level dx:second@grad dy:second@grad offset:s32?',
    ...each('tex{.base|level|grad}.2d', '.v4.u32|s32|f16|f32.s32|f32', '.v2.f16x2.s32|f32')),
  tld4: readingImage('d|p = [image] offset:s32?', 'tld4.r|g|b|a.2d.v4.u32|s32|f32.f32'),
  loadSurface: readingImage('d = [image]', `suld.b.2d{.ca|cg|cs|cv}${RAW}`),
  storeSurface: writingImage('[image] a', `sust.b.2d{.wb|cg|cs|wt}${RAW}`),
  storeTexel: writingImage('[image] a', 'sust.p.2d{.v2|v4}.b32.trap|clamp|zero'),
};

const WORD = '.u32|s32';
const ON_PARTS = 'd = a:second b:third c?';
const COMPARING_PARTS = 'd:u32 = a b:second c:u32?';

// prettier-ignore
const VIDEO = {
  videoArithmetic: pure(ON_PARTS, ...each('vadd vsub vabsdiff vmin vmax', `${WORD.repeat(3)}{.sat}{.add|min|max}`)),
  videoShift: pure(ON_PARTS, ...each('vshl vshr', `${WORD}${WORD}.u32{.sat}.clamp|wrap{.add|min|max}`)),
  vset: pure(COMPARING_PARTS, `vset${WORD}${WORD}.${ORDER}{.add|min|max}`),
  videoOnHalves: pure(ON_PARTS, ...each('vadd2 vsub2 vabsdiff2 vmin2 vmax2 vavrg2', `${WORD.repeat(3)}{.sat|add}`)),
  vset2: pure(COMPARING_PARTS, `vset2${WORD}${WORD}.${ORDER}{.add}`),
  videoOnBytes: pure(ON_PARTS, ...each('vadd4 vsub4 vabsdiff4 vmin4 vmax4 vavrg4', `${WORD.repeat(3)}{.sat|add}`)),
  vset4: pure(COMPARING_PARTS, `vset4${WORD}${WORD}.${ORDER}{.add}`),
};

/** By the headings of docs/instructions.md. Of lines that fit an instruction, the first counts. */
export const FAMILIES = {
  'Integer arithmetic': INTEGER,
  'Logic and bits': LOGIC,
  'Floating point': FLOAT,
  Approximate: APPROXIMATE,
  'Comparison and selection': COMPARISON,
  Conversion: CONVERSION,
  'Moves and addresses': MOVE,
  Memory: MEMORY,
  Atomics: ATOMIC,
  'Control flow': CONTROL,
  Barriers: BARRIER,
  'Exchange within a warp': EXCHANGE,
  Matrices: MATRIX,
  'Textures and surfaces': IMAGE,
  Video: VIDEO,
};

type KeysOfEach<Union> = Union extends unknown ? keyof Union : never;
export type FormName = KeysOfEach<(typeof FAMILIES)[keyof typeof FAMILIES]>;

/** Opcodes that analyses can reason about, although the emulator runs no form of them. */
export const EFFECTS_ONLY: readonly TableEntry[] = [
  pure('d =', 'mapa', 'getctarank', 'vmad'),
  fixed('', 'applypriority', 'setmaxnreg'),
  storing('', 'discard'),
  readingImage('d =', 'txq', 'suq', 'istypep'),
  having(() => ({ reads: ['image'], writes: ['image'] }))('', 'sured'),
];
