import type { Random } from '../../support/random.js';

export const THREADS = 40;
export const BYTES_PER_THREAD = 256;

const POOLS = {
  b32: ['%r0', '%r1', '%r2', '%r3', '%r4', '%r5'],
  b64: ['%rd0', '%rd1'],
  b16: ['%h0', '%h1'],
  f32: ['%f0', '%f1'],
  pred: ['%p0', '%p1', '%p2'],
};

/** Statements on one line each, with divergent branches, loops, scopes, early exits and memory. */
class BodyWriter {
  readonly lines: string[] = [];
  labels = 0;
  loops = 0;

  constructor(private readonly random: Random) {}

  block(length: number, depth: number, escapes: string[]) {
    for (let index = 0; index < length; index++) {
      const roll = this.random.uniform();
      if (depth < 3 && roll < 0.08) this.branch(depth, escapes);
      else if (depth < 3 && roll < 0.14) this.loop(depth, escapes);
      else if (roll < 0.2) this.scope();
      else if (roll < 0.25) this.escape(escapes);
      else this.lines.push((this.random.chance(0.2) ? this.guard() : '') + this.instruction());
    }
  }

  private any(type: keyof typeof POOLS) {
    return this.random.pick(POOLS[type]);
  }

  private guard() {
    return `@${this.random.pick(['', '!'])}${this.any('pred')} `;
  }

  private instruction() {
    const [r, d, h, f, p] = (['b32', 'b64', 'b16', 'f32', 'pred'] as const).map(
      (type) => () => this.any(type),
    );
    const slot = () => `[%own+${4 * this.random.integer(0, 15)}]`;
    const forms = [
      () => `add.u32 ${r()}, ${r()}, ${r()};`,
      () => `mad.lo.u32 ${r()}, ${r()}, ${this.random.uint32()}, ${r()};`,
      () => `mov.u32 ${r()}, ${this.random.pick([r(), '%tid.x', '%laneid', '77'])};`,
      () => `ld.const.u32 ${r()}, [table+${4 * this.random.integer(0, 1)}];`,
      () => `setp.lt.u32 ${p()}, ${r()}, ${r()};`,
      () => `setp.gt.s32 %p0|%p1, ${r()}, ${r()};`,
      () => `xor.pred ${p()}, ${p()}, ${p()};`,
      () => `selp.b32 ${r()}, ${r()}, ${r()}, ${p()};`,
      () => `mad.wide.u32 ${d()}, ${r()}, ${r()}, ${d()};`,
      () => `mov.b64 {%r2, %r4}, ${d()};`,
      () => `cvt.u16.u32 ${h()}, ${r()};`,
      () => `mov.b32 ${r()}, {${h()}, ${h()}};`,
      () => `cvt.rn.f32.u32 ${f()}, ${r()};`,
      () => `add.rn.f32 ${f()}, ${f()}, ${f()};`,
      () => `ld.global.u32 ${r()}, ${slot()};`,
      () => `ld.global.u32 ${r()}, ${slot()};`,
      () => `st.global.u32 ${slot()}, ${r()};`,
    ];
    return this.random.pick(forms)();
  }

  private scope() {
    this.lines.push(
      '{ .reg .b32 t;',
      `shr.u32 t, ${this.any('b32')}, 3;`,
      `xor.b32 ${this.any('b32')}, t, ${this.any('b32')}; }`,
    );
  }

  private escape(escapes: string[]) {
    const how = this.random.chance(0.2) ? 'ret' : `bra ${this.random.pick(escapes)}`;
    this.lines.push(`setp.lt.u32 %p2, ${this.any('b32')}, 0x20000000;`, `@%p2 ${how};`);
  }

  private branch(depth: number, escapes: string[]) {
    const [otherwise, joined] = [`$L${this.labels++}`, `$L${this.labels++}`];
    this.lines.push(`${this.guard()}bra ${otherwise};`);
    this.block(this.random.integer(1, 4), depth + 1, [...escapes, joined]);
    this.lines.push(`bra ${joined};`, `${otherwise}:`);
    this.block(this.random.integer(0, 4), depth + 1, [...escapes, joined]);
    this.lines.push(`${joined}:`);
  }

  private loop(depth: number, escapes: string[]) {
    const [top, after, counter] = [`$L${this.labels++}`, `$L${this.labels++}`, `%i${this.loops++}`];
    this.lines.push(`and.b32 ${counter}, ${this.any('b32')}, 3;`, `${top}:`);
    this.block(this.random.integer(1, 5), depth + 1, [...escapes, after]);
    this.lines.push(
      `sub.s32 ${counter}, ${counter}, 1;`,
      `setp.gt.s32 %again, ${counter}, 0;`,
      `@%again bra ${top};`,
      `${after}:`,
    );
  }
}

/** A kernel `k` that ends by storing all its registers, and the lines that may be cut from it. */
export function randomKernel(random: Random) {
  const writer = new BodyWriter(random);
  writer.block(random.integer(8, 30), 0, ['$store']);
  const declarations = [
    ...Object.entries(POOLS).map(([type, names]) => `.reg .${type} ${names.join(', ')};`),
    `.reg .b32 %i<${writer.loops + 1}>; .reg .b64 %own; .reg .pred %again;`,
  ].join(' ');
  const words = [...POOLS.b32, ...POOLS.f32];
  const head = [
    '.version 8.0',
    '.target sm_80',
    '.address_size 64',
    '.const .align 4 .u32 table[2] = {123456789, 987654321};',
    '.visible .entry k(.param .u64 memory)',
    '{',
    declarations,
    'ld.param.u64 %own, [memory]; mov.u32 %r0, %tid.x;',
    `mad.wide.u32 %own, %r0, ${BYTES_PER_THREAD}, %own;`,
    ...POOLS.b32.map((name, index) => `ld.global.u32 ${name}, [%own+${4 * index}];`),
    ...POOLS.b64.map((name, index) => `ld.global.u64 ${name}, [%own+${32 + 8 * index}];`),
    ...POOLS.b16.map((name, index) => `ld.global.u16 ${name}, [%own+${48 + 2 * index}];`),
    ...POOLS.f32.map((name, index) => `cvt.rn.f32.u32 ${name}, %r${index};`),
    ...POOLS.pred.map((name, index) => `setp.lt.s32 ${name}, %r${index}, 0;`),
  ];
  const tail = [
    '$store:',
    ...words.map((name, index) => `st.global.b32 [%own+${64 + 4 * index}], ${name};`),
    ...POOLS.b64.map((name, index) => `st.global.b64 [%own+${128 + 8 * index}], ${name};`),
    ...POOLS.b16.map((name, index) => `st.global.b16 [%own+${160 + 2 * index}], ${name};`),
    ...POOLS.pred.map((name, index) => `@${name} st.global.u32 [%own+${192 + 4 * index}], 1;`),
    'ret;',
    '}',
  ];
  return {
    text: [...head, ...writer.lines, ...tail, ''].join('\n'),
    declarations,
    firstLine: head.length + 1,
    lastLine: head.length + writer.lines.length,
  };
}
