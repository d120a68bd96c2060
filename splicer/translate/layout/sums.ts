/** Addresses as lists of terms, so that what all lanes share can be kept out of what they do not. */
import type { Builder } from '../ir/builder.js';
import type { Value } from '../ir/graph.js';

const MOST_TERMS = 16;

export interface Sum {
  readonly varying: readonly Value[];
  readonly uniform: Value;
}

export function termsOf(build: Builder, value: Value): Sum {
  const terms = [value];
  for (let index = 0; index < terms.length && terms.length < MOST_TERMS;) {
    const term = terms[index];
    if (term.is('add') && !term.isUniform) terms.splice(index, 1, ...term.args);
    else index++;
  }
  const uniform = terms.filter(({ isUniform }) => isUniform);
  return {
    varying: terms.filter(({ isUniform }) => !isUniform),
    uniform: sumOf(build, uniform, value.type.bits),
  };
}

/** Those from outer blocks go first, so that their sum can leave a loop. */
export function sumOf(build: Builder, terms: readonly Value[], bits: number): Value {
  const ordered = terms.toSorted((first, second) => first.block.depth - second.block.depth);
  return ordered.reduce((sum, term) => build.add(sum, term), build.constant(bits, 0));
}

/** Each term with itself where both sums have it. The others meet in order, or else meet zero. */
export function matchTerms(first: Sum, second: Sum, zero: Value): [Value, Value][] {
  const [own, others] = [Array<Value>(), [...second.varying]];
  const matches: [Value, Value][] = [];
  for (const term of first.varying) {
    if (!others.includes(term)) own.push(term);
    else matches.push([term, others.splice(others.indexOf(term), 1)[0]]);
  }
  for (let index = 0; index < Math.max(own.length, others.length); index++) {
    matches.push([own.at(index) ?? zero, others.at(index) ?? zero]);
  }
  return matches;
}
