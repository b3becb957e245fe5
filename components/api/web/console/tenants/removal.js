// Disabling a tenant, erasing one of its end users, and deleting it.

import { Api, operator } from "../api.js";
import { button, confirmed, confirmedByName, form, input, UNSENT } from "../forms.js";
import { reload, to } from "../router.js";
import { card, faint, row } from "../ui.js";

/** @type {import("./tenant.js").Tab} */
export default async function removal({ id, route, own, patch }) {
  const setDisabled = (/** @type {boolean} */ disabled) => () => patch({ disabled }).then(reload);
  const toggle = own.disabled
    ? button("Enable", setDisabled(false))
    : confirmed("Disable", `Refuse all keys of ${id} from now on?`, setDisabled(true));

  const erase = async (/** @type {Record<string, string>} */ fields) => {
    const [user, api] = [fields.user.trim(), new Api(id)];
    const isKnown = (await api.get(["traces"], { user, limit: 1 })).data.length > 0;
    const doubt = isKnown ? "" : " No trace names this user, so check the spelling and the case.";
    if (!confirm(`Erase all that ${id} has stored about “${user}”?${doubt}`)) return UNSENT;
    await api.delete(["users", user]);
    return `All that was stored under exactly “${user}” is erased.${doubt}`;
  };
  const remove = async () => {
    await operator.delete(route);
    return to(["tenants"], { tenant: "" });
  };
  return [
    card("Disable it", faint("Its keys and tokens are then refused. All that it has stored stays."), row(toggle)),
    card(
      "Erase an end user",
      faint("Their documents, facts, conversations and traces go. Their usage stays, under a pseudonym."),
      form("Erase", erase, input("End user", "user", { required: true }, "wide")),
    ),
    card(
      "Delete it",
      faint("Its keys, documents, prompts and traces go for good. Its usage stays for billing."),
      confirmedByName("Delete this tenant", id, remove),
    ),
  ];
}
