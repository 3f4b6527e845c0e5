// The enrolled people: enrol, search, rename, forget.
import { get } from "../api.js";
import { button, count, empty, face, h, heading, latestOnly, muted, redraw } from "../dom.js";
import { canChange, follow, photoUrl } from "../state.js";
import { EnrolmentForm } from "./enrolment.js";
import { forget, rename } from "./person.js";

const MOST_SHOWN = 120;

export default async function show(root, signal) {
  const total = h("h2");
  const search = h("input", { type: "search", class: "search", maxlength: 200, placeholder: "Search", "aria-label": "Search", oninput: draw });
  const list = h("div", { class: "stack" });
  const form = canChange() && new EnrolmentForm();
  const find = latestOnly(() => get("people", { search: search.value, limit: MOST_SHOWN + 1 }, signal));
  root.append(heading("People", "Enrol only those who have agreed to it."), form ? form.element : "", h("div", { class: "spread" }, total, search), list);

  async function draw() {
    const found = await find();
    if (!found) return;
    const hasMore = found.length > MOST_SHOWN;
    total.textContent = hasMore ? `More than ${MOST_SHOWN} people` : count(found.length, "person", "people");
    const nobody = search.value.trim()
      ? empty("person", "Nobody matches", "Try fewer letters.")
      : empty("person", "Nobody is enrolled yet", "Type a name and drop a photo above. One clear photo is enough.");
    const cards = found.slice(0, MOST_SHOWN).map(card);
    redraw(list, cards.length ? h("div", { class: "grid people" }, cards) : nobody, hasMore && muted("Search to find the others."));
  }

  await follow(signal, () => Promise.all([draw(), form && form.dropForgotten()]));
}

function card(person) {
  const action = (label, change, properties) => button(label, () => change(person), { "aria-label": `${label} ${person.name}`, ...properties });
  const page = `#person?id=${person.id}`;
  const links = [h("a", { href: page }, count(person.photos, "photo")), " · ", h("a", { href: `#sightings?person=${person.id}` }, "sightings")];
  return h(
    "article",
    { class: "card person" },
    face(photoUrl(person.id)),
    h("div", {}, h("h3", {}, h("a", { href: page }, person.name)), muted(...links)),
    canChange() && h("div", { class: "row" }, action("Rename", rename), action("Forget", forget, { class: "danger" })),
  );
}
