// Disabling a tenant, erasing one of its end users, and deleting it.

import { Api, operator } from "../api.js";
import { button, confirmed, confirmedByName, form, input, UNSENT } from "../forms.js";
import { go, reload } from "../router.js";
import { card, faint, row } from "../ui.js";

/** @type {import("./tenant.js").Tab} */
export default async function removal({ id, route, own, patch }) {
  const setDisabled = (/** @type {boolean} */ disabled) => () => patch({ disabled }).then(reload);
  const toggle = own.disabled
    ? button("Enable", setDisabled(false))
    : confirmed("Disable", `Refuse all keys of ${id} from now on?`, setDisabled(true));

  const erase = async (/** @type {Record<string, string>} */ { user }) => {
    if (!confirm(`Erase all that ${id} has stored about “${user}”?`)) return UNSENT;
    await new Api(id).delete(["users", user]);
    return `Nothing is stored about “${user}” now.`;
  };
  const remove = async () => {
    await operator.delete(route);
    go(["tenants"], { tenant: "" });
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
