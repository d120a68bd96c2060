/** Writes a capture's launch folders: each whole or not at all, within a size, and no content twice. */
import fs from 'node:fs';
import path from 'node:path';
import { sha256, type Content } from '../../support/cache.js';
import { badInput } from '../../support/errors.js';
import { fileError } from '../../support/files.js';
import { expectedFiles } from '../launch-folder/expected.js';
import { launchFolderName, PTX_FILE } from '../launch-folder/format.js';
import { launchFiles } from '../launch-folder/write.js';
import { NotRecorded } from './not-recorded.js';
import type { Recording } from './record-launch.js';

/** Even the smallest file takes a block of the disk. */
const BLOCK_BYTES = 4096;

function diskBytesOf(content: Content): number {
  return Math.ceil(Buffer.byteLength(content) / BLOCK_BYTES) * BLOCK_BYTES;
}

export class CaptureFolder {
  usedBytes = 0;
  private count = 0;
  /** By the digest of its content, a file to link to. */
  private readonly stored = new Map<string, string>();

  constructor(
    readonly folder: string,
    private readonly maxBytes: number,
  ) {
    try {
      fs.mkdirSync(folder, { recursive: true });
      fs.accessSync(folder, fs.constants.W_OK);
    } catch (error) {
      throw fileError('write', folder, error);
    }
    if (fs.readdirSync(folder).length === 0) return;
    throw badInput('output-in-use', 'this folder is not empty', {
      location: { file: folder },
      hint: 'A capture would mix with what is there. Remove it, or choose another --out.',
    });
  }

  /** Returns the name of the new launch folder. */
  add({ launch, expected }: Recording, ptx: Uint8Array): string {
    const name = launchFolderName(this.count + 1, launch.kernel);
    const target = path.join(this.folder, name);
    const staging = path.join(this.folder, `.${name}`);
    const files: [string, Content][] = [
      [PTX_FILE, ptx],
      ...expectedFiles(launch, expected),
      ...launchFiles(launch),
    ];
    try {
      const { added, bytes } = this.stage(staging, files);
      fs.renameSync(staging, target);
      for (const [digest, file] of added) this.stored.set(digest, path.join(target, file));
      this.usedBytes += bytes;
      this.count++;
      return name;
    } catch (error) {
      fs.rmSync(staging, { recursive: true, force: true });
      throw error instanceof NotRecorded ? error : fileError('write', this.folder, error);
    }
  }

  private stage(
    staging: string,
    files: readonly [string, Content][],
  ): { added: Map<string, string>; bytes: number } {
    const added = new Map<string, string>();
    let bytes = 0;
    for (const [name, content] of files) {
      const file = path.join(staging, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      // A manifest is for editing, which would show through a link.
      const digest = typeof content === 'string' ? undefined : sha256(content);
      const sibling = digest && added.get(digest);
      const earlier = sibling ? path.join(staging, sibling) : digest && this.stored.get(digest);
      if (earlier && tryToLink(earlier, file)) continue;
      bytes += diskBytesOf(content);
      if (this.usedBytes + bytes > this.maxBytes) {
        throw new NotRecorded('the capture would grow past --max-size');
      }
      fs.writeFileSync(file, content);
      if (digest) added.set(digest, name);
    }
    return { added, bytes };
  }
}

/** Some file systems have no hard links, and all limit their number. */
function tryToLink(existing: string, file: string): boolean {
  try {
    fs.linkSync(existing, file);
    return true;
  } catch {
    return false;
  }
}
