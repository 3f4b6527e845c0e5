// One person: their photos, when they were last seen, and what can be done with them.
import { call, formOf, get } from "../api.js";
import { ask, confirmErasing, toast } from "../dialogs.js";
import { button, count, empty, face, field, h, heading, moment, muted, redraw } from "../dom.js";
import { canChange, follow, photoUrl } from "../state.js";
import { choosePerson } from "./choosing.js";
import { EnrolmentForm } from "./enrolment.js";
import { showFound } from "./search.js";
import { Timeline } from "./sightings.js";

export default async function show(root, signal, chosen) {
  const id = Number(chosen.get("id"));
  const [head, timeline] = [h("div", { class: "stack" }), new Timeline(signal)];
  let person;
  const form = canChange() && new EnrolmentForm(() => person.name);

  async function load() {
    const isFirst = !person;
    try {
      person = await get(`people/${id}`, {}, signal);
    } catch (error) {
      if (error.status !== 404) throw error;
      return root.replaceChildren(heading("Nobody", ""), empty("person", "This person is no longer enrolled", h("a", { href: "#people" }, "Show everyone")));
    }
    const [last] = (await get("sightings", { person_id: id, limit: 1 }, signal)).items;
    redraw(head, heading(person.name, "", canChange() && actions(person)), facts(person, last), photos(person));
    if (isFirst) root.append(head, form ? form.element : "", h("h2", {}, "Sightings"), timeline.element);
    await (isFirst ? timeline.filter({ person_id: id }, true) : timeline.update());
  }

  await follow(signal, load, { sightings: true });
}

function facts({ outside_id: outsideId, consent_ends: ends }, last) {
  return h(
    "div",
    {},
    last ? h("p", {}, `Last seen on ${last.camera}, `, moment(last.end)) : h("p", {}, "Not seen yet."),
    outsideId && muted(`Id: ${outsideId}`),
    ends && muted("Will be forgotten on ", moment(ends)),
  );
}

function actions(person) {
  const changes = { "Find earlier sightings": findEarlier, "Merge…": merge, Rename: rename, Forget: forget };
  return h("div", { class: "row" }, Object.entries(changes).map(([label, change]) => button(label, () => change(person), { "aria-label": label })));
}

function photos({ id, photos: total }) {
  const erase = (number) => {
    const content = [h("div", { class: "subject centred" }, face(photoUrl(id, number), "The photo")), h("p", {}, "It can't be undone.")];
    return confirmErasing("Erase this photo?", "Erase photo", content, () => call("DELETE", `people/${id}/photos/${number}`, { query: { of: total } }));
  };
  const photo = (number) =>
    h("li", {}, face(photoUrl(id, number), `Photo ${number}`), canChange() && total > 1 && button("Erase…", () => erase(number), { "aria-label": `Erase photo ${number}` }));
  return h("ul", { class: "grid photos" }, Array.from({ length: total }, (_, index) => photo(index + 1)));
}

async function findEarlier({ id, name }) {
  const { items } = await call("POST", "search", { body: formOf({ person_id: id }) });
  const unnamed = items.filter((sighting) => !sighting.person);
  const act = () => call("POST", `people/${id}/earlier`).then(({ sightings }) => toast(`Named ${count(sightings, "sighting")}.`));
  return showFound(`${count(unnamed.length, "unnamed sighting")} like ${name}`, unnamed, unnamed.length ? { action: "Name the sure ones", act } : {});
}

async function merge({ id, name }) {
  const into = await choosePerson({ title: `Merge ${name} into whom?`, except: id, pick: (other) => get(`people/${other}`) });
  if (!into) return;
  const content = h("p", {}, `${into.name} gets the photos and sightings of ${name}, whose name goes. It can't be undone.`);
  const act = () => call("POST", `people/${id}/merger`, { body: { into: into.id } });
  if (await confirmErasing(`Merge into ${into.name}?`, "Merge", content, act)) location.hash = `#person?id=${into.id}`;
}

export function rename({ id, name }) {
  const input = h("input", { value: name, required: true, maxlength: 200, onfocus: () => input.select() });
  const act = () => call("PATCH", `people/${id}`, { body: { name: input.value } });
  return ask({ title: `Rename ${name}`, content: field("New name", input), action: "Rename", act });
}

export function forget({ id, name }) {
  const content = h("p", {}, "This erases their photos, their sightings and what cameras learnt from them. It can't be undone.");
  return confirmErasing(`Forget ${name}?`, "Forget", content, () => call("DELETE", `people/${id}`).then(() => toast("Erased.")));
}
