// One sighting's card, and the ways to say who it really was.
import { call, get, photoUrl, shotUrl } from "../api.js";
import { ask } from "../dialogs.js";
import { badge, button, face, h, icon, matching, muted } from "../dom.js";
import { followUps } from "./enrolment.js";

const MOST_CHOICES = 30;

export function sightingCard(first, onErased) {
  const card = h("article", { class: "card sighting" });
  const render = (sighting) => card.replaceChildren(pictures(sighting), facts(sighting), actions(sighting, change, onErased));

  async function change(request) {
    const changed = await request;
    if (!changed) return;
    render(changed);
    card.querySelector("button").focus({ preventScroll: true });
  }

  render(first);
  return card;
}

const review = (sighting, personId) => call("PUT", `sightings/${sighting.id}/review`, { body: { person_id: personId } });

function pictures(sighting) {
  const figure = (src, caption, absent) =>
    h("figure", {}, face(src, caption), (src || absent) && h("figcaption", {}, src ? caption : absent));
  const enrolled = sighting.person_id && photoUrl(sighting.person_id);
  return h("div", { class: "pair" }, figure(shotUrl(sighting), "Seen", "Expired"), figure(enrolled, "Enrolled"));
}

function facts({ person, named, review, reason, score, camera, start, box }) {
  const title = person ?? (named ? `Not ${named}` : reason === "stranger" ? "Stranger" : "Not named");
  const sureness = person ? `${Math.floor(100 * score)}%` : reason !== "stranger" && reason;
  const time = h("time", { datetime: start }, new Date(start).toLocaleTimeString());
  return h(
    "div",
    {},
    h(
      "div",
      { class: "spread" },
      h("h3", { class: !person && "unnamed" }, title),
      review ? badge(review) : sureness && badge(sureness, ""),
    ),
    muted(camera),
    muted(time, ` · ${box[2]}\u00a0px`),
    review === "corrected" && named && muted(`Was named ${named}`),
  );
}

function actions(sighting, change, onErased) {
  // The second half of a double click would land on Undo.
  const action = (label, request) => button(label, (event) => event.detail < 2 && change(request()));
  const undo = () => call("DELETE", `sightings/${sighting.id}/review`);
  const name = action("Who is this?", () => choosePerson(sighting));
  const erasing = button("Erase…", async () => (await erase(sighting)) && onErased());
  if (!sighting.person) return h("div", { class: "row" }, sighting.review && action("Undo", undo), name, erasing);
  if (sighting.review) return h("div", { class: "row" }, action("Undo", undo));
  return h(
    "div",
    { class: "row" },
    action([icon("yes"), "Confirm"], () => review(sighting, sighting.person_id)),
    action("Change…", () => choosePerson(sighting)),
    action([icon("no"), "Not this person"], () => review(sighting, null)),
  );
}

function erase(sighting) {
  return ask({
    title: "Erase this sighting?",
    content: [
      h("div", { class: "subject centred" }, face(shotUrl(sighting), "Seen")),
      h("p", {}, "This erases the visit, its picture and any review of it. It can't be undone."),
    ],
    action: "Erase",
    danger: true,
    act: () => call("DELETE", `sightings/${sighting.id}`),
  });
}

async function choosePerson(sighting) {
  const people = await get("people");
  const search = h("input", { type: "search", maxlength: 200, autocomplete: "off", oninput: offer, onkeydown });
  const choices = h("div", { class: "choices" });
  const choice = (value, picture, text) => h("button", { class: "quiet", value }, face(picture), text);

  function offer() {
    const typed = search.value.trim();
    const found = matching(people, typed);
    const isNew = typed && sighting.has_picture && !found.some((person) => person.name === typed);
    choices.replaceChildren(
      ...found.slice(0, MOST_CHOICES).map(({ id, name }) => choice(id, photoUrl(id), name)),
      isNew ? choice("", shotUrl(sighting), `Enrol as a new person: ${typed}`) : "",
    );
  }

  // Enter would pick the first match unseen, and "Ann" matches "Joanna".
  function onkeydown(event) {
    if (event.key !== "Enter") return;
    event.preventDefault();
    choices.querySelector("button")?.focus();
  }

  offer();
  return ask({
    title: "Who is this?",
    content: [
      h("div", { class: "subject centred" }, face(shotUrl(sighting), "Seen")),
      h("label", {}, "Find a person, or type a new name", search),
      choices,
    ],
    act: ({ value }) => (value ? review(sighting, Number(value)) : enrol(sighting, search.value)),
  });
}

async function enrol(sighting, name) {
  const enrolled = await call("POST", `sightings/${sighting.id}/enrolment`, { body: { name } });
  const steps = followUps({ id: enrolled.person_id, name: enrolled.person }, enrolled);
  if (steps.length) ask({ title: `Enrolled ${enrolled.person}`, content: steps });
  return enrolled;
}
