// The timeline: filtered, paged, and kept up to date.
import { get, url } from "../api.js";
import { button, empty, h, heading, icon } from "../dom.js";
import { sightingCard } from "./review.js";

const PAGE = 48;
const SETTLE_MILLISECONDS = 250; // a burst of sightings causes one reload
const UNNAMED = "unnamed";

export default async function show(root, signal, chosen) {
  const [people, cameras] = await Promise.all([get("people", {}, signal), get("cameras", {}, signal)]);
  const form = filters(people, cameras, chosen);
  const exporter = h("a", { class: "button", download: true }, icon("download"), "Export CSV");
  const timeline = new Timeline(signal, people.length > 0);
  root.append(heading("Sightings", "One for each visit. Your reviews teach the camera.", exporter), form, timeline.element);

  function apply() {
    const typed = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, "", `#sightings${typed.size ? `?${typed}` : ""}`);
    exporter.href = url("sightings.csv", asQuery(typed));
    return timeline.filter(asQuery(typed));
  }

  form.addEventListener("change", apply);
  const events = new EventSource(url("events"));
  for (const type of ["open", "sighting"]) events.addEventListener(type, () => timeline.checkSoon());
  events.addEventListener("error", () => timeline.checkSoon());
  signal.addEventListener("abort", () => events.close());
  await apply();
}

function filters(people, cameras, chosen) {
  const option = (name) => ([value, text]) => h("option", { value, selected: chosen.get(name) === String(value) }, text);
  const select = (name, options) => h("select", { name }, options.map(option(name)));
  const time = (name) => h("input", { name, type: "datetime-local", max: "9999-01-01T00:00", value: chosen.get(name) });
  const whom = [["", "Everyone"], [UNNAMED, "Not named"], ...people.map(({ id, name }) => [id, name])];
  return h(
    "form",
    { class: "filters" },
    h("label", {}, "Person", select("person", whom)),
    h("label", {}, "Camera", select("camera", [["", "All cameras"], ...cameras.map(({ name }) => [name, name])])),
    h("label", {}, "From", time("since")),
    h("label", {}, "Until", time("until")),
  );
}

function asQuery(typed) {
  const { person, camera, since, until } = Object.fromEntries(typed);
  const utc = (local) => local && new Date(local).toISOString();
  return { ...(person === UNNAMED ? { unnamed: true } : { person_id: person }), camera, since: utc(since), until: utc(until) };
}

class Timeline {
  #signal;
  #anyoneEnrolled;
  #query = {};
  #next = null;
  #timer = null;
  #cards = new Map();
  #list = h("div", { class: "grid sightings" });
  #nothing = h("div");
  #older = button("Show older", () => this.#loadOlder(), { class: "centred", hidden: true });
  #news = button("Show new sightings", () => this.filter(this.#query).then(() => scrollTo(0, 0)), {
    class: "primary news",
    hidden: true,
  });
  element = h("div", { class: "stack" }, this.#news, this.#list, this.#nothing, this.#older);

  constructor(signal, anyoneEnrolled) {
    [this.#signal, this.#anyoneEnrolled] = [signal, anyoneEnrolled];
  }

  async filter(query) {
    this.#query = query;
    const page = await this.#fetch();
    if (page) this.#show(page, new Map());
  }

  checkSoon() {
    this.#timer ??= setTimeout(() => this.#check(), SETTLE_MILLISECONDS);
  }

  async #check() {
    this.#timer = null;
    const page = await this.#fetch();
    if (!page || page.items.every(({ id }) => this.#cards.has(id))) return;
    // Cards must not move under someone's hand, or a review could land on the wrong face.
    const isInUse = scrollY > 0 || this.#list.matches(":hover, :focus-within") || document.querySelector("dialog");
    if (isInUse && this.#cards.size) this.#news.hidden = false;
    else this.#show(page, new Map());
  }

  async #loadOlder() {
    const page = await this.#fetch(this.#next);
    if (page) this.#amend(page, page.items[0]?.id);
  }

  #drop(id) {
    const ids = [...this.#cards.keys()];
    this.#cards.delete(id);
    this.#amend({ items: [], next: this.#next }, ids[ids.indexOf(id) + 1] ?? ids.at(-2));
  }

  #amend(page, idToFocus) {
    const wasWaiting = !this.#news.hidden;
    this.#show(page, new Map(this.#cards));
    this.#news.hidden = !wasWaiting;
    this.#cards.get(idToFocus)?.element.querySelector("button").focus({ preventScroll: true });
  }

  /** A page, or null if the filter changed while it was on its way. */
  async #fetch(cursor) {
    const query = this.#query;
    const page = await get("sightings", { ...query, limit: PAGE, cursor }, this.#signal);
    return query === this.#query ? page : null;
  }

  #show({ items, next }, cards) {
    for (const item of items) {
      const card = () => ({ day: dayOf(item.start), element: sightingCard(item, () => this.#drop(item.id)) });
      cards.set(item.id, this.#cards.get(item.id) ?? card());
    }
    [this.#cards, this.#next] = [cards, next];
    const days = Map.groupBy(cards.values(), (card) => card.day);
    this.#list.replaceChildren(
      ...[...days].flatMap(([day, some]) => [h("h2", { class: "day" }, day), ...some.map((card) => card.element)]),
    );
    this.#nothing.replaceChildren(cards.size ? "" : this.#advice());
    this.#list.hidden = !cards.size;
    this.#older.hidden = !next;
    this.#news.hidden = true;
  }

  #advice() {
    if (Object.values(this.#query).some(Boolean)) return empty("eye", "No sighting matches", "Try wider filters.");
    const run = [h("code", {}, "farface run"), " on a camera or a video. Each visit appears here when it ends."];
    const first = this.#anyoneEnrolled ? ["Start "] : [h("a", { href: "#people" }, "Enrol someone"), ", then start "];
    return empty("eye", "Nobody has been seen yet", ...first, ...run);
  }
}

const dayOf = (time) => new Date(time).toLocaleDateString([], { dateStyle: "full" });
