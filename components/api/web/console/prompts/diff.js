// The lines that differ between two texts.

import { h } from "../../shared/dom.js";

/** By the longest common subsequence of lines. @type {(...texts: string[][]) => HTMLElement[]} */
export function diff(old, now) {
  const common = Array.from({ length: old.length + 1 }, () => new Uint32Array(now.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = now.length - 1; j >= 0; j--) {
      common[i][j] = old[i] === now[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const shown = [];
  for (let [i, j] = [0, 0]; i < old.length || j < now.length; ) {
    if (old[i] === now[j]) {
      shown.push(h("div", {}, `  ${old[i++]}`));
      j++;
    } else if (j === now.length || (i < old.length && common[i + 1][j] >= common[i][j + 1])) {
      shown.push(h("div", { className: "bad" }, `- ${old[i++]}`));
    } else {
      shown.push(h("div", { className: "good" }, `+ ${now[j++]}`));
    }
  }
  return shown;
}
