import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { readInput } from '../../support/files.js';
import type { PtxModule } from './ast.js';
import { PTX_LIMITS } from './limits.js';
import { parsePtx } from './parse.js';

/** UTF-8, or what a byte order mark says. The mark and the NULs that end a C string are dropped. */
export function decodePtx(bytes: Uint8Array): string {
  const text = legacyHookDecode(bytes, 'utf-8');
  let end = text.length;
  while (text[end - 1] === '\0') end--;
  return text.slice(0, end);
}

export function readPtxFile(file: string): PtxModule {
  return parsePtx(decodePtx(readInput(file, PTX_LIMITS.moduleBytes)), file);
}
