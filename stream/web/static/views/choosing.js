// Choosing an enrolled person, or naming a new one.
import { get } from "../api.js";
import { ask } from "../dialogs.js";
import { face, field, h, latestOnly, muted } from "../dom.js";
import { photoUrl } from "../state.js";

const MOST_CHOICES = 30;

/** Ask, and resolve to what `pick(id)` gives or, for a new name, `enrol(name)`. */
export async function choosePerson({ title, picture, note, except, pick, enrol }) {
  const search = h("input", { type: "search", maxlength: 200, autocomplete: "off", oninput: () => (offered = offer()), onkeydown });
  const choices = h("div", { class: "choices" });
  const choice = (value, src, text) => h("button", { class: "quiet", value }, face(src), text);
  const find = latestOnly((typed) => get("people", { search: typed, limit: MOST_CHOICES }));

  async function offer() {
    const typed = search.value.trim();
    const found = (await find(typed))?.filter(({ id }) => id !== except);
    if (!found) return;
    const isNew = typed && enrol && !found.some(({ name }) => name.toLowerCase() === typed.toLowerCase());
    choices.replaceChildren(
      ...found.map(({ id, name }) => choice(id, photoUrl(id), name)),
      isNew ? choice("", picture, `Enrol as a new person: ${typed}`) : found.length ? "" : muted("Nobody matches."),
    );
  }

  // Enter would pick the first match unseen, and "Ann" matches "Joanna".
  async function onkeydown(event) {
    if (event.key !== "Enter") return;
    event.preventDefault();
    await offered;
    choices.querySelector("button")?.focus();
  }

  let offered = offer();
  await offered;
  return ask({
    title,
    content: [
      picture && h("div", { class: "subject centred" }, face(picture, "Seen")),
      note && h("p", {}, note),
      field(enrol ? "Find a person, or type a new name" : "Find a person", search),
      choices,
    ],
    act: ({ value }) => (value ? pick(Number(value)) : enrol(search.value)),
  });
}
