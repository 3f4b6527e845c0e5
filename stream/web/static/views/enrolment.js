// Enrolling by dropping or choosing photos, with the outcome for each.
import { call, formOf, get } from "../api.js";
import { toast } from "../dialogs.js";
import { button, count, field, h, icon } from "../dom.js";
import { refresh } from "../state.js";

const INVITATION = "Drop photos here, or choose them";

export class EnrolmentForm {
  #photos = [];
  #nameOf;
  #name = h("input", { required: true, maxlength: 200, autocomplete: "off" });
  #files = h("input", { type: "file", multiple: true, accept: "image/*,.heic,.heif,.pgm", onchange: () => this.#add() });
  #chosen = h("strong", {}, INVITATION);
  #clear = button("Clear", () => this.#hold([]), { hidden: true });
  #submit = h("button", { class: "primary" });
  #results = h("ul", { class: "results", "aria-live": "polite" });

  /** With `nameOf`, it adds photos to that person. */
  constructor(nameOf) {
    this.#nameOf = nameOf;
    this.#submit.textContent = nameOf ? "Add photos" : "Enrol";
    const highlight = (isOver) => () => drop.classList.toggle("over", isOver);
    const drop = h(
      "label",
      { class: "drop", ondragenter: highlight(true), ondragleave: highlight(false), ondrop: highlight(false) },
      icon("upload"),
      this.#chosen,
      "One face in each, sharp and looking at the camera",
      this.#files,
    );
    const details = h("div", { class: "stack" }, !nameOf && field("Name", this.#name), this.#submit, this.#clear);
    const onsubmit = (event) => this.#enrol(event);
    this.element = h("form", { class: "card padded enrol", "aria-label": "Enrol a person", onsubmit }, drop, details, this.#results);
  }

  /** No line may keep the name of someone who has been forgotten or renamed. */
  async dropForgotten() {
    for (const [id, lines] of Map.groupBy(this.#results.querySelectorAll("[data-person]"), (line) => line.dataset.person)) {
      const person = await get(`people/${id}`).catch((error) => (error.status === 404 ? {} : Promise.reject(error)));
      if (person.name !== lines[0].dataset.name) return this.#results.replaceChildren();
    }
  }

  #add() {
    this.#hold([...this.#photos, ...this.#files.files]);
    this.#files.value = "";
  }

  #hold(photos) {
    this.#photos = photos;
    this.#chosen.textContent = photos.map((file) => file.name).join(", ") || INVITATION;
    this.#clear.hidden = !photos.length;
  }

  /** The form is emptied at once, so that the next person can be typed meanwhile. */
  async #enrol(event) {
    event.preventDefault();
    if (this.#submit.disabled) return;
    if (!this.#photos.length) return toast("Choose a photo first.");
    const [who, photos, label] = [this.#nameOf?.() ?? this.#name.value, this.#photos, this.#submit.textContent];
    [this.#submit.disabled, this.#submit.textContent, this.#name.value] = [true, "Enrolling…", ""];
    this.#hold([]);
    this.#results.replaceChildren();
    for (const photo of photos) this.#results.append(await enrol(who, photo));
    [this.#submit.disabled, this.#submit.textContent] = [false, label];
    if (!this.#results.querySelector("[data-person]") && !this.#photos.length) this.#name.value ||= who;
    await refresh();
  }
}

/** One photo a request, so that a batch never meets the size limit and each outcome shows as it comes. */
async function enrol(name, photo, insist = false) {
  const isReadable = await photo.slice(0, 1).arrayBuffer().then(() => photo.size > 0, () => false);
  if (!isReadable) return h("li", { class: "error" }, icon("no"), `${photo.name}: is a folder, or empty; choose the photos themselves`);
  const body = formOf({ name, photos: photo, insist });
  try {
    const { person, added, ...findings } = await call("POST", "people", { body });
    const outcome = `${photo.name}: ${added ? "enrolled" : "was already enrolled"} as ${person.name}`;
    return h("li", { "data-person": person.id, "data-name": person.name }, icon("yes"), outcome, followUps(person, findings));
  } catch ({ message }) {
    const reason = message.replace(/^nobody could be enrolled: /, "").replace(" (--insist)", "");
    const line = h("li", { class: "error" }, icon("no"), reason.startsWith(photo.name) ? reason : `${photo.name}: ${reason}`);
    if (message.includes("--insist")) line.append(button("Insist", async () => line.replaceWith(await enrol(name, photo, true))));
    return line;
  }
}

/** What an enrolment has brought to light, each with the step that deals with it. */
export function followUps({ id, name }, { lookalikes, earlier }) {
  const step = (text, label, act) => {
    const offer = h("span", { class: "row" }, text, button(label, () => act().then((done) => offer.replaceWith(done), ({ message }) => toast(message))));
    return offer;
  };
  const merge = (other) => call("POST", `people/${id}/merger`, { body: { into: other.id } }).then(() => ` Merged into ${other.name}.`);
  const nameEarlier = () => call("POST", `people/${id}/earlier`).then(({ sightings }) => ` Named ${count(sightings, "sighting")}.`);
  return [
    ...lookalikes.map((other) =>
      step(`${other.name} seems to have the same face, which may then get neither name.`, `Merge into ${other.name}`, () => merge(other)),
    ),
    ...(earlier.length ? [step(`${name} seems to be in ${count(earlier.length, "unnamed sighting")}.`, "Name them", nameEarlier)] : []),
  ];
}
