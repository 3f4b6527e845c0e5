// Enrolling by dropping or choosing photos, with the outcome for each.
import { call } from "../api.js";
import { toast } from "../dialogs.js";
import { button, count, h, icon } from "../dom.js";

const INVITATION = "Drop photos here, or choose them";

export function enrolmentForm(names, onEnrolled) {
  const name = h("input", { required: true, maxlength: 200, autocomplete: "off", list: names.id });
  const files = h("input", { type: "file", required: true, multiple: true, accept: "image/*,.heic,.heif,.pgm", onchange: tell });
  const chosen = h("strong", {}, INVITATION);
  const highlight = (isOver) => () => drop.classList.toggle("over", isOver);
  const drop = h(
    "label",
    { class: "drop", ondragenter: highlight(true), ondragleave: highlight(false), ondrop: highlight(false) },
    icon("upload"),
    chosen,
    "One face in each, sharp and looking at the camera",
    files,
  );
  const submit = h("button", { class: "primary" }, "Enrol");
  const results = h("ul", { class: "results", "aria-live": "polite" });

  function tell() {
    chosen.textContent = [...files.files].map((file) => file.name).join(", ") || INVITATION;
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (submit.disabled) return;
    const [who, photos] = [name.value, [...files.files]];
    [submit.disabled, submit.textContent] = [true, "Enrolling…"];
    results.replaceChildren();
    for (const photo of photos) results.append(await enrol(who, photo));
    [submit.disabled, submit.textContent] = [false, "Enrol"];
    files.value = "";
    if (!results.querySelector(".error")) name.value = ""; // or the next person's photos could join this one's
    tell();
    await onEnrolled();
  }

  const details = h("div", { class: "stack" }, h("label", {}, "Name", name), names, submit);
  return h("form", { class: "card padded enrol", "aria-label": "Enrol a person", onsubmit }, drop, details, results);
}

/** One photo a request, so that a batch never meets the size limit and each outcome shows as it comes. */
async function enrol(name, photo, insist = false) {
  const body = new FormData();
  body.append("name", name);
  body.append("photos", photo);
  body.append("insist", insist);
  try {
    const { person, added, ...findings } = await call("POST", "people", { body });
    const outcome = `${photo.name}: ${added ? "enrolled" : "was already enrolled"} as ${person.name}`;
    return h("li", {}, icon("yes"), outcome, followUps(person, findings));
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
