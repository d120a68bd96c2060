/**
 * Native code that was written for ZLUDA may call its support library. splice links its own
 * versions of the common functions into the code that ships, so that what it checks is what runs.
 */
import { badInput, type SpliceError } from '../../support/errors.js';
import { runCached } from '../../support/llvm-cache.js';
import { packagePath } from '../../support/package-root.js';
import { suggestion } from '../../support/suggest.js';
import type { Target } from '../../support/target.js';
import { compileToIr, preprocess, type NativeRequest } from './compile.js';
import { findFunction, type IrDefinition } from './ir-text.js';

const SUPPORT_SOURCE = packagePath('native-kernels', 'helpers', 'zluda-support.hip');
const SUPPORT_NAME = '(?:__zluda_ptx_impl_|__ockl_)\\w+';

function namesIn(ir: string, keyword: 'declare' | 'define'): string[] {
  const lines = ir.matchAll(new RegExp(`^${keyword} .*?@(${SUPPORT_NAME})\\(`, 'gm'));
  return [...lines].map(([, name]) => name);
}

export async function linkZludaSupport(
  ir: string,
  { recipe }: NativeRequest,
  target: Target,
  codeOptions?: readonly string[],
): Promise<string> {
  const called = namesIn(ir, 'declare');
  if (called.length === 0) return ir;
  const native = { source: SUPPORT_SOURCE, includes: [], defines: {} };
  const request = { recipe: { native, override: recipe.override }, header: '' };
  const { ir: library } = await compileToIr(
    await preprocess(request, target, 'release', codeOptions),
  );
  for (const name of called) checkCall(name, ir, library, recipe.native.source);

  const input = await link(ir, library, recipe.native.source);
  const { stdout } = await runCached('opt', ['-S', '-passes=always-inline,globaldce'], { input });
  return stdout.toString();
}

function unknownHelper(name: string, library: string, file: string): SpliceError {
  return badInput('unknown-helper', `splice has no version of ${name}`, {
    location: { file },
    hint: `${suggestion(name, namesIn(library, 'define'))}docs/native-kernels.md lists those that it has.`,
  });
}

/** A call with other types would link without a word. */
function checkCall(name: string, ir: string, library: string, file: string): void {
  const location = { file };
  const offered = findFunction(library, name);
  if (!offered) throw unknownHelper(name, library, file);
  const spell = ({ returnType, parameters }: IrDefinition): string =>
    `${returnType} (${parameters.map(({ type }) => type).join(', ')})`;
  const declared = findFunction(ir, name, 'declare');
  if (declared && spell(declared) === spell(offered)) return;
  const message = `${name} is declared as ${declared && spell(declared)}, but it is ${spell(offered)}`;
  throw badInput('wrong-signature', message, { location });
}

async function link(ir: string, library: string, file: string): Promise<Uint8Array> {
  // The caller's flags hold, such as its code object version. The library's lines go with them.
  const files = {
    'native.ll': ir,
    'support.ll': library.replace(/^!llvm\.module\.flags = .*$/m, ''),
  };
  const args = ['--only-needed', '--internalize', ...Object.keys(files), '-o', '-'];
  const explain = (stderr: string): SpliceError =>
    badInput('native-link-failed', "this code cannot be linked with ZLUDA's functions", {
      location: { file },
      hint: `LLVM said:\n${stderr.trim()}`,
    });
  const { stdout } = await runCached('llvm-link', args, { files, explain });
  return stdout;
}
