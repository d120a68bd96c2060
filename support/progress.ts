/** How far a piece of work has come. */
export interface Steps {
  readonly done: number;
  readonly total: number;
  /** In the plural, such as `blocks`. */
  readonly unit: string;
}

/** Called with a few words whenever the work moves on. */
export type ProgressListener = (activity: string, steps?: Steps) => void;
