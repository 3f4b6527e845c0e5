// The timeline: filtered, paged, and kept up to date.
import { get, url } from "../api.js";
import { button, empty, h, heading, icon, latestOnly, muted, redraw } from "../dom.js";
import { canChange, follow, session } from "../state.js";
import { Filters } from "./filters.js";
import { SightingCard } from "./review.js";
import { searchByPhoto } from "./search.js";

const PAGE = 48;

export default async function show(root, signal, chosen) {
  const filters = new Filters(chosen, apply);
  const exporter = h("a", { class: "button", download: true }, icon("download"), "Export CSV");
  const timeline = new Timeline(signal);
  const tools = canChange() && h("div", { class: "row" }, searchByPhoto(), exporter);
  const visitor = chosen.get("visitor") && muted("The visits of one unnamed face. ", h("a", { href: "#sightings" }, "Show all"));
  root.append(heading("Sightings", "One for each visit. Your reviews teach the camera.", tools), filters.element, visitor || "", timeline.element);

  function apply() {
    exporter.href = url("sightings.csv", filters.query);
    if (visitor && !filters.query.visitor) visitor.remove();
    return timeline.filter(filters.query, filters.isNarrowed);
  }

  const load = () => Promise.all([filters.load(signal), exporter.href ? timeline.update() : apply()]);
  await follow(signal, load, { sightings: true });
}

export class Timeline {
  #fetch;
  #query = {};
  #isNarrowed = false;
  #next = null;
  #changes = session.changes;
  #cards = new Map();
  #list = h("div", { class: "grid sightings" });
  #notice = h("div");
  #older = button("Show older", () => this.#loadOlder(), { class: "centred", hidden: true });
  #news = button("Show new sightings", () => this.filter(this.#query, this.#isNarrowed).then(() => scrollTo(0, 0)), {
    class: "primary news",
    hidden: true,
  });
  element = h("div", { class: "stack" }, this.#news, this.#list, this.#notice, this.#older);

  constructor(signal) {
    this.#fetch = latestOnly((query, cursor) => get("sightings", { ...query, limit: PAGE, cursor }, signal));
  }

  /** The old rows go at once, so that they never stand under another filter. */
  async filter(query, isNarrowed) {
    [this.#query, this.#isNarrowed] = [query, isNarrowed];
    this.#show([], null, muted("Loading…"));
    try {
      const page = await this.#fetch(query);
      if (page) this.#show(page.items, page.next);
    } catch (error) {
      const again = button("Try again", () => this.filter(query, isNarrowed));
      this.#show([], null, empty("no", "The sightings could not be loaded", error.message, " ", again));
    }
  }

  async update() {
    const [query, wasChanged] = [this.#query, this.#changes !== session.changes];
    const changes = session.changes;
    const page = await get("sightings", { ...query, limit: PAGE });
    const fresh = new Map(page.items.map((item) => [item.id, item]));
    const cards = [...this.#cards.values()];
    const areThere = await Promise.all(cards.map((card) => fresh.has(card.sighting.id) || !wasChanged || card.reload()));
    if (query !== this.#query || cards.length !== this.#cards.size) return;
    this.#changes = changes;
    const kept = cards.filter((_, index) => areThere[index]).map(({ sighting }) => fresh.get(sighting.id) ?? sighting);
    const hasNews = page.items.some(({ id }) => !this.#cards.has(id));
    // Cards must not move under someone's hand, or a review could land on the wrong face.
    const isInUse = scrollY > 0 || this.#list.matches(":hover, :focus-within") || document.querySelector("dialog");
    if (hasNews && !(isInUse && kept.length)) return this.#show(page.items, page.next);
    this.#show(kept, this.#next);
    this.#news.hidden = !page.items.some(({ id, start }) => !this.#cards.has(id) && (!this.#next || start >= kept.at(-1).start));
  }

  async #loadOlder() {
    const page = await this.#fetch(this.#query, this.#next);
    if (!page) return;
    const wasHidden = this.#news.hidden;
    this.#show([...[...this.#cards.values()].map((card) => card.sighting), ...page.items], page.next);
    this.#news.hidden = wasHidden;
    this.#cards.get(page.items[0]?.id)?.element.querySelector("button").focus();
  }

  #show(items, next, notice) {
    const cards = new Map(items.map((item) => [item.id, this.#cards.get(item.id) ?? new SightingCard(item)]));
    for (const item of items) cards.get(item.id).show(item);
    const isSame = [...cards.keys()].join() === [...this.#cards.keys()].join();
    [this.#cards, this.#next] = [cards, next];
    const days = Map.groupBy(cards.values(), (card) => new Date(card.sighting.start).toLocaleDateString([], { dateStyle: "full" }));
    if (!isSame) redraw(this.#list, [...days].flatMap(([day, some]) => [h("h2", { class: "day" }, day), ...some.map((card) => card.element)]));
    this.#notice.replaceChildren(notice ?? (cards.size ? "" : this.#advice()));
    this.#list.hidden = !cards.size;
    this.#older.hidden = !next;
    this.#news.hidden = true;
  }

  #advice() {
    if (this.#isNarrowed) return empty("eye", "No sighting matches", "Try wider filters.");
    const run = ["Start ", h("code", {}, "farface run"), " on a camera or a video. Each visit appears here when it ends."];
    return empty("eye", "Nobody has been seen yet", ...run);
  }
}
