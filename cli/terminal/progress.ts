const CLEAR_LINE = '\r\u001b[K';

/** One line on standard error that is rewritten in place. It shows only on a terminal. */
export class Progress {
  private readonly enabled = process.stderr.isTTY && process.env.TERM !== 'dumb';

  readonly show = (activity: string): void => {
    if (!this.enabled) return;
    const width = (process.stderr.columns || 80) - 1;
    process.stderr.write(CLEAR_LINE + `${activity}...`.slice(0, width));
  };

  clear(): void {
    if (this.enabled) process.stderr.write(CLEAR_LINE);
  }

  print(lines: readonly string[]): void {
    this.clear();
    console.log(lines.join('\n'));
  }
}

export async function withProgress<T>(use: (progress: Progress) => Promise<T>): Promise<T> {
  const progress = new Progress();
  try {
    return await use(progress);
  } finally {
    progress.clear();
  }
}
