// Shows the page that the address names, such as #sightings?camera=door.
import { call, get } from "./api.js";
import { toast } from "./dialogs.js";
import { empty, h } from "./dom.js";
import adaptation from "./views/adaptation.js";
import changes from "./views/history.js";
import live from "./views/live.js";
import people from "./views/people.js";
import sightings from "./views/sightings.js";

const VIEWS = new Map(Object.entries({ live, sightings, people, adaptation, history: changes }));
const main = document.querySelector("main");
let leaving = new AbortController();

async function firstPage() {
  const [everyone, cameras] = await Promise.all([get("people"), get("cameras")]);
  if (!everyone.length) return "people";
  return cameras.some((camera) => camera.live) ? "live" : "sightings";
}

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [name, query] = location.hash.slice(1).split("?");
  if (!VIEWS.has(name)) {
    const page = await firstPage();
    if (!signal.aborted) location.replace(`#${page}`);
    return;
  }
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · farface`;
  }
  const root = h("div", { class: "stack" });
  main.replaceChildren(root);
  main.focus({ preventScroll: true });
  await VIEWS.get(name)(root, signal, new URLSearchParams(query)).catch((error) => {
    root.append(empty("no", "This page could not be loaded", error.message));
  });
}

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
