// Whether each camera has got better, and resetting one.
import { call, get } from "../api.js";
import { ask, toast } from "../dialogs.js";
import { button, count, empty, h, heading, muted, redraw } from "../dom.js";
import { canChange, follow, session } from "../state.js";

const MOST_NAMES = 12;

export default async function show(root, signal) {
  const list = h("div");
  const isOff = !session.adapt && h("p", { class: "card padded" }, "Learning is off, so cameras neither learn nor use what they have learnt.");
  root.append(heading("Adaptation", "Each camera learns how faces look to it. Enrolled photos never change."), isOff || "", list);

  async function load() {
    const cameras = await get("cameras", {}, signal);
    const none = empty("chart", "There is no camera yet", "Cameras learn by themselves as people pass.");
    redraw(list, cameras.length ? h("div", { class: "grid lessons" }, cameras.map(card)) : none);
  }

  await follow(signal, load, { sightings: true });
}

function card({ name, learnt }) {
  const resetter = learnt && canChange() && button("Reset", () => reset(name), { "aria-label": `Reset ${name}` });
  const head = h("div", { class: "spread" }, h("h2", {}, name), resetter);
  return h("article", { class: "card padded stack" }, head, learnt ? story(learnt) : h("p", {}, "It has learnt nothing yet."));
}

function story({ seen, named, named_by_learning: gained, known_from_afar: known, visits, faces, drifts }) {
  const verdict = gained
    ? `It has got better. Of the ${count(named, "visit")} that it named, ${gained} would have had no name without learning.`
    : `It is no better yet. It named ${named} of ${count(seen, "visit")}, and the enrolled photos alone would have done that.`;
  const others = known.length > MOST_NAMES ? ` and ${known.length - MOST_NAMES} more` : "";
  const afar = known.length
    ? `It knows from afar: ${known.slice(0, MOST_NAMES).join(", ")}${others}.`
    : "It knows nobody from afar yet. It helps if people walk up to it once, or if you confirm their sightings.";
  const memory = `It remembers ${count(visits, "visit")} by about ${count(faces, "person", "people")}.`;
  return [h("p", {}, verdict), h("p", {}, afar), muted(memory, drifts ? ` Its scene has changed ${count(drifts, "time")}.` : "")];
}

function reset(camera) {
  return ask({
    title: `Reset ${camera}?`,
    content: h("p", {}, "The camera drops what it learnt on its own and starts again. Sightings and your reviews stay."),
    action: "Reset",
    danger: true,
    act: () => call("DELETE", "cameras/learnt", { query: { camera } }).then(() => toast(`Reset ${camera}.`)),
  });
}
