/** Compiles many small kernels with few runs of zoc. */
import fs from 'node:fs';
import path from 'node:path';
import v8 from 'node:v8';
import { execa } from 'execa';
import { cached } from '../../../support/cache.js';
import { fileStamp } from '../../../support/programs.js';
import { withTemporaryFolder } from '../../../support/temporary-folder.js';
import { MODULE_HEADER } from '../case.js';

export interface Zoc {
  readonly program: string;
  readonly processor: string;
}

interface Output {
  readonly isStrict: boolean;
  readonly codeObject: Uint8Array | undefined;
}

/** A kernel that zoc cannot parse is left out of the code object. */
export async function runZoc({ program, processor }: Zoc, text: string): Promise<Output> {
  const compile = async (cwd: string): Promise<Uint8Array> => {
    fs.writeFileSync(path.join(cwd, 'k.ptx'), text);
    const options = { cwd, reject: false, env: { RUST_BACKTRACE: '0' } };
    await execa(program, ['--ignore-errors', '--arch', processor, 'k.ptx'], options);
    const read = (name: string): Buffer | undefined =>
      fs.existsSync(path.join(cwd, name)) ? fs.readFileSync(path.join(cwd, name)) : undefined;
    const isStrict = read('k.ll')?.includes('strictfp') ?? false;
    return v8.serialize({ isStrict, codeObject: read('k.elf') } satisfies Output);
  };
  const key = [process.versions.v8, fileStamp(program), processor, text];
  return v8.deserialize(await cached('zoc', key, () => withTemporaryFolder(compile))) as Output;
}

/**
 * Gives each kernel's code object. One kernel can fail a module or put it in strict mode, so such
 * a module is halved until that kernel stands alone.
 */
export async function compileEach(
  zoc: Zoc,
  kernels: readonly string[],
): Promise<(Uint8Array | undefined)[]> {
  const { isStrict, codeObject } = await runZoc(zoc, MODULE_HEADER + kernels.join('\n'));
  if (kernels.length === 1 || (codeObject && !isStrict)) return kernels.map(() => codeObject);
  const half = kernels.length >> 1;
  return [
    ...(await compileEach(zoc, kernels.slice(0, half))),
    ...(await compileEach(zoc, kernels.slice(half))),
  ];
}
