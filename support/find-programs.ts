/** Where programs lie, and what their files are called. */
import fs from 'node:fs';
import path from 'node:path';

export function isWindows(): boolean {
  return process.platform === 'win32';
}

export function executable(folder: string, name: string): string {
  return path.join(folder, isWindows() ? `${name}.exe` : name);
}

/** The folders on PATH that hold `name`, with links followed to the installation itself. */
export function foldersOnPath(name: string): string[] {
  return filesOnPath((folder) => executable(folder, name)).map((file) =>
    path.dirname(fs.realpathSync(file)),
  );
}

/** On Windows, conda and mamba put only a batch file on PATH. */
export function isOnPath(name: string): boolean {
  if (foldersOnPath(name).length > 0) return true;
  return isWindows() && filesOnPath((folder) => path.join(folder, `${name}.bat`)).length > 0;
}

function filesOnPath(fileIn: (folder: string) => string): string[] {
  const folders = (process.env.PATH ?? '').split(path.delimiter);
  return folders.map(fileIn).filter((file) => fs.existsSync(file));
}

/** Where an installation keeps its programs. On Windows, conda's are under `Library`. */
export function programFoldersOf(prefix: string): string[] {
  const usual = path.join(prefix, 'bin');
  return isWindows() ? [usual, path.join(prefix, 'Library', 'bin')] : [usual];
}
