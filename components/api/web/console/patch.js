// JSON merge patches.

const isObject = (/** @type {any} */ value) => value?.constructor === Object;

/**
 * The patch that turns `before` into `after`. An object would else be merged with the old one.
 * @type {(before: any, after: any) => any}
 */
export function replacing(before, after) {
  if (!isObject(before) || !isObject(after)) return after;
  const names = Object.keys({ ...before, ...after });
  return Object.fromEntries(
    names.map((it) => [it, Object.hasOwn(after, it) ? replacing(before[it], after[it]) : null]),
  );
}
