// Figures and times, as they are shown.

/** @typedef {import("../shared/http.js").Json} Json */

/** @type {(iso: string) => string} */
export const when = (iso) =>
  new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" }).replaceAll(" ", "\u00a0");

/** @type {(count: number | string) => string} */
export const count = (count) => Number(count).toLocaleString("en");

/** @type {(number: number, thing: string) => string} */
export const counted = (number, thing) => `${count(number)} ${thing}${number === 1 ? "" : "s"}`;

/** @type {(share: number) => string} */
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** To the cent, and below a dollar to three digits. @type {(usd: string | number | null | undefined) => string} */
export function dollars(usd) {
  if (usd == null) return "unpriced";
  const amount = Number(usd);
  const digits = amount > 0 && amount < 1 ? Math.min(12, 2 - Math.floor(Math.log10(amount))) : 2;
  return `$${amount.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: digits })}`;
}

/** What a line of a usage report has cost. Calls without a price are never shown as free. @param {Json} line */
export function cost({ usd, calls, unpriced_calls }) {
  if (unpriced_calls === 0) return dollars(usd);
  return unpriced_calls === calls ? "unpriced" : `${dollars(usd)} + unpriced`;
}

/** @param {number} size */
export function bytes(size) {
  const step = Math.min(3, Math.floor(Math.log10(Math.max(1, size)) / 3));
  return `${(size / 1000 ** step).toLocaleString("en", { maximumFractionDigits: 1 })} ${["B", "kB", "MB", "GB"][step]}`;
}

/** A time as a `datetime-local` field holds it. @param {string | null} iso */
export function localTime(iso) {
  if (!iso) return "";
  const time = new Date(iso);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
