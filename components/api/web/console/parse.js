// What people type. A text that could mean two things is refused, with the name of its field.

/** @type {(text: string) => string} */
const plain = (text) => text.normalize("NFKC").trim();

/** Digits in threes, after a comma, a dot, a space or the like. */
const GROUPED = /^[1-9]\d{0,2}(?:([,. '’_])\d{3})(?:\1\d{3})*$/;

/** @type {(text: string) => string | undefined} */
const digits = (text) => (/^\d+$/.test(text) || GROUPED.test(text) ? text.replace(/\D/g, "") : undefined);

/** @type {(label: string, text: string, least?: number) => number} */
export function wholeNumber(label, text, least = 0) {
  const number = Number(digits(plain(text)));
  if (Number.isSafeInteger(number) && number >= least) return number;
  throw new Error(`${label} takes a whole number from ${least}, and not “${text.trim()}”.`);
}

/** An exact decimal, from a text with a decimal point or comma. @type {(label: string, text: string) => string} */
export function amount(label, text) {
  const bare = plain(text).replace(/^(?:US)?\$\s*|\s*(?:USD|\$)$/i, "");
  if (/^[1-9]\d{0,2}[.,]\d{3}$/.test(bare)) {
    const [whole, rest] = bare.split(/[.,]/);
    throw new Error(`${label}: “${bare}” can be read in two ways. Type ${whole}${rest}, or ${whole}.${rest}0.`);
  }
  if (digits(bare)) return bare.replace(/\D/g, "");

  const [, whole = "", point = "", fraction] = /^(.*)([.,])(\d+)$/.exec(bare) ?? [];
  const units = whole === "" ? "0" : digits(whole);
  if (fraction && units && !whole.includes(point)) return `${units}.${fraction}`;
  throw new Error(`${label} takes an amount such as 12.50, and not “${text.trim()}”.`);
}

/** @type {(label: string, text: string) => number} */
export function decimal(label, text) {
  if (/^\d*[.,]?\d+$/.test(plain(text))) return Number(plain(text).replace(",", "."));
  throw new Error(`${label} takes a number such as 0.5, and not “${text.trim()}”.`);
}

/** One item to a line. @param {string} text */
export const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** Items with commas between them. @param {string} text */
export const commaList = (text) => lines(text.replaceAll(",", "\n"));

/** Lines of `name = value`. @type {(label: string, text: string) => Record<string, string>} */
export function pairs(label, text) {
  const pair = (/** @type {string} */ line) => {
    const [, name, value] = /^([^=]+)=(.+)$/.exec(line) ?? [];
    if (!name) throw new Error(`${label}: “${line}” needs a name, an = and a value.`);
    return [name.trim(), value.trim()];
  };
  return Object.fromEntries(lines(text).map(pair));
}

/** @type {(label: string, text: string) => Record<string, unknown>} */
export function jsonObject(label, text) {
  try {
    const value = JSON.parse(text.trim() || "{}");
    if (value?.constructor === Object) return value;
  } catch {
    // It is told below.
  }
  throw new Error(`${label} takes a JSON object, such as {"plan": "pro"}.`);
}

/** From a `datetime-local` field. @param {string} text */
export const time = (text) => (text ? new Date(text).toISOString() : null);

/** What has expired is gone for good, so a slip of the year must not pass. @param {string} text */
export function expiry(text) {
  if (text && Date.parse(text) <= Date.now()) throw new Error("Expires takes a time in the future.");
  return time(text);
}

/** A text file's content. @param {File} file */
export async function fileText(file) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    throw new Error(`${file.name} is not text in UTF-8. Save it so, and choose it again.`);
  }
}
