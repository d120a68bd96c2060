import { packagePath } from '../../support/package-root.js';
import type { Target } from '../../support/target.js';
import type { CallParameter, CallSignature } from '../native/call-signature.js';
import { compileToIr, preprocess } from '../native/compile.js';
import { findFunction } from '../native/ir-text.js';
import { prepareIr } from '../native/prepare-ir.js';
import { HELPER_FORMS, type Helper } from '../../ptx/zluda/helper-forms.js';

export const HELPER_SOURCE = packagePath('native-kernels', 'helpers', 'helpers.hip');

/** All helpers, each behind the same adapter as a recipe's callee. */
export async function compileHelpers(target: Target, f16Reference = false): Promise<string> {
  const defines = { SPLICE_F16_REFERENCE: Number(f16Reference && target.family === 'gfx12') };
  const native = { source: HELPER_SOURCE, includes: [], defines };
  const { ir } = await compileToIr(
    await preprocess({ recipe: { native }, header: '' }, target, 'release'),
  );
  const callees = HELPER_FORMS.map((helper) => {
    const definition = findFunction(ir, helper.name);
    if (!definition) throw new Error(`${HELPER_SOURCE} does not define ${helper.name}`);
    return { signature: signatureOf(helper), definition };
  });
  return prepareIr(ir, callees);
}

function signatureOf({ name, argumentWords, resultWords }: Helper): CallSignature {
  const array = (role: string, words: number): CallParameter[] =>
    words > 0 ? [{ name: role, shape: { kind: 'array' }, words, uniform: false }] : [];
  return {
    callee: name,
    arguments: array('in', argumentWords),
    results: array('out', resultWords),
    exits: [],
  };
}
