/** The variables of d4r's ZLUDA. Most can change result bits, so none comes from the shell. */
import type { Target } from '../../support/target.js';
import type { Recipe } from '../recipe/recipe.js';

export type Environment = Readonly<Record<string, string | undefined>>;

const PREFIX = 'D4R_ZLUDA_';

export const EXTRA_BITCODE_VARIABLE = `${PREFIX}EXTRA_BC`;
export const OVERRIDE_FOLDER_VARIABLE = `${PREFIX}NATIVE_DIR`;

/** What the `zluda` numerics profile models. */
export function zludaSettings({ zluda }: Recipe, target: Target): Record<string, string> {
  const settings = {
    WMMA: true,
    WMMA_K8: true,
    WMMA_FP8: true,
    WMMA_FP8_NATIVE: target.nativeFp8,
    WMMA_F16_REFERENCE: zluda.f16Reference,
    WMMA_F32ACC: zluda.f32Accumulators,
    FAST_MATH: zluda.fastMath,
    IGNORE_DENORMAL: zluda.ignoreDenormal,
    IMPLICIT_MAX_BLOCK: zluda.implicitMaxBlock,
  };
  return Object.fromEntries(
    Object.entries(settings).map(([name, value]) => [PREFIX + name, `${Number(value)}`]),
  );
}

/** The shell's environment, with `settings` as the only variables of d4r's in it. */
export function environmentWith(settings: Environment): Environment {
  const inherited = Object.entries(process.env).filter(([name]) => !isD4rVariable(name));
  return { ...Object.fromEntries(inherited), ...settings };
}

/** Names are not case-sensitive on Windows. */
function isD4rVariable(name: string): boolean {
  return name.toUpperCase().startsWith(PREFIX);
}
