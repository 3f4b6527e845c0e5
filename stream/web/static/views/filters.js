// The form that narrows the timeline. Its state is in the address.
import { get } from "../api.js";
import { field, h } from "../dom.js";
import { choosePerson } from "./choosing.js";

const MOST_LISTED = 200;
const [UNNAMED, SEARCH] = ["unnamed", "search"];
const TIMEZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export class Filters {
  #person = h("select", { name: "person" });
  #camera = h("select", { name: "camera" });
  #chosen;
  #offered;

  constructor(chosen, onChange) {
    this.#chosen = chosen;
    const input = (name, type, value) => h("input", { name, type, value, max: type === "date" && "9999-01-01" });
    const time = (label, name) => {
      const [day, hour] = (chosen.get(name) ?? "").split("T");
      return [field(label, input(name, "date", day)), field(name === "since" ? "Earliest time" : "Latest time", input(`${name}-time`, "time", hour))];
    };
    const onchange = async () => {
      await this.#read();
      onChange();
    };
    const controls = [field("Person", this.#person), field("Camera", this.#camera), ...time("From", "since"), ...time("Until", "until")];
    this.element = h("form", { class: "filters", onchange }, controls);
  }

  get query() {
    const { person, camera, visitor, since, until } = Object.fromEntries(this.#chosen);
    const moment = (typed) => (typed?.includes("T") ? new Date(typed).toISOString() : typed);
    const who = person === UNNAMED ? { unnamed: true } : { person_id: person };
    return { ...who, camera, visitor, since: moment(since), until: moment(until), timezone: TIMEZONE };
  }

  get isNarrowed() {
    return this.#chosen.size > 0;
  }

  /** Offer the people and cameras that there are now. The chosen ones stay, even if they are gone. */
  async load(signal) {
    const [person, camera] = [this.#chosen.get("person") ?? "", this.#chosen.get("camera") ?? ""];
    const [people, cameras] = await Promise.all([get("people", { limit: MOST_LISTED }, signal), get("cameras", {}, signal)]);
    const whom = new Map([["", "Everyone"], [UNNAMED, "Not named"], ...people.map(({ id, name }) => [String(id), name])]);
    if (!whom.has(person)) whom.set(person, (await get(`people/${Number(person)}`).catch(() => ({}))).name ?? "Someone who was forgotten");
    if (people.length === MOST_LISTED) whom.set(SEARCH, "Someone else…");
    const where = new Map([["", "All cameras"], ...[...cameras.map(({ name }) => name), camera].filter(Boolean).map((name) => [name, name])]);
    const offered = JSON.stringify([[...whom], [...where], person]);
    if (offered === this.#offered) return;
    this.#offered = offered;
    for (const [select, options, chosen] of [[this.#person, whom, person], [this.#camera, where, camera]]) {
      select.replaceChildren(...[...options].map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
    }
  }

  async #read() {
    const typed = Object.fromEntries(new FormData(this.element));
    const isSearch = typed.person === SEARCH;
    if (isSearch) typed.person = await choosePerson({ title: "Whose sightings?", pick: String });
    for (const name of ["since", "until"]) {
      if (typed[`${name}-time`] && !typed[name]) typed[name] = this.element.elements[name].value = new Date().toLocaleDateString("sv");
      if (typed[`${name}-time`]) typed[name] += `T${typed[`${name}-time`]}`;
    }
    this.#chosen = new URLSearchParams(["person", "camera", "since", "until"].filter((name) => typed[name]).map((name) => [name, typed[name]]));
    history.replaceState(null, "", `#sightings${this.#chosen.size ? `?${this.#chosen}` : ""}`);
    this.#offered = null;
    if (isSearch) await this.load();
  }
}
