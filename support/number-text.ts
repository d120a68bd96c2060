export function withCommas(value: number): string {
  return value.toLocaleString('en-US');
}
