// The record of who was enrolled, corrected or erased, and when.
import { get } from "../api.js";
import { badge, button, count, empty, h, heading } from "../dom.js";

const SENTENCES = {
  enrolled: (who) => `A photo of ${who}`,
  "photo erased": (who) => `A photo of ${who}`,
  "sighting erased": () => "One sighting, with its picture",
  "face erased": (_, number) => `${count(Number(number), "sighting")} of one face`,
  searched: (who, number) => `${who ?? "A face in a photo"}: ${count(Number(number), "sighting")}`,
  exported: (who, number) => `${who ?? "A face in a photo"}: ${count(Number(number), "sighting")}`,
  "earlier sightings named": (who, number) => `${count(Number(number), "sighting")} of ${who}`,
  merged: (who, number) => `Person ${number} into ${who}`,
  confirmed: (who) => `A sighting was ${who}`,
  corrected: (who) => `A sighting was really ${who}`,
  rejected: (who) => `A sighting was not ${who}`,
  "review undone": (who) => `A sighting is ${who ?? "unnamed"} again`,
};

export default async function show(root, signal) {
  let cursor;
  const list = h("ul", { class: "card changes", hidden: true });
  const older = button("Show older", load, { class: "centred", hidden: true });
  root.append(heading("History", "Every search, and every change to people, names and cameras."), list, older);

  async function load() {
    older.hidden = true;
    const page = await get("audit", { cursor }, signal);
    cursor = page.next;
    list.append(...page.items.map(row));
    list.hidden = !list.children.length;
    older.hidden = !cursor;
  }

  await load();
  if (list.hidden) root.append(empty("clock", "Nothing has changed yet", "Enrolments, reviews and erasures are listed here."));
}

function row({ time, action, person, person_id: number, subject }) {
  const who = person ?? (number && `person ${number}, now erased`);
  return h(
    "li",
    {},
    badge(action),
    h("p", {}, action === "erased" ? `Person ${number}` : (SENTENCES[action]?.(who, subject) ?? who ?? subject)),
    h("time", { class: "muted", datetime: time }, new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" })),
  );
}
