// What a tenant's calls hold of its caps until they are settled.

import { operator } from "../api.js";
import { count, dollars, when } from "../format.js";
import { confirmed } from "../forms.js";
import { PAGE, paged } from "../paging.js";
import { reload } from "../router.js";
import { card, faint, table } from "../ui.js";

/** @typedef {import("../../shared/http.js").Json} Json */

const QUESTION =
  "Give this back to the caps? If its call is still running, the tenant can then pass a cap by that much.";

/** @type {import("./tenant.js").Tab} */
export default async function reservations(tenant) {
  const route = [...tenant.route, "reservations"];
  const cells = (/** @type {Json} */ it) => [
    when(it.at),
    it.model,
    it.project,
    count(it.tokens),
    dollars(it.usd),
    when(it.deadline),
    confirmed("Release", QUESTION, () => operator.delete([...route, it.id]).then(reload)),
  ];
  const names = ["Began", "Model", "Project", "Tokens", "Cost", "Deadline", "Action"];
  const list = await paged(
    "reservations",
    (after) => operator.get(route, { limit: PAGE, after }),
    (shown) => table(names, shown.map(cells), "None is open."),
  );
  const about =
    "These are calls in flight, or whose process has died. One that is open at its deadline is charged in full.";
  return [card("Open reservations", faint(about), list)];
}
