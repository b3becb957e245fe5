// What the Markdown of a model becomes.

import assert from "node:assert/strict";
import { test } from "node:test";
import { evaluated } from "./support.js";

const CASES = [
  [
    "**Bold**, *so*, `a*b*c` and snake_case_name, 2 * 3 * 4",
    "<p><strong>Bold</strong>, <em>so</em>, <code>a*b*c</code> and snake_case_name, 2 * 3 * 4</p>",
  ],
  [
    "## Steps\n3. Open\n   - it\n\n4. Shut",
    '<p><strong>Steps</strong></p><ol start="3"><li><p>Open</p><ul><li><p>it</p></li></ul></li><li><p>Shut</p></li></ol>',
  ],
  ["```sh\n# <b>\nls [S1]\n``` [S2]", '<div><pre tabindex="0"><code># &lt;b&gt;\nls [S1]</code></pre>{S2}</div>'],
  ["```\nstill open", '<div><pre tabindex="0"><code>still open</code></pre></div>'],
  [
    "| A | B |\n|---|--:|\n| 1 \\| 2 | 3 | [S1]",
    '<div class="scroll" tabindex="0"><table><thead><tr><th>A</th><th>B</th></tr></thead><tbody><tr><td>1 | 2</td><td>3{S1}</td></tr></tbody></table></div>',
  ],
  [
    "[Pay](https://a.example) ![x](https://b.example/i.png) <i>",
    "<p>Pay (https://a.example) x (https://b.example/i.png) &lt;i&gt;</p>",
  ],
  ["> Yes [S1, S2].\n\n---", "<blockquote><p>Yes{S1}{S2}.</p></blockquote><hr>"],
];

const render = (texts: string[]) =>
  evaluated("shared/markdown.js", '(module, text) => module.markdown(text, (it) => "{" + it + "}").innerHTML', texts);

test("Markdown becomes elements, but never a link, an image or HTML", async () => {
  assert.deepEqual(
    await render(CASES.map(([text]) => text)),
    CASES.map(([, html]) => html),
  );

  // A stream shows every beginning of a text.
  const beginnings = CASES.flatMap(([text]) => [...text].map((_, end) => text.slice(0, end)));
  for (const html of await render([...beginnings, "> ".repeat(5000), `${"- ".repeat(5000)}a`])) {
    assert.doesNotMatch(String(html), /<(a|img|i|b)\b/);
  }
});
