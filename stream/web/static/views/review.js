// One sighting's card, and the ways to say who it really was.
import { call, get, shotUrl, url } from "../api.js";
import { ask, confirmErasing } from "../dialogs.js";
import { badge, button, clock, face, h, icon, moment, muted, redraw } from "../dom.js";
import { canChange, photoUrl } from "../state.js";
import { choosePerson } from "./choosing.js";
import { followUps } from "./enrolment.js";

export class SightingCard {
  element = h("article", { class: "card sighting" });
  #shown;

  constructor(sighting) {
    this.show(sighting);
  }

  show(sighting) {
    this.sighting = sighting;
    const state = JSON.stringify([sighting, sighting.person_id && photoUrl(sighting.person_id)]);
    if (state === this.#shown) return;
    this.#shown = state;
    redraw(this.element, pictures(sighting), facts(sighting), canChange() && this.#actions(sighting));
  }

  /** Take its state from the server again. Return whether it is still there. */
  async reload() {
    try {
      this.show(await get(`sightings/${this.sighting.id}`));
    } catch (error) {
      if (error.status === 404) return false;
      throw error;
    }
    return true;
  }

  async #change(request) {
    const changed = await request.catch(async (error) => {
      if (error.status === 409) await this.reload();
      throw error;
    });
    if (!changed) return;
    this.show(changed);
    this.element.querySelector(".row button").focus({ preventScroll: true });
  }

  #actions(sighting) {
    const [path, query] = [`sightings/${sighting.id}`, { version: sighting.version }];
    const action = (label, request) => button(label, () => this.#change(request()));
    const review = (personId) => call("PUT", `${path}/review`, { query, body: { person_id: personId } });
    const enrol = sighting.has_picture && ((name) => enrolFrom(path, query, name));
    const choose = () => choosePerson({ title: "Who is this?", picture: shotUrl(sighting), pick: review, enrol });
    const row = (...buttons) => h("div", { class: "row" }, buttons);
    const undo = sighting.review && action("Undo", () => call("DELETE", `${path}/review`, { query }));
    if (!sighting.person) return row(undo, action("Who is this?", choose), button("Erase…", () => erase(sighting)));
    if (undo) return row(undo);
    return row(
      action([icon("yes"), "Confirm"], () => review(sighting.person_id)),
      action("Change…", choose),
      action([icon("no"), "Not this person"], () => review(null)),
    );
  }
}

/** A fixed list of sightings, as a search gives it. */
export function sightingGrid(sightings) {
  const cards = sightings.map((sighting) => new SightingCard(sighting));
  const element = h("div", { class: "grid sightings" }, cards.map((card) => card.element));
  const reload = () => Promise.all(cards.map(async (card) => (await card.reload()) || card.element.remove()));
  return { element, reload };
}

function pictures(sighting) {
  const figure = (src, caption, absent) =>
    h("figure", {}, face(src, caption), (src || absent) && h("figcaption", {}, src ? caption : absent));
  const seen = button(figure(shotUrl(sighting), "Seen", "Expired"), () => open(sighting), { class: "opener", title: "Open" });
  return h("div", { class: "pair" }, seen, figure(sighting.person_id && photoUrl(sighting.person_id), "Enrolled"));
}

const titleOf = ({ person, named, reason }) =>
  person ?? (named ? `Not ${named}` : reason === "stranger" ? "Stranger" : "Not named");

function placeOf({ file, offset }) {
  const second = Math.floor(offset);
  return file && `${file} at ${Math.floor(second / 60)}:${String(second % 60).padStart(2, "0")}`;
}

function facts(sighting) {
  const { person, person_id: id, named, review, reason, score, camera, start, box } = sighting;
  const sureness = person ? `${Math.floor(100 * score)}%` : reason !== "stranger" && reason;
  const title = person ? h("a", { href: `#person?id=${id}` }, person) : titleOf(sighting);
  return h(
    "div",
    {},
    h("div", { class: "spread" }, h("h3", { class: !person && "unnamed" }, title), review ? badge(review) : sureness && badge(sureness, "")),
    muted(camera),
    muted(clock(start), ` · ${box[2]}\u00a0px`),
    sighting.file && muted(placeOf(sighting)),
    review === "corrected" && named && muted(`Was named ${named}`),
  );
}

function open(sighting) {
  const frame = sighting.has_frame && h("img", { class: "frame", src: url(`sightings/${sighting.id}/frame`), alt: "The whole picture" });
  return ask({
    title: titleOf(sighting),
    wide: sighting.has_frame,
    content: [
      frame || h("div", { class: "subject centred" }, face(shotUrl(sighting), "Seen")),
      h("p", {}, `${sighting.camera}, `, moment(sighting.start), " to ", clock(sighting.end)),
      sighting.file && h("p", {}, `In ${placeOf(sighting)}, frame ${sighting.frame}`),
      sighting.visitor && h("a", { href: `#sightings?visitor=${sighting.visitor}` }, "All visits of this face"),
      !frame && muted("No whole picture was kept. The setting keep_frames turns that on."),
    ],
  });
}

function erase(sighting) {
  const content = [
    h("div", { class: "subject centred" }, face(shotUrl(sighting), "Seen")),
    h("p", {}, "This erases the visit, its picture and any review of it. It can't be undone."),
  ];
  return confirmErasing("Erase this sighting?", "Erase", content, () => call("DELETE", `sightings/${sighting.id}`));
}

async function enrolFrom(path, query, name) {
  const { lookalikes, earlier, ...sighting } = await call("POST", `${path}/enrolment`, { query, body: { name, new: true } });
  const steps = followUps({ id: sighting.person_id, name: sighting.person }, { lookalikes, earlier });
  if (steps.length) ask({ title: `Enrolled ${sighting.person}`, content: steps });
  return sighting;
}
