// Shows the page that the address names, such as #sightings?camera=door.
import { call, get, pause } from "./api.js";
import { toast } from "./dialogs.js";
import { empty, h } from "./dom.js";
import { canChange, keepFresh, readSession } from "./state.js";
import access from "./views/access.js";
import adaptation from "./views/adaptation.js";
import cameras from "./views/cameras.js";
import changes from "./views/history.js";
import live from "./views/live.js";
import people from "./views/people.js";
import person from "./views/person.js";
import sightings from "./views/sightings.js";
import today from "./views/today.js";

const RETRY_MILLISECONDS = 2000;
const VIEWS = new Map(
  Object.entries({ today, live, sightings, people, person, cameras, adaptation, history: changes, access }),
);
const main = document.querySelector("main");
let leaving = new AbortController();
let shown = location.hash;

async function firstPage() {
  const [someone, known] = await Promise.all([get("people", { limit: 1 }), get("cameras")]);
  if (!someone.length) return "people";
  return known.some((camera) => camera.live) ? "live" : "sightings";
}

async function show(root, signal) {
  const [name, query] = location.hash.slice(1).split("?");
  await readSession();
  for (const link of document.querySelectorAll("nav a")) {
    link.hidden = link.classList.contains("admin") && !canChange();
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · farface`;
  }
  if (VIEWS.has(name)) return VIEWS.get(name)(root, signal, new URLSearchParams(query));
  const page = await firstPage();
  if (!signal.aborted) location.replace(`#${page}`);
}

const hasUnsaved = () => main.querySelector("[data-unsaved]");

async function route() {
  if (hasUnsaved()) {
    history.replaceState(null, "", shown);
    return toast("Save or cancel the shapes first.");
  }
  shown = location.hash;
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const root = h("div", { class: "stack" });
  main.replaceChildren(root);
  main.focus({ preventScroll: true });
  try {
    await show(root, signal);
  } catch (error) {
    const isFinal = error.status < 500;
    root.replaceChildren(empty("no", "This page could not be loaded", error.message, isFinal ? "" : " Trying again…"));
    await pause(RETRY_MILLISECONDS);
    if (!signal.aborted && !isFinal) route();
  }
}

// The second half of a double click would land on whatever the first has put under the pointer.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button, a, .areas")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
addEventListener("beforeunload", (event) => hasUnsaved() && event.preventDefault());
addEventListener("hashchange", route);
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (event.reason.name !== "AbortError") toast(event.reason.message);
});
// A photo dropped beside its target would otherwise replace the console.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.target.type === "file" || event.preventDefault());
}
document.querySelector("#sign-out").addEventListener("click", async () => {
  await call("DELETE", "session");
  location.replace("/signin");
});
route();
keepFresh();
