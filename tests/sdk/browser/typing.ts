// Numbers as people type them, and money as it is shown.

import assert from "node:assert/strict";
import { test } from "node:test";
import { evaluated } from "./support.js";

/** What a reader of `parse.js` gives for each text, or `null` where it refuses and names its field. */
const read = (reader: string, texts: string[]) =>
  evaluated(
    "console/parse.js",
    `(module, text) => {
      try { return module.${reader}("Cap", text); } catch ({ message }) { return message.startsWith("Cap") ? null : message; }
    }`,
    texts,
  );

test("an amount has one meaning, or is refused", async () => {
  const clear = [
    ["12,50", "12.50"],
    [" $12.50 ", "12.50"],
    ["1,234.56", "1234.56"],
    ["1.234,56", "1234.56"],
    ["1 250", "1250"],
    ["1,000,000", "1000000"],
    ["0,125", "0.125"],
    [".5", "0.5"],
    ["１２", "12"],
    ["5 USD", "5"],
  ];
  assert.deepEqual(
    await read(
      "amount",
      clear.map(([text]) => text),
    ),
    clear.map(([, exact]) => exact),
  );

  const unclear = ["1,250", "1.250", "12,5,0", "1,234,56", "-5", "1e3", "5k", "€5", "12.", "$"];
  assert.deepEqual(
    await read("amount", unclear),
    unclear.map(() => null),
  );
});

test("a count may be grouped in threes, and has no fraction", async () => {
  const [grouped, wrong] = [
    ["200000", "200,000", "200.000", "200\u202f000", "200'000"],
    ["1,5", "0.000", "2e5", "", "9".repeat(17)],
  ];
  assert.deepEqual(await read("wholeNumber", [...grouped, ...wrong]), [
    ...grouped.map(() => 200_000),
    ...wrong.map(() => null),
  ]);
});

test("money is shown to the cent, and no cost that is above nothing is shown as nothing", async () => {
  const amounts = ["1234.56", "0", "0.5", "0.125", "0.000000000001", null];
  assert.deepEqual(await evaluated("console/format.js", "(module, usd) => module.dollars(usd)", amounts), [
    "$1,234.56",
    "$0.00",
    "$0.50",
    "$0.125",
    "$0.000000000001",
    "unpriced",
  ]);
});
