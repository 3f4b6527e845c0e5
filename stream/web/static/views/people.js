// The enrolled people: look, rename, forget.
import { call, get, photoUrl } from "../api.js";
import { ask, toast } from "../dialogs.js";
import { button, count, empty, face, h, heading, matching, muted } from "../dom.js";
import { enrolmentForm } from "./enrolment.js";

const MOST_SHOWN = 120;

export default async function show(root, signal) {
  let people = [];
  const names = h("datalist", { id: "names" });
  const total = h("h2");
  const search = h("input", { type: "search", class: "search", placeholder: "Search", "aria-label": "Search", oninput: render });
  const bar = h("div", { class: "spread", hidden: true }, total, search);
  const list = h("div", { class: "stack" });
  root.append(heading("People", "Enrol only those who have agreed to it."), enrolmentForm(names, reload), bar, list);

  async function reload() {
    people = await get("people", {}, signal);
    names.replaceChildren(...people.map(({ name }) => h("option", { value: name })));
    render();
  }

  function render() {
    const found = matching(people, search.value);
    bar.hidden = !people.length;
    total.textContent = count(found.length, "person", "people");
    list.replaceChildren(
      people.length
        ? h("div", { class: "grid people" }, found.slice(0, MOST_SHOWN).map((person) => card(person, reload)))
        : empty("person", "Nobody is enrolled yet", "Type a name and drop a photo above. One clear photo is enough."),
      found.length > MOST_SHOWN ? muted(`Showing the first ${MOST_SHOWN}. Search to find the others.`) : "",
    );
  }

  await reload();
}

function card(person, reload) {
  const action = (label, change, properties) =>
    button(label, async () => (await change(person)) && reload(), { "aria-label": `${label} ${person.name}`, ...properties });
  const photos = h("a", { href: "#people", onclick: async () => (await showPhotos(person)) && reload() }, count(person.photos, "photo"));
  const sightings = h("a", { href: `#sightings?person=${person.id}` }, "sightings");
  return h(
    "article",
    { class: "card person" },
    face(photoUrl(person.id)),
    h("div", {}, h("h3", {}, person.name), muted(photos, " · ", sightings)),
    h("div", { class: "row" }, action("Rename", rename), action("Forget", forget, { class: "danger" })),
  );
}

function showPhotos({ id, name, photos }) {
  const photo = (number) =>
    h(
      "label",
      {},
      face(photoUrl(id, number, Date.now()), `Photo ${number}`),
      photos > 1 && h("input", { type: "radio", name: "photo", value: number, required: true }),
    );
  const faces = h("div", { class: "grid photos" }, Array.from({ length: photos }, (_, index) => photo(index + 1)));
  if (photos === 1) return ask({ title: name, content: faces });
  return ask({
    title: name,
    content: [faces, muted("A photo of someone else causes wrong names. Pick it to erase it.")],
    action: "Erase photo",
    danger: true,
    act: () => call("DELETE", `people/${id}/photos/${faces.querySelector(":checked").value}`, { query: { of: photos } }),
  });
}

function rename({ id, name }) {
  const input = h("input", { value: name, required: true, maxlength: 200, onfocus: () => input.select() });
  return ask({
    title: `Rename ${name}`,
    content: h("label", {}, "New name", input),
    action: "Rename",
    act: () => call("PATCH", `people/${id}`, { body: { name: input.value } }),
  });
}

function forget({ id, name }) {
  return ask({
    title: `Forget ${name}?`,
    content: h("p", {}, "This erases their photos, their sightings and what cameras learnt from them. It can't be undone."),
    action: "Forget",
    danger: true,
    act: () => call("DELETE", `people/${id}`).then(() => toast(`Erased ${name}.`)),
  });
}
