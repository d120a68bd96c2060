/** The lines such as `# 12 "file"` with which the preprocessor says where its text came from. */

const MARKER = /^# \d+ ".*/gm;

/** The markers of a system header end in the flag 3 or 4, and so do not match. */
const USER_FILE = /^# \d+ "(.+)"(?: [12])?$/gm;

/**
 * clang writes the bytes of a path outside ASCII in octal, and from version 23 on it refuses to
 * read that. Every version reads the bytes themselves.
 */
export function withPlainMarkers(preprocessed: Buffer): Buffer {
  const unescape = (marker: string): string =>
    marker.replace(/\\(?:([23][0-7]{2})|.)/g, (escape, octal?: string) =>
      octal ? String.fromCharCode(Number.parseInt(octal, 8)) : escape,
    );
  return Buffer.from(preprocessed.toString('latin1').replace(MARKER, unescape), 'latin1');
}

/** Each once, without the system's headers. */
export function filesInMarkers(preprocessed: Buffer): string[] {
  const markers = preprocessed.toString().matchAll(USER_FILE);
  return [...new Set([...markers].map(([, quoted]) => quoted.replace(/\\(.)/g, '$1')))];
}
