// Keeping every page as fresh as the server, whoever makes a change and in whichever tab.
// It asks each second and holds no connection open, as a browser has only six for all its tabs.
import { get, poll, url } from "./api.js";

const POLL_MILLISECONDS = 1000;
const followers = new Set();
const banner = document.querySelector("#offline");

export const session = {};
export const canChange = () => session.role === "admin";
// An open page reuses the picture at an address, even an erased one, so each change gives photos new addresses.
export const photoUrl = (personId, number = 1) => url(`people/${personId}/photos/${number}`, { version: session.changes });

export async function readSession() {
  Object.assign(session, await get("session"));
  banner.hidden = true;
}

/** Call `load` now, and again after each change, or with `sightings` after each new one too. A failure is tried again. */
export async function follow(signal, load, { sightings = false } = {}) {
  const mark = () => `${session.changes} ${sightings && session.sightings}`;
  let loaded = mark();
  let turn = Promise.resolve();
  const step = async () => {
    const now = mark();
    if (now === loaded || signal.aborted) return;
    await load();
    loaded = now;
  };
  const follower = () => (turn = turn.then(step, step));
  await load();
  followers.add(follower);
  signal.addEventListener("abort", () => followers.delete(follower));
}

/** Bring the page up to date now, as after a change of our own. */
export async function refresh() {
  await readSession();
  await Promise.allSettled([...followers].map((follower) => follower()));
}

export const keepFresh = () => poll(new AbortController().signal, POLL_MILLISECONDS, refresh, () => (banner.hidden = false));
