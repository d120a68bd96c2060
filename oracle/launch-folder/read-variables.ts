import path from 'node:path';
import type { LaunchVariable } from '../../emulator/machine/launch.js';
import { LAUNCH_LIMITS, variableFile } from './format.js';
import type { Manifest } from './manifest-line.js';
import { readSizedFile } from './sized-file.js';

/** The `variable` lines with their files, by number. */
export function readVariables(manifest: Manifest): LaunchVariable[] {
  const lines = manifest.all('variable');
  const variables: LaunchVariable[] = [];
  let room: number = LAUNCH_LIMITS.allocatedBytes;
  for (const line of lines) {
    const number = line.integer("the variable's number", 0, lines.length - 1);
    const name = line.word('the name');
    const size = line.integer('the size', 0, room);
    line.end();
    if (number in variables || variables.some((other) => other.name === name)) {
      throw line.error(`there is already a variable ${number} or ${name}`);
    }
    room -= size;
    const file = path.join(path.dirname(manifest.file), variableFile(number));
    variables[number] = { name, bytes: readSizedFile(file, size, line.location) };
  }
  return variables;
}
