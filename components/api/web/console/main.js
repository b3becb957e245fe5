// The frame of the console, and the view that its address names.

import { fill, h } from "../shared/dom.js";
import { Api, operator } from "./api.js";
import audit from "./audit.js";
import documents from "./documents/index.js";
import evals from "./evals/index.js";
import { button, failure } from "./forms.js";
import gaps from "./gaps.js";
import playground from "./playground/index.js";
import prompts from "./prompts/index.js";
import { here, link, noteQuery, reload, to } from "./router.js";
import { remember, session, signOut } from "./session.js";
import signIn from "./sign-in.js";
import spend from "./spend/index.js";
import tenants from "./tenants/index.js";
import traces from "./traces/index.js";
import { card, faint, tabs } from "./ui.js";

/** @type {Record<string, import("./router.js").View>} */
const VIEWS = { playground, gaps, documents, traces, prompts, evals, spend, tenants, audit };
const ADMINS_OWN = ["tenants", "audit"];
const NEED_A_TENANT = ["playground", "gaps", "documents", "evals"];
/** Their route names a tenant, which is then the chosen one. */
const NAME_THEIR_TENANT = ["spend", "tenants"];

const [header, main] = /** @type {HTMLElement[]} */ ([...document.body.children]);
const titled = (/** @type {string} */ name) => name[0].toUpperCase() + name.slice(1);
const brand = () =>
  h("span", { className: "brand" }, h("img", { src: "icon.svg", alt: "", width: 24, height: 24 }), "Whorl");

/** Counts what has been asked for, so that a slow view never covers a later one. */
let latest = 0;

/** @param {string} view */
function tenantPicker(view) {
  const known = h("datalist", { id: "tenant-ids" });
  const field = h("input", { value: session.tenant, placeholder: "none", size: 12, autocapitalize: "off" });
  field.setAttribute("list", known.id);
  field.onfocus = async () => {
    field.select();
    const all = await operator.all(["admin", "tenants"]).catch(() => []);
    known.replaceChildren(...all.map((it) => h("option", { value: it.id })));
  };
  const choose = () => {
    const tenant = field.value.trim();
    to(tenant && NAME_THEIR_TENANT.includes(view) ? [view, tenant] : [view], { tenant }).go();
  };
  field.onkeydown = ({ key }) => {
    if (key === "Enter") choose();
  };
  // What is picked from the list comes as no typing does.
  field.oninput = (event) => ["insertReplacementText", undefined].includes(event.inputType) && choose();
  field.onblur = () => Object.assign(field, { value: session.tenant });
  return h("label", { className: "picker" }, "Tenant", field, known);
}

/** @type {(name: string, query: Record<string, string>, route: string[]) => Promise<import("../shared/dom.js").Child[]>} */
async function contents(name, query, route) {
  const tenant = session.isAdmin ? (session.tenant ?? "") : "";
  if (session.isAdmin && !tenant && NEED_A_TENANT.includes(name)) {
    return [card("No tenant is chosen", link("Choose one, or add the first", ["tenants"]))];
  }
  if (!/^[\w.-]*$/.test(tenant)) throw new Error(`There is no tenant called ${tenant}.`);
  return VIEWS[name]({ api: new Api(tenant), query }, ...route.map(decodeURIComponent));
}

async function show() {
  const turn = ++latest;
  if (!session.key) {
    fill(header, brand());
    return fill(main, ...signIn())
      .querySelector("input")
      ?.focus();
  }

  const {
    route: [asked, ...route],
    query,
  } = here();
  const names = Object.keys(VIEWS).filter((it) => session.isAdmin || !ADMINS_OWN.includes(it));
  const name = names.includes(asked) ? asked : "playground";
  const named = (NAME_THEIR_TENANT.includes(name) && route[0]) || query.tenant;
  if (session.isAdmin && named !== undefined) remember({ tenant: named });
  else if (session.isAdmin && asked === name) noteQuery({});

  document.title = `${titled(name)} · Whorl`;
  const views = tabs(
    names.map((it) => link(titled(it), [it])),
    names.indexOf(name),
  );
  fill(
    header,
    brand(),
    views,
    session.isAdmin && tenantPicker(name),
    button("Sign out", () => signOut()),
  );

  const isOfTenant = session.tenant && ![...NAME_THEIR_TENANT, "audit"].includes(name);
  const whose = isOfTenant && h("span", { className: "faint" }, ` of ${session.tenant}`);
  const title = h("h1", {}, route.length > 0 ? link(titled(name), [name]) : titled(name), whose);
  fill(main, title, faint("Loading…"));
  const children = await contents(name, query, route).catch((error) => [
    card("This could not be loaded", failure(error), button("Try again", reload)),
  ]);
  if (turn === latest) fill(main, title, ...children).focus({ preventScroll: true });
}

addEventListener("hashchange", show);
show();
