/** A recipe's native code as LLVM IR, whether it comes as source or as bitcode. */
import path from 'node:path';
import { badInput } from '../../support/errors.js';
import { requireLlvm, tryLlvm } from '../../support/llvm.js';
import type { Target } from '../../support/target.js';
import type { Recipe } from '../recipe/recipe.js';
import { TAP_TABLE_VARIABLE } from '../taps/tap-table.js';
import {
  compileToIr,
  preprocess,
  type Build,
  type Compiled,
  type NativeRequest,
} from './compile.js';
import { readPrebuilt } from './offload-bundle.js';
import { NO_OUTLINE, outlineSources, type NativeOutline } from './read-source.js';
import { linkZludaSupport } from './zluda-support.js';

const PREBUILT_KINDS: Readonly<Record<string, NativeKind>> = {
  '.bc': 'bitcode',
  '.hsaco': 'code-object',
  '.co': 'code-object',
  '.hipfb': 'code-object',
};

/** In IR, the text of inline assembly is the first string after `asm`, and holds no bare quote. */
const ASSEMBLER_READS_FILE = / asm [a-z ]*"[^"]*?(\.(?:include|incbin))\b/i;

export type NativeKind = 'source' | 'bitcode' | 'code-object';

export interface NativeIr extends Compiled {
  readonly outline: NativeOutline;
  /** Also if the optimiser found that none of them can run. */
  readonly hasTaps: boolean;
}

interface WithSource {
  readonly native: Pick<Recipe['native'], 'source'>;
}

export function nativeKindOf({ native }: WithSource): NativeKind {
  return PREBUILT_KINDS[path.extname(native.source)] ?? 'source';
}

/** Prebuilt files differ by target, so their path may hold `{target}` or `{processor}`. */
export function nativePath(recipe: WithSource, target: Target): string {
  const { source } = recipe.native;
  if (nativeKindOf(recipe) === 'source') return source;
  return source.replaceAll('{target}', target.name).replaceAll('{processor}', target.processor);
}

/** Its path, unless the recipe has settings that the file cannot follow. */
export function nativeFile(recipe: Pick<Recipe, 'native' | 'variant'>, target: Target): string {
  const { native, variant } = recipe;
  const file = nativePath(recipe, target);
  if (nativeKindOf(recipe) === 'source') return file;
  const settings = [...Object.keys(native.defines), ...(native.flags ?? [])];
  if (!variant?.contract && settings.length === 0) return file;
  throw badInput(
    'bad-recipe',
    '`defines`, `flags` and `contract` have no effect on a prebuilt file',
    {
      location: { file },
    },
  );
}

export async function nativeIr(
  request: NativeRequest,
  target: Target,
  build: Build,
  codeOptions?: readonly string[],
): Promise<NativeIr> {
  const file = nativeFile(request.recipe, target);
  const withSupport = (ir: string): Promise<string> => {
    refuseAssemblerFiles(ir, file);
    return linkZludaSupport(ir, request, target, codeOptions);
  };
  if (nativeKindOf(request.recipe) === 'bitcode') {
    const ir = await readBitcode(file, target);
    return { ir: await withSupport(ir), outline: NO_OUTLINE, hasTaps: false, warnings: [] };
  }
  const preprocessed = await preprocess(request, target, build, codeOptions);
  const [{ ir, warnings }, outline] = await Promise.all([
    compileToIr(preprocessed),
    outlineSources(preprocessed.files),
  ]);
  const hasTaps = outline.stages.length > 0 || readsTapTable(ir);
  return { ir: await withSupport(ir), outline, hasTaps, warnings };
}

/**
 * The assembler would read such a file later and behind the cache's back, and for a cut only when
 * ZLUDA links the bitcode. What runs could then differ from what was checked.
 */
function refuseAssemblerFiles(ir: string, file: string): void {
  const directive = ASSEMBLER_READS_FILE.exec(ir)?.[1];
  if (directive === undefined) return;
  throw badInput('assembler-reads-file', `inline assembly cannot use ${directive}`, {
    location: { file },
    hint: 'Bring the text in with #include, as a string, or the bytes with #embed.',
  });
}

function readsTapTable(ir: string): boolean {
  return new RegExp(`^ +.*@${TAP_TABLE_VARIABLE}\\b`, 'm').test(ir);
}

async function readBitcode(file: string, target: Target): Promise<string> {
  const refuse = (message: string, hint?: string): Error =>
    badInput('bad-bitcode', message, { location: { file }, hint });
  const input = await readPrebuilt(file, target);
  const { failed, stdout, stderr } = await tryLlvm('opt', ['-S', '-passes=verify'], { input });
  if (failed) {
    const { major } = await requireLlvm();
    const hint = `It must be from LLVM ${major} or earlier. LLVM said:\n${stderr.slice(0, 500)}`;
    throw refuse('LLVM cannot read this as bitcode', hint);
  }
  const ir = stdout.toString();
  if (!/^target triple = "amdgcn-amd-amdhsa/m.test(ir)) {
    throw refuse('this bitcode is not for amdgcn-amd-amdhsa', 'Compile with --cuda-device-only.');
  }
  if (readsTapTable(ir)) {
    throw refuse('this bitcode holds taps, which must not ship', 'Build it without SPLICE_TAPS.');
  }
  return ir;
}
