import { expect, it } from 'vitest';
import { constancyOf } from '../../ptx/zluda/constants.js';
import { Random } from '../../support/random.js';
import { instructionsOf, kernel } from './helpers.js';

/** Of the first operand of each instruction at these places. Later ones use what earlier ones found. */
function constanciesAt(body: string, places: number[]) {
  const fn = kernel(body);
  const instructions = instructionsOf(fn);
  return places.map((place) => constancyOf(fn, instructions[place].operands[0]));
}

function randomInstruction(random: Random) {
  const [to, first, second] = [0, 1, 2].map(() => `%r${random.integer(1, 12)}`);
  return random.pick([
    `mov.b32 ${to}, 7;`,
    `mov.b32 ${to}, ${first};`,
    `mov.u32 ${to}, %tid.x;`,
    `add.u32 ${to}, ${first}, ${second};`,
    `@%p1 add.u32 ${to}, ${first}, 1;`,
    `selp.b32 ${to}, ${first}, 3, %p1;`,
    `setp.eq.u32 %p1, ${first}, 0;`,
  ]);
}

it('tells an operand the same when it is the first to be asked for as after a whole pass', () => {
  const random = new Random(1);
  const seen = new Set<string>();
  for (let round = 0; round < 40; round++) {
    const lines = Array.from({ length: 14 }, () => randomInstruction(random));
    // Only a whole pass shows that the first register is constant.
    const body = ['mov.b32 %r0, 1;', ...lines].join('\n');
    const places = [...Array(lines.length + 1).keys()];
    const afterPass = constanciesAt(body, places);
    expect(places.flatMap((place) => constanciesAt(body, [place]))).toEqual(afterPass);
    for (const constancy of afterPass.slice(1)) seen.add(constancy);
  }
  expect([...seen].sort()).toEqual(['constant', 'possible', 'varying']);
});

it.each([
  ['%tid.x', 'varying'],
  ['5', 'constant'],
])('follows %s through a long chain', (source, constancy) => {
  const chain = Array.from({ length: 200 }, (_, at) => `add.u32 %r${at + 1}, %r${at}, 1;`);
  const body = [`mov.u32 %r0, ${source};`, ...chain].join('\n');
  expect(constanciesAt(body, [chain.length])).toEqual([constancy]);
});
