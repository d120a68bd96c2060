import { registers, repeat, valuesOf, widthOf, type Form } from '../form.js';
import { spellings, typeOf } from '../spellings.js';
import { uniformBits } from '../values.js';

/** For each space, statements that point `%x0` at 16 bytes of this thread's own. */
const SHARED_CELL = 'mov.u64 %x0, tile; mad.wide.u32 %x0, %lane, 16, %x0;';
const LOCAL_CELL = '.local .align 16 .b8 slot[16]; mov.u64 %x0, slot;';
const CELLS: Readonly<Record<string, { readonly modifier: string; readonly setUp: string }>> = {
  global: { modifier: '.global', setUp: 'mov.u64 %x0, %cell;' },
  shared: { modifier: '.shared', setUp: SHARED_CELL },
  local: { modifier: '.local', setUp: LOCAL_CELL },
  'generic global': { modifier: '', setUp: 'cvta.global.u64 %x0, %cell;' },
  'generic shared': { modifier: '', setUp: `${SHARED_CELL} cvta.shared.u64 %x0, %x0;` },
  'generic local': { modifier: '', setUp: `${LOCAL_CELL} cvta.local.u64 %x0, %x0;` },
};

const REDUCTIONS = `
  {and,or,xor}.b{32,64} add.{u32,s32,u64,f32,f64} {inc,dec}.u32 {min,max}.{u,s}{32,64}
  add.noftz.{f16,f16x2,bf16,bf16x2}`;

/** `%d0` is the cell afterwards, and `%d1` what `atom` returned. */
function atomic(opcode: 'atom' | 'red', operation: string, space: string): Form {
  const { modifier, setUp } = CELLS[space];
  const type = typeOf(operation);
  const width = widthOf(type);
  const operandCount = operation.startsWith('cas') ? 2 : 1;
  const result = opcode === 'atom' ? '%d1, ' : '';
  return {
    name: `${opcode}.${operation} in ${space} memory`,
    inputs: repeat(valuesOf(type), 1 + operandCount),
    outputs: repeat(width, opcode === 'atom' ? 2 : 1),
    body: `${setUp}
      st${modifier}.b${width} [%x0], %a0;
      ${opcode}${modifier}.${operation} ${result}[%x0], ${registers('%a', operandCount, 1)};
      ld.volatile${modifier}.b${width} %d0, [%x0];`,
  };
}

function atomics(): Form[] {
  const operations = spellings(`${REDUCTIONS} exch.b{32,64} cas.b{16,32,64}`);
  return [
    ...['global', 'shared'].flatMap((space) => [
      ...operations.map((operation) => atomic('atom', operation, space)),
      ...spellings(REDUCTIONS).map((operation) => atomic('red', operation, space)),
    ]),
    ...['generic global', 'generic shared'].flatMap((space) =>
      spellings('add.{u32,f32,f64} cas.b32').map((operation) => atomic('atom', operation, space)),
    ),
  ];
}

/** The results are the cell afterwards, then what `atom` returned. */
function vectorAtomics(): Form[] {
  return spellings('add.v2.f32 {add,min,max}.noftz.v2.{f16x2,bf16x2}').map((operation) => ({
    name: `atom.${operation} in global memory`,
    inputs: repeat(valuesOf(typeOf(operation)), 2),
    outputs: [32, 32, 32, 32],
    body: `st.global.v2.b32 [%cell], {%a0, %a1};
      atom.global.${operation} {%d2, %d3}, [%cell], {%a1, %a0};
      ld.volatile.global.v2.b32 {%d0, %d1}, [%cell];`,
  }));
}

const cellContents = repeat(uniformBits(64), 2);

/** Narrow loads extend into wide registers, and narrow stores cut them short. */
function loadsAndStores(space: string): Form[] {
  const { modifier, setUp } = CELLS[space];
  const fill = `${setUp} st${modifier}.v2.b64 [%x0], {%a0, %a1};`;
  const common = { inputs: cellContents, randomSamples: 32 };
  const scalars = spellings('{u,s}{8,16,32} b8').map((type): Form => ({
    ...common,
    name: `ld.${type} and st.${type} in ${space} memory`,
    outputs: [32, 64, 64],
    body: `${fill}
      ld${modifier}.${type} %d0, [%x0+4]; ld${modifier}.${type} %d1, [%x0+12];
      st${modifier}.${type} [%x0], %a1; ld${modifier}.b64 %d2, [%x0];`,
  }));
  const vectors = spellings('v{2,4}.{s8,u16,s16,f32}').map((type): Form => {
    const count = Number(type[1]);
    return {
      ...common,
      name: `ld.${type} in ${space} memory`,
      outputs: repeat(32, count),
      body: `${fill} ld${modifier}.${type} {${registers('%d', count)}}, [%x0];`,
    };
  });
  const tests = ['global', 'shared', 'local'].map(
    (tested, index) => `isspacep.${tested} %d${index}, %x0;`,
  );
  const spaceTest: Form = {
    ...common,
    name: `isspacep in ${space} memory`,
    outputs: [1, 1, 1],
    body: `${setUp} ${tests.join(' ')}`,
  };
  return [...scalars, ...vectors, ...(modifier ? [] : [spaceTest])];
}

export function memoryForms(): Form[] {
  return [...atomics(), ...vectorAtomics(), ...Object.keys(CELLS).flatMap(loadsAndStores)];
}
