import type { ProgressListener, Steps } from '../../support/progress.js';

const CLEAR_LINE = '\r\u001b[K';

/** In milliseconds. A short run adds nothing to a log. */
const BETWEEN_LOG_LINES = 30_000;
/** The first steps are slow, as code is still being compiled. */
const BEFORE_ESTIMATE = 2000;

export interface ProgressOutput {
  readonly isTTY?: boolean;
  readonly columns?: number;
  write(text: string): unknown;
}

/** On a terminal, one line that is rewritten in place. In a pipe or a log, a line now and then. */
export class Progress {
  private readonly isTerminal: boolean;
  private loggedAt: number;
  /** The first count that was heard of the work that is going on. */
  private first: { activity: string; done: number; at: number } | undefined;

  constructor(
    private readonly output: ProgressOutput = process.stderr,
    private readonly now: () => number = () => performance.now(),
  ) {
    this.isTerminal = output.isTTY === true && process.env.TERM !== 'dumb';
    this.loggedAt = now();
  }

  readonly show: ProgressListener = (activity, steps) => {
    if (!steps) this.first = undefined;
    const line = steps ? `${activity} (${this.describe(activity, steps)})` : activity;
    if (this.isTerminal) {
      this.output.write(CLEAR_LINE + `${line}...`.slice(0, (this.output.columns || 80) - 1));
    } else if (this.now() - this.loggedAt >= BETWEEN_LOG_LINES) {
      this.loggedAt = this.now();
      this.output.write(`${line}\n`);
    }
  };

  clear(): void {
    if (this.isTerminal) this.output.write(CLEAR_LINE);
  }

  print(lines: readonly string[]): void {
    this.clear();
    console.log(lines.join('\n'));
  }

  private describe(activity: string, { done, total, unit }: Steps): string {
    const at = this.now();
    if (this.first?.activity !== activity || done <= this.first.done) {
      this.first = { activity, done, at };
    }
    const count = `${done} of ${total} ${unit}`;
    const spent = at - this.first.at;
    if (spent < BEFORE_ESTIMATE || done === total) return count;
    const left = (spent * (total - done)) / (done - this.first.done);
    return `${count}, about ${formatDuration(left)} left`;
  }
}

function formatDuration(milliseconds: number): string {
  const seconds = Math.ceil(milliseconds / 1000);
  if (seconds < 100) return `${seconds} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 100 ? `${minutes} min` : `${(minutes / 60).toFixed(1)} h`;
}

export async function withProgress<T>(use: (progress: Progress) => Promise<T>): Promise<T> {
  const progress = new Progress();
  try {
    return await use(progress);
  } finally {
    progress.clear();
  }
}
