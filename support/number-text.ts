/** As `toLocaleString('en-US')`, whose first call takes 10 ms to load the locale's data. */
export function withCommas(value: number): string {
  if (!Number.isSafeInteger(value)) return value.toLocaleString('en-US');
  return String(value).replace(/\B(?=(\d{3})+$)/g, ',');
}
