// Taking a key, and finding whose it is.

import { h } from "../shared/dom.js";
import { send } from "../shared/http.js";
import { failure, form, input } from "./forms.js";
import { reload } from "./router.js";
import { remember, session, whyLockedOut } from "./session.js";
import { faint } from "./ui.js";

export default function signIn() {
  const field = input("Admin token, or a tenant's key", "key", { type: "password", required: true }, "wide");
  const ended = session.endedBy && failure(`You have been signed out. ${session.endedBy}`);
  return [
    h("h1", {}, "Sign in"),
    h("section", {}, ended, form("Sign in", identify, field), faint("It is kept until this tab is closed.")),
  ];
}

/** @param {Record<string, string>} fields */
async function identify(fields) {
  const key = fields.key.trim();
  if (!/^[ -~]+$/.test(key)) throw new Error("A key has only ASCII characters.");

  /** Nothing where the key is valid, and only lacks this route. @param {string} route */
  const probe = async (route) => {
    try {
      return await (await send(`../v1/${route}`, { headers: { authorization: `Bearer ${key}` } })).json();
    } catch (error) {
      if (Object(error).code === "FORBIDDEN") return null;
      const why = whyLockedOut(error);
      throw why ? new Error(why) : error;
    }
  };
  const tenants = await probe("admin/tenants?limit=1");
  if (!tenants) await probe("models");
  remember({ key, isAdmin: Boolean(tenants), tenant: tenants?.data[0]?.id ?? "", endedBy: undefined });
  reload();
}
