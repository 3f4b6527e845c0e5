// Named tokens: adding and revoking them.
import { call, get } from "../api.js";
import { ask, confirmErasing } from "../dialogs.js";
import { badge, button, field, h, heading, muted, redraw } from "../dom.js";
import { follow } from "../state.js";

export default async function show(root, signal) {
  const list = h("ul", { class: "card rows" });
  const owner = h("li", {}, h("div", {}, h("h2", {}, "owner"), muted("The token in the file console.token")), badge("admin"));
  root.append(heading("Access", "Give each person or screen a token of its own.", button("Add a token", add, { class: "primary" })), list);
  await follow(signal, async () => redraw(list, owner, (await get("tokens", {}, signal)).map(row)));
}

function row({ name, role }) {
  const revoke = () => confirmErasing(`Revoke ${name}?`, "Revoke", h("p", {}, "Its sign-ins end at once."), () => call("DELETE", "tokens", { query: { name } }));
  return h("li", {}, h("h2", {}, name), badge(role), button("Revoke", revoke, { "aria-label": `Revoke ${name}` }));
}

async function add() {
  const name = h("input", { required: true, maxlength: 200, autocomplete: "off" });
  const role = h("select", {}, h("option", { value: "viewer" }, "Viewer: can only look"), h("option", { value: "admin" }, "Admin: can do everything"));
  const act = () => call("POST", "tokens", { body: { name: name.value, role: role.value } });
  const added = await ask({ title: "Add a token", content: [field("Name", name), field("Role", role)], action: "Add", act });
  if (added) await ask({ title: `The token of ${name.value}`, content: [h("code", { class: "secret" }, added.token), muted("Copy it now. It is not shown again.")] });
}
