// Searching the stored sightings for the face in a photo.
import { call, formOf } from "../api.js";
import { ask } from "../dialogs.js";
import { button, count, field, h, icon, muted } from "../dom.js";
import { follow } from "../state.js";
import { sightingGrid } from "./review.js";

const MOST_SHOWN = 60;

export const searchByPhoto = () => button([icon("upload"), "Search by photo"], askForPhoto);

async function askForPhoto() {
  const photo = h("input", { type: "file", required: true, accept: "image/*,.heic,.heif" });
  const result = await ask({
    title: "Search by photo",
    content: [field("A photo of one person", photo), muted("The photo is not kept. History records the search.")],
    action: "Search",
    act: () => call("POST", "search", { body: formOf({ photo: photo.files[0] }) }),
  });
  if (result) await showFound(`${count(result.items.length, "sighting")} of ${result.person ?? "this face"}`, result.items);
}

export async function showFound(title, items, more = {}) {
  const [grid, open] = [sightingGrid(items.slice(-MOST_SHOWN).reverse()), new AbortController()];
  const note = items.length > MOST_SHOWN ? `The latest ${MOST_SHOWN} are shown.` : items.length && "They may include look-alikes.";
  follow(open.signal, grid.reload);
  const result = await ask({ title, wide: true, content: [muted(note || "No stored sighting matches."), grid.element], ...more });
  open.abort();
  return result;
}
