// Each running camera's picture, with boxes, names, state and rate.
import { get, poll, shotUrl } from "../api.js";
import { badge, button, clock, count, empty, face, h, heading, muted } from "../dom.js";
import { canChange, follow } from "../state.js";
import { AreaEditor } from "./areas.js";

const PICTURE_MILLISECONDS = 100;
const STATE_MILLISECONDS = 1000;
const FROZEN_MILLISECONDS = 6000;
const JUST_SEEN = 4;
const RATE_SAMPLES = 15; // counts arrive twice a second, so a shorter span would make the rate jump about
const NOTICES = { connecting: "Connecting…", offline: "Offline", finished: "The video has ended", failed: "Failed" };

export default async function show(root, signal) {
  const tiles = new Map();
  const grid = h("div", { class: "cameras" });
  const advice = ["For live views, start farface with ", h("code", {}, "farface run --console"), " and your cameras."];
  const none = empty("camera", "No camera is running here", ...advice);
  none.hidden = true;
  root.append(heading("Live", "Pictures are made only while you watch."), grid, none);

  async function update() {
    const running = (await get("cameras", {}, signal)).filter((camera) => camera.live);
    for (const [name, tile] of tiles) {
      if (!running.some((camera) => camera.name === name)) tiles.delete(name) && tile.close();
    }
    for (const camera of running) {
      if (!tiles.has(camera.name)) grid.append(tiles.set(camera.name, new Tile(camera, signal)).get(camera.name).element);
      tiles.get(camera.name).update(camera);
    }
    none.hidden = tiles.size > 0;
  }

  await update();
  poll(signal, STATE_MILLISECONDS, update, (error) => tiles.forEach((tile) => tile.lose(error)));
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
  #justSeen = h("ul", { class: "just-seen padded", "aria-label": "Just seen" });
  #editor;
  #open = new AbortController();

  constructor(camera, leaving) {
    this.#name = camera.name;
    this.#image.alt = `Live view of ${camera.name}`;
    const edit = button("Zones", () => this.#editor.open());
    const editor = (this.#editor = new AreaEditor(camera, edit));
    const title = h("div", {}, h("div", { class: "row" }, h("h2", {}, camera.name), this.#state), this.#figures);
    this.element = h(
      "article",
      { class: "card camera" },
      h("div", { class: "spread padded" }, title, canChange() && edit),
      h("div", { class: "picture" }, this.#image, this.#boxes, this.#notice, editor.canvas),
      editor.tools,
      this.#justSeen,
    );
    const signal = AbortSignal.any([leaving, this.#open.signal]);
    poll(signal, PICTURE_MILLISECONDS, () => this.#fetchPicture(signal), (error) => this.lose(error));
    follow(signal, () => this.#fetchJustSeen(signal).catch(() => {}), { sightings: true });
  }

  close() {
    this.#open.abort();
    this.element.remove();
  }

  update(camera) {
    const { live } = camera;
    this.#editor.update(camera);
    this.#samples = [...this.#samples, { frames: live.frames, now: performance.now() }].slice(-RATE_SAMPLES);
    const isFrozen = this.#samples.some(({ frames, now }) => frames === live.frames && performance.now() - now > FROZEN_MILLISECONDS);
    if (live.state === "running" && isFrozen) return this.lose(new Error("No new picture is coming."));
    this.#isRunning = live.state === "running";
    this.#state.replaceChildren(badge(live.state));
    this.#figures.textContent = [
      this.#isRunning && this.#rate(),
      live.width && `${live.width}×${live.height}`,
      live.shed && `${count(live.shed, "frame")} shed`,
      live.damaged && `${count(live.damaged, "frame")} damaged`,
      live.detail_problem && `no large stream (${live.detail_problem})`,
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

  async #fetchJustSeen(signal) {
    const { items } = await get("sightings", { camera: this.#name, limit: JUST_SEEN }, signal);
    const item = (each) => h("li", {}, face(shotUrl(each)), h("p", {}, each.person ?? "Not named"), h("span", { class: "muted" }, clock(each.end)));
    this.#justSeen.replaceChildren(...items.map(item));
  }

  async #fetchPicture(signal) {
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
    const { naturalWidth: right, naturalHeight: bottom } = this.#image;
    const edges = [x < 0.15 * right && "left", x + width > 0.85 * right && "right", y + height > 0.88 * bottom && "low"];
    const box = h("div", { class: ["box", ...edges].filter(Boolean).join(" ") }, person && h("span", {}, person));
    Object.assign(box.style, { left: across(x), top: down(y), width: across(width), height: down(height) });
    return box;
  }

  #rate() {
    const [first, { frames, now }] = [this.#samples[0], this.#samples.at(-1)];
    return first.now < now && `${Math.max(Math.round((1000 * (frames - first.frames)) / (now - first.now)), 0)} fps`;
  }

  #say(text) {
    this.#notice.textContent = text;
    this.#notice.hidden = false;
  }
}
