/** Textures and surfaces, through the functions that also stand in for them under ZLUDA. */
import type { Value } from '../ir/graph.js';
import { call, effect, loading, placeholders } from '../ir/operations.js';
import { F16, F32, U32, U64, vectorOf, VOID, type ValueType } from '../ir/types.js';
import type { Site } from '../ssa/site.js';
import type { Lowerings } from './lowering.js';
import { elementsOf, packedElements } from './memory.js';

const TEXEL = vectorOf(U32, 4);

/** The handle, x and y. */
function imageOperands(site: Site, index: number, coordinateType: string): Value[] {
  const image = site.operand(index);
  if (image.kind !== 'image' || image.sampler || image.handle.kind !== 'register') {
    throw site.refuse('only an image whose handle is in a register can be reached');
  }
  const coordinates = image.coordinates.slice(0, 2).map((each) => site.read(each, coordinateType));
  return [site.read(image.handle, 'u64'), ...coordinates];
}

function readImage(site: Site, text: string, args: readonly Value[], coordinate: ValueType): Value {
  const takes = args.map((_, index) => (index === 0 ? U64 : coordinate));
  return site.build.append(loading(`helpers::${text}`, takes, TEXEL, { space: 'image' }), ...args);
}

function fetchTexel(site: Site, name: string, extra: readonly Value[]): void {
  const { build, form, instruction, type } = site;
  if (instruction.operands.length >= form.operands.length)
    throw site.refuse('it has a texel offset');
  const coordinateType = form.types[1];
  const args = [...imageOperands(site, 1, coordinateType), ...extra];
  const texel = readImage(
    site,
    `${name}(${placeholders(args.length)})`,
    args,
    coordinateType === 'f32' ? F32 : U32,
  );
  const channels = build.elements(texel);
  const halves = (): Value[] =>
    channels.map((each) => build.apply(call('round_to<f16>', [F32], F16), each));
  const pairs = (all: Value[]): Value[] => [build.join(all.slice(0, 2)), build.join(all.slice(2))];
  const values = type === 'f16' ? halves() : type === 'f16x2' ? pairs(halves()) : channels;
  site.writePair(
    (operand) => site.writeAll(operand, values),
    () => build.constant(1, 1),
  );
}

function texture(site: Site): void {
  if (site.has('grad')) throw site.refuse('it samples by gradients');
  if (site.form.types[1] !== 'f32') return fetchTexel(site, 'tex_fetch', []);
  if (!site.has('level')) return fetchTexel(site, 'tex_sample', []);
  fetchTexel(site, 'tex_sample_level', [site.source(2)]);
}

function outsideRule(site: Site): string {
  return `helpers::Outside::${site.choose({ trap: 'trap', clamp: 'clamp', zero: 'zero' })}`;
}

function accessBytes(site: Site): number {
  const bytes = (site.form.vectorSize * site.bitsOf(site.type)) / 8;
  if (bytes > 16) throw site.refuse('it moves more than 16 bytes');
  return bytes;
}

function loadSurface(site: Site): void {
  const text = `suld_b(${outsideRule(site)}, $0, $1, $2, ${accessBytes(site)})`;
  const words = readImage(site, text, imageOperands(site, 1, 's32'), U32);
  site.writeAll(
    site.operand(0),
    elementsOf(site, words, site.bitsOf(site.type)).slice(0, site.form.vectorSize),
  );
}

function storeSurface(site: Site): void {
  const { build } = site;
  const given = site.readAll(1, site.form.vectorSize);
  const size = accessBytes(site);
  const { bits } = given[0].type;
  const padded = Array.from(
    { length: 128 / bits },
    (_, index) => given.at(index) ?? build.constant(bits, 0),
  );
  const head = `(${outsideRule(site)}, $0, $1, $2, $3`;
  const text = site.has('p') ? `helpers::sust_p${head})` : `helpers::sust_b${head}, ${size})`;
  const operation = effect(text, [U64, U32, U32, TEXEL], VOID, { space: 'image' });
  build.append(operation, ...imageOperands(site, 0, 's32'), packedElements(site, padded));
}

export const IMAGE_LOWERINGS: Lowerings = {
  tex: texture,
  tld4: (site) => fetchTexel(site, `tld4<${site.choose({ r: 0, g: 1, b: 2, a: 3 })}>`, []),
  loadSurface,
  storeSurface,
  storeTexel: storeSurface,
};
