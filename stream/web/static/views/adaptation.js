// What each camera has learnt, and resetting it.
import { call, get } from "../api.js";
import { ask, toast } from "../dialogs.js";
import { button, empty, h, heading, muted, svg } from "../dom.js";

const FIGURES = {
  seen: "visits learnt from",
  named: "of them named",
  named_by_learning: "named only thanks to learning",
};

export default async function show(root, signal) {
  const list = h("div");
  root.append(heading("Adaptation", "Each camera learns how faces look to it. Enrolled photos never change."), list);

  async function reload() {
    const cameras = (await get("cameras", {}, signal)).filter((camera) => camera.learnt);
    const advice = ["Cameras learn by themselves as people pass, unless farface runs with ", h("code", {}, "--no-adapt"), "."];
    list.replaceChildren(
      cameras.length
        ? h("div", { class: "grid lessons" }, cameras.map((camera) => card(camera, reload)))
        : empty("chart", "No camera has learnt anything yet", ...advice),
    );
  }

  await reload();
}

function card({ name, learnt }, reload) {
  const figures = Object.entries(FIGURES).map(([key, label]) =>
    h("div", {}, h("dt", { class: "muted" }, label), h("dd", {}, learnt[key].toLocaleString())),
  );
  const resetter = button("Reset", async () => (await reset(name)) && reload(), { "aria-label": `Reset ${name}` });
  return h(
    "article",
    { class: "card padded stack" },
    h("div", { class: "spread" }, h("h2", {}, name), resetter),
    h("dl", { class: "figures" }, figures),
    h("p", {}, `Knows from afar: ${learnt.known_from_afar.join(", ") || "nobody yet"}.`),
    h("div", {}, h("h3", {}, "Ensemble weights"), muted("How much each view trusts what it learnt here.")),
    learnt.weights.length > 1 ? chart(learnt.weights) : muted("The chart appears after a few more visits."),
  );
}

function chart(weights) {
  const [first, last] = [weights[0], weights.at(-1)];
  const across = (visit) => (visit - first[0]) / (last[0] - first[0] || 1);
  const line = (view) =>
    svg("polyline", { class: `view-${view}`, points: weights.map((row) => [across(row[0]), 1 - row[view]]).join(" ") });
  const key = (view) => h("span", { class: `key view-${view}` }, `View ${view}: ${last[view].toFixed(2)}`);
  const labels = (kind, ...texts) => h("div", { class: `spread muted ${kind}` }, texts.map((text) => h("span", {}, text)));
  return h(
    "figure",
    { class: "chart" },
    labels("scale", "1", "0.5", "0"),
    svg(
      "svg",
      { viewBox: "0 0 1 1", preserveAspectRatio: "none", role: "img", "aria-label": "Each view's weight, by visit" },
      svg("path", { class: "rules", d: "M0,0h1M0,.5h1M0,1h1" }),
      [1, 2].map(line),
    ),
    labels("span", `visit ${first[0]}`, `visit ${last[0]}`),
    h("figcaption", { class: "row muted" }, [1, 2].map(key)),
  );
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
