import { plain, valuesOf, written, type Form } from '../form.js';
import { spellings } from '../spellings.js';
import { range, uniformBits, type Values } from '../values.js';

/** A segment mask in bits 8 to 12 and a clamp below. Each lane has its own. */
const shuffleControls: Values = {
  width: 32,
  edges: [],
  draw(random) {
    const segment = random.chance(0.8) ? random.pick([0, 16, 24, 28, 30]) : random.integer(0, 255);
    return BigInt((segment << 8) | random.pick([0, 31, random.integer(0, 255)]));
  },
};

/** The first warps agree on each value in turn, so that `all` and `uni` are sometimes true. */
function agreeing(values: Values, choices: readonly bigint[]): Values {
  return {
    width: values.width,
    edges: choices.flatMap((choice) => Array<bigint>(32).fill(choice)),
    draw: (random) => random.pick(choices),
  };
}

/** The form as it is, and again with the odd lanes and the top four left out. */
function withAndWithoutLanes(form: Form): Form[] {
  const mask = 0x0555_5555;
  const guard = `shr.u32 %r1, ${mask}, %lane; and.b32 %r1, %r1, 1; setp.ne.u32 %p0, %r1, 0;`;
  return [
    { ...form, name: form.name.replace('MASK', '-1'), body: form.body.replace('MASK', '-1') },
    { ...form, body: `${guard} @%p0 ${form.body.replace('MASK', String(mask))}` },
  ];
}

export function warpForms(): Form[] {
  const votes = agreeing(valuesOf('pred'), [0n, 1n]);
  const words = agreeing(valuesOf('b32'), [0n, 7n, 0xffff_ffffn]);
  const longs = agreeing(valuesOf('b64'), [7n, 0x1_0000_0007n, 1n << 63n]);
  const shuffled = [uniformBits(32), range(0, 40), shuffleControls];
  const shuffles = 'shfl.sync.{up,down,bfly,idx}.b32';
  const masked = [
    ...written('vote.sync.{all,any,uni}.pred vote.sync.ballot.b32', '%d0, %a0, MASK', [votes]),
    ...written('vote.sync.all.pred vote.sync.ballot.b32', '%d0, !%a0, MASK', [votes]),
    ...written('match.any.sync.b32', '%d0, %a0, MASK', [words]),
    ...written('match.any.sync.b64', '%d0, %a0, MASK', [longs], ['b32']),
    ...written('match.all.sync.b32', '%d0|%d1, %a0, MASK', [words], ['b32', 'pred']),
    ...written('match.all.sync.b64', '%d0|%d1, %a0, MASK', [longs], ['b32', 'pred']),
    ...written('redux.sync.{add,min,max}.{u,s}32 redux.sync.{and,or,xor}.b32', '%d0, %a0, MASK', [
      'T',
    ]),
    ...written('shfl.sync.bfly.b32', '%d0, %a0, 2, 31, MASK', ['T']),
    ...written('elect.sync', '_|%d0, MASK', ['b32'], ['pred']),
  ];
  return [
    ...written(shuffles, '%d0|%d1, %a0, %a1, %a2, -1', shuffled, ['b32', 'pred']).map((form) => ({
      ...form,
      randomSamples: 512,
    })),
    ...written(shuffles, '%d0, %a0, 3, 0x181f, -1', ['T']),
    ...masked.flatMap(withAndWithoutLanes),
    ...written('{bar,barrier}.red.{popc.u32,and.pred,or.pred}', '%d0, 1, 32, %a0', [votes]),
    ...written('activemask.b32', '%d0', [votes]),
    ...plain('movmatrix.sync.aligned.m8n8.trans.b16', [uniformBits(32)], 'b32'),
    ...spellings('%laneid %lanemask_{eq,le,lt,ge,gt} %nctaid.x %ntid.y WARP_SZ').flatMap((name) =>
      written('mov.u32', `%d0, ${name}`, [uniformBits(32)]),
    ),
  ];
}
