/** As `toLocaleString('en-US')`, whose first call takes 20 ms, and which few counts need. */
export function withCommas(value: number): string {
  if (!Number.isSafeInteger(value) || Object.is(value, -0)) return value.toLocaleString('en-US');
  return String(value).replace(/\B(?=(\d{3})+$)/g, ',');
}
