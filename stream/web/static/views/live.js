// Each running camera's picture, with boxes, names, state and rate.
import { get, poll } from "../api.js";
import { badge, button, count, empty, h, heading, muted } from "../dom.js";
import { AreaEditor } from "./areas.js";

const PICTURE_MILLISECONDS = 100;
const STATE_MILLISECONDS = 1000;
const RATE_SAMPLES = 15; // counts arrive twice a second, so a shorter span would make the rate jump about
const NOTICES = { connecting: "Connecting…", offline: "Offline", finished: "The video has ended", failed: "Failed" };

export default async function show(root, signal) {
  root.append(heading("Live", "Pictures are made only while you watch."));
  const running = async () => (await get("cameras", {}, signal)).filter((camera) => camera.live);
  const tiles = new Map((await running()).map((camera) => [camera.name, new Tile(camera)]));
  if (!tiles.size) {
    const advice = ["For live views, start farface with ", h("code", {}, "farface run --console"), " and your cameras."];
    root.append(empty("camera", "No camera is running here", ...advice));
    return;
  }
  root.append(h("div", { class: "cameras" }, [...tiles.values()].map((tile) => tile.element)));
  const update = async () => (await running()).forEach((camera) => tiles.get(camera.name)?.update(camera.live));
  poll(signal, STATE_MILLISECONDS, update, (error) => tiles.forEach((tile) => tile.lose(error)));
  for (const tile of tiles.values()) {
    poll(signal, PICTURE_MILLISECONDS, () => tile.fetchPicture(signal), (error) => tile.lose(error));
  }
}

class Tile {
  #name;
  #seen;
  #isRunning = false;
  #samples = [];
  #image = h("img");
  #boxes = h("div");
  #notice = h("p", { class: "notice" }, NOTICES.connecting);
  #state = h("span");
  #figures = muted();

  constructor(camera) {
    this.#name = camera.name;
    this.#image.alt = `Live view of ${camera.name}`;
    const edit = button("Zones", () => editor.open());
    const editor = new AreaEditor(camera, edit);
    const title = h("div", {}, h("div", { class: "row" }, h("h2", {}, camera.name), this.#state), this.#figures);
    this.element = h(
      "article",
      { class: "card camera" },
      h("div", { class: "spread padded" }, title, edit),
      h("div", { class: "picture" }, this.#image, this.#boxes, this.#notice, editor.canvas),
      editor.tools,
    );
  }

  update(live) {
    this.#isRunning = live.state === "running";
    this.#state.replaceChildren(badge(live.state));
    this.#figures.textContent = [
      this.#isRunning && this.#rate(live.frames),
      live.width && `${live.width}×${live.height}`,
      live.shed && `${count(live.shed, "frame")} shed`,
      live.reconnects && count(live.reconnects, "reconnection"),
    ].filter(Boolean).join(" · ");
    if (!this.#isRunning) this.#say([NOTICES[live.state], live.problem].filter(Boolean).join(": "));
  }

  lose(error) {
    this.#isRunning = false;
    this.#state.replaceChildren();
    this.#figures.textContent = "";
    this.#say(error.message);
  }

  async fetchPicture(signal) {
    const { top, bottom } = this.element.getBoundingClientRect();
    if (!this.#isRunning || bottom < 0 || top > innerHeight) return;
    const view = await get("cameras/view", { camera: this.#name, seen: this.#seen }, signal);
    if (!view) return;
    this.#seen = view.time;
    this.#image.src = `data:image/jpeg;base64,${view.jpeg}`;
    await this.#image.decode();
    this.#boxes.replaceChildren(...view.faces.map((face) => this.#box(face)));
    this.#notice.hidden = this.#isRunning;
  }

  #box({ person, box: [x, y, width, height] }) {
    const across = (pixels) => `${(100 * pixels) / this.#image.naturalWidth}%`;
    const down = (pixels) => `${(100 * pixels) / this.#image.naturalHeight}%`;
    const box = h("div", { class: "box" }, person && h("span", {}, person));
    Object.assign(box.style, { left: across(x), top: down(y), width: across(width), height: down(height) });
    return box;
  }

  #rate(frames) {
    const now = performance.now();
    this.#samples = [...this.#samples, { frames, now }].slice(-RATE_SAMPLES);
    const [first] = this.#samples;
    return first.now < now && `${Math.max(Math.round((1000 * (frames - first.frames)) / (now - first.now)), 0)} fps`;
  }

  #say(text) {
    this.#notice.textContent = text;
    this.#notice.hidden = false;
  }
}
