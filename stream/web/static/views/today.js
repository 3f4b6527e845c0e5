// Who has come today: enrolled people, first and last, and unknown visitors.
import { call, get, url } from "../api.js";
import { confirmErasing } from "../dialogs.js";
import { badge, button, clock, count, face, h, heading, muted, redraw } from "../dom.js";
import { canChange, follow, photoUrl, refresh } from "../state.js";
import { choosePerson } from "./choosing.js";

const MOST_SHOWN = 120;
const DAY_CHECK_MILLISECONDS = 60000;

export default async function show(root, signal) {
  const [known, unknown] = [h("div", { class: "stack" }), h("div", { class: "stack" })];
  let order = []; // cards keep their places, so that none moves under someone's hand
  root.append(heading("Today", "Who has come since midnight."), unknown, known); // a growing list of people above would push the buttons about

  async function load() {
    const since = new Date(new Date().setHours(0, 0, 0, 0)).toISOString();
    const [people, visitors] = await Promise.all([get("presence", { since }, signal), get("visitors", { since, limit: MOST_SHOWN }, signal)]);
    order = [...new Set([...order, ...visitors.map(({ id }) => id)])];
    visitors.sort((one, other) => order.indexOf(one.id) - order.indexOf(other.id));
    const grid = (cards, none) => (cards.length ? h("div", { class: "grid people" }, cards) : muted(none));
    const more = people.length > MOST_SHOWN && muted(`Showing ${MOST_SHOWN}. The command farface report lists everyone.`);
    redraw(unknown, h("h2", {}, count(visitors.length, "unknown visitor")), grid(visitors.map(visitorCard), "No stranger has come."));
    redraw(known, h("h2", {}, count(people.length, "enrolled person", "enrolled people")), grid(people.slice(0, MOST_SHOWN).map(personCard), "Nobody has been named yet."), more);
  }

  await follow(signal, load, { sightings: true });
  const timer = setInterval(() => load().catch(() => {}), DAY_CHECK_MILLISECONDS);
  signal.addEventListener("abort", () => clearInterval(timer));
}

function personCard({ person, person_id: id, first, last, visits }) {
  const facts = [h("h3", {}, h("a", { href: `#person?id=${id}` }, person)), muted("First ", clock(first)), muted("Last ", clock(last)), muted(count(visits, "visit"))];
  return h("article", { class: "card person" }, face(photoUrl(id)), h("div", {}, facts));
}

function visitorCard({ id, visits, last, muted: isMuted, latest_sighting: latest }) {
  const [path, picture] = [`visitors/${id}`, url(`sightings/${latest}/picture`)];
  const name = () =>
    choosePerson({
      title: "Who is this?",
      picture,
      pick: (personId) => call("PUT", `${path}/review`, { body: { person_id: personId } }),
      enrol: (typed) => call("POST", `${path}/enrolment`, { body: { name: typed, new: true } }),
    });
  const mute = () => call("PATCH", path, { body: { muted: !isMuted } }).then(refresh);
  const warning = [h("div", { class: "subject centred" }, face(picture, "Seen")), h("p", {}, `This erases ${count(visits, "visit")} with the pictures. It can't be undone.`)];
  const erase = () => confirmErasing("Erase this visitor?", "Erase", warning, () => call("DELETE", path));
  const title = "Send no alert for this face, and keep it as long as its sightings";
  return h(
    "article",
    { class: "card person" },
    face(picture, "An unknown visitor"),
    h("div", {}, h("h3", {}, h("a", { href: `#sightings?visitor=${id}` }, count(visits, "visit")), " ", isMuted && badge("muted")), muted("Last ", clock(last))),
    canChange() && h("div", { class: "row" }, button("Name…", name), button(isMuted ? "Unmute" : "Mute", mute, { title }), button("Erase…", erase)),
  );
}
