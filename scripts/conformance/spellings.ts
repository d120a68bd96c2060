/**
 * Expands alternatives as a shell does: `add{,.sat}.s32` is `add.s32` and `add.sat.s32`.
 * Blanks separate patterns.
 */
export function spellings(patterns: string): string[] {
  return [...new Set(patterns.trim().split(/\s+/).flatMap(expand))];
}

function expand(pattern: string): string[] {
  const group = /\{([^{}]*)\}/.exec(pattern);
  if (!group) return [pattern];
  const before = pattern.slice(0, group.index);
  const after = pattern.slice(group.index + group[0].length);
  return group[1].split(',').flatMap((choice) => expand(before + choice + after));
}

/** The last modifier, which is the type of most instructions. */
export function typeOf(mnemonic: string): string {
  return mnemonic.slice(mnemonic.lastIndexOf('.') + 1);
}
