/** Finds the PTX of a launched kernel: in its module, with the compiler that made it, or in a corpus. */
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { withoutTrailingNuls } from '../../corpus/hashes.js';
import { findEntrySource } from '../../corpus/lookup.js';
import { decodePtx } from '../../ptx/syntax/read.js';
import { scanEntryNames } from '../../ptx/syntax/scan-entries.js';
import { SpliceError } from '../../support/errors.js';
import { readInput } from '../../support/files.js';
import { SCRATCH_BYTES, WORD_BYTES, type HookedCall } from './connection.js';
import type { LoadedKernel } from './loaded-code.js';
import { cubinDigestOf, readImageBytes } from './module-image.js';
import { NotRecorded } from './not-recorded.js';
import type { ProgramDriver } from './program-driver.js';

const NO_PTX_REASON = 'it has no PTX (--corpus can supply it)';

export class PtxFinder {
  /** By the digest of the cubin that NVRTC made from it. */
  private readonly compiled = new Map<string, Uint8Array>();

  constructor(private readonly corpus: string | undefined) {}

  /** A program that asks NVRTC for a cubin, as CuPy does, could have had the PTX too. */
  async noteCompilation(driver: ProgramDriver, { args }: HookedCall): Promise<void> {
    const [program, cubin] = args;
    const { connection } = driver;
    const { scratch } = connection;
    const noSize = Buffer.alloc(WORD_BYTES);
    if ((await driver.status('nvrtcGetPTXSize', [program, scratch], noSize)) !== 0) return;
    const size = Number(await connection.readWord(scratch));
    if (size > SCRATCH_BYTES) return;
    if ((await driver.status('nvrtcGetPTX', [program, scratch])) !== 0) return;
    const ptx = withoutTrailingNuls(await connection.read(scratch, size));
    const digest = cubinDigestOf(await readImageBytes(connection, cubin));
    if (digest && ptx.length > 0) this.compiled.set(digest, ptx);
  }

  async find(driver: ProgramDriver, kernel: LoadedKernel): Promise<Uint8Array> {
    const { cubinDigest } = kernel.module.image;
    const own =
      cubinDigest === undefined
        ? await embeddedPtx(driver, kernel)
        : (this.compiled.get(cubinDigest) ?? (await ptxBesideCubin(driver, kernel)));
    return own ?? this.corpusPtx(kernel.name);
  }

  private async corpusPtx(name: string): Promise<Uint8Array> {
    if (this.corpus === undefined) throw new NotRecorded(NO_PTX_REASON);
    try {
      return Buffer.from((await findEntrySource(this.corpus, name)).text);
    } catch (error) {
      if (!(error instanceof SpliceError) || error.diagnostic.code !== 'entry-not-found')
        throw error;
      throw new NotRecorded('it has no PTX, in its module or in the corpus');
    }
  }
}

/** As the driver would choose: the latest that the card can run. Failing that, the earliest. */
async function embeddedPtx(
  driver: ProgramDriver,
  { name, module }: LoadedKernel,
): Promise<Uint8Array | undefined> {
  const card = await driver.architecture();
  const rising = module.image.ptx.toSorted((a, b) => a.architecture - b.architecture);
  const runnable = rising.filter(({ architecture }) => architecture <= card);
  for (const candidate of [...runnable.toReversed(), ...rising.slice(runnable.length)]) {
    const bytes = await candidate.read();
    if (scanEntryNames(decodePtx(bytes)).includes(name)) return bytes;
  }
  return undefined;
}

/** Triton keeps `NAME.ptx` beside `NAME.cubin`. It loads the cubin's bytes, and PyTorch its path. */
async function ptxBesideCubin(
  driver: ProgramDriver,
  { name, module }: LoadedKernel,
): Promise<Uint8Array | undefined> {
  const cubins = module.file ? [module.file] : await cubinsOfTriton(driver, name);
  for (const cubin of cubins) {
    const ptx = path.format({ ...path.parse(cubin), base: undefined, ext: '.ptx' });
    if (!fs.existsSync(cubin) || !fs.existsSync(ptx)) continue;
    if (cubinDigestOf(readInput(cubin)) === module.image.cubinDigest) return readInput(ptx);
  }
  return undefined;
}

/** Where a kernel's cubins would lie: the cache has a folder for each build. */
async function cubinsOfTriton(driver: ProgramDriver, name: string): Promise<string[]> {
  const home =
    (await driver.environmentVariable('TRITON_HOME')) ??
    (await driver.environmentVariable('HOME')) ??
    os.homedir();
  const setting = await driver.environmentVariable('TRITON_CACHE_DIR');
  const cache = driver.connection.resolve(setting ?? path.join(home, '.triton', 'cache'));
  const builds = fs.existsSync(cache) ? fs.readdirSync(cache) : [];
  return builds.map((build) => path.join(cache, build, `${name}.cubin`));
}
