// The record of who was enrolled, corrected or erased, and when.
import { get } from "../api.js";
import { badge, button, count, empty, h, heading, moment, muted } from "../dom.js";
import { follow } from "../state.js";

const SENTENCES = {
  enrolled: (who) => `A photo of ${who}`,
  "photo erased": (who) => `A photo of ${who}`,
  "sighting erased": () => "One sighting, with its picture",
  "face erased": (_, number) => `${count(Number(number), "sighting")} of one face`,
  searched: (who, number) => `${who ?? "A face in a photo"}: ${count(Number(number), "sighting")}`,
  exported: (who, number) => `${who ?? "A face in a photo"}: ${count(Number(number), "sighting")}`,
  "earlier sightings named": (who, number) => `${count(Number(number), "sighting")} of ${who}`,
  merged: (who, number) => `Person ${number} into ${who}`,
  renamed: (who, change) => change ?? who,
  confirmed: (who) => `A sighting was ${who}`,
  corrected: (who) => `A sighting was really ${who}`,
  rejected: (who) => `A sighting was not ${who}`,
  "review undone": (who) => `A sighting is ${who ?? "unnamed"} again`,
};

export default async function show(root, signal) {
  let [cursor, entries] = [null, []];
  const list = h("ul", { class: "card changes", hidden: true });
  const nothing = empty("clock", "Nothing has changed yet", "Enrolments, reviews and erasures are listed here.");
  const older = button("Show older", loadOlder, { class: "centred", hidden: true });
  root.append(heading("History", "Every search, and every change to people, names and cameras."), list, older);

  function draw(page, before = []) {
    [cursor, entries] = [page.next, [...before, ...page.items]];
    list.replaceChildren(...entries.map(row));
    [list.hidden, older.hidden] = [!entries.length, !cursor];
    if (list.hidden) root.append(nothing);
    else nothing.remove();
  }

  async function loadOlder() {
    const shown = entries.length;
    draw(await get("audit", { cursor }, signal), entries);
    list.children[shown]?.focus();
  }

  // From the start again, since older lines may name someone who has just been forgotten.
  await follow(signal, async () => draw(await get("audit", {}, signal)));
}

function row({ time, action, person, person_id: number, subject, actor }) {
  const who = person ?? (number && `person ${number}, now erased`);
  return h(
    "li",
    { tabindex: -1 },
    badge(action),
    h("p", {}, action === "erased" ? `Person ${number}` : (SENTENCES[action]?.(who, subject) ?? who ?? subject)),
    muted(actor ?? "command line", " · ", moment(time)),
  );
}
