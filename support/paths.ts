import fs from 'node:fs';
import path from 'node:path';

/** As recipes and reports spell a path on every system. */
export function withSlashes(file: string): string {
  return file.replaceAll(path.sep, '/');
}

/** The way from `folder` to a file that lies under it, or undefined if it lies elsewhere. */
export function pathUnder(folder: string, file: string): string | undefined {
  const relative = path.relative(folder, file);
  // No relative path leads to another drive of Windows.
  const isOutside = path.isAbsolute(relative) || relative.split(path.sep)[0] === '..';
  return isOutside ? undefined : relative;
}

/** Only the system's own `realpath` knows that `Build` and `build` are one folder on Windows. */
export function canonicalPath(file: string): string {
  return fs.realpathSync.native(file);
}

/** Whether both exist, and lead to the same file or folder. */
export function isSameFile(first: string, second: string): boolean {
  const bothExist = fs.existsSync(first) && fs.existsSync(second);
  return bothExist && canonicalPath(first) === canonicalPath(second);
}
