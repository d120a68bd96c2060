/** Every check starts clang, and loading execa for that would take longer than clang does. */
import { execFile, type ExecFileException } from 'node:child_process';
import { onExit } from 'signal-exit';

export interface ToolOptions {
  readonly input?: string | Uint8Array;
  readonly cwd?: string;
}

export interface ToolResult {
  readonly failed: boolean;
  readonly stdout: Buffer;
  readonly stderr: string;
}

const MAX_OUTPUT_BYTES = 2 ** 30;

export function runProgram(
  program: string,
  args: readonly string[],
  { input, cwd }: ToolOptions = {},
): Promise<ToolResult> {
  return new Promise((resolve) => {
    const options = { cwd, encoding: 'buffer', maxBuffer: MAX_OUTPUT_BYTES } as const;
    // An editor that restarts the check on each save signals only splice, not its compiler.
    const stopWatching = onExit(() => void child.kill());
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      stopWatching();
      const cause = error ? describeFailure(error) : '';
      resolve({ failed: error !== null, stdout, stderr: stderr.toString() || cause });
    });
    // A program that fails may leave its input unread, and its status says more than EPIPE.
    child.stdin?.on('error', () => undefined).end(input);
  });
}

function describeFailure({ signal, code, cmd }: ExecFileException): string {
  if (signal) return `Command was killed with ${signal}: ${cmd}`;
  return `Command failed with ${typeof code === 'number' ? `exit code ${code}` : code}: ${cmd}`;
}
