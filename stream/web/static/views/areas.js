// Drawing zones and masks over a camera's picture, with a pointer or the keyboard.
import { call, get } from "../api.js";
import { toast } from "../dialogs.js";
import { button, count, h, icon, muted, svg } from "../dom.js";

const KINDS = { zones: "zone", masks: "mask" };
const STEP = 0.02; // of the picture, for one press of an arrow key
const MOST_CORNERS = 100;
const LEAST_AREA = 1e-5;
const ARROWS = { ArrowLeft: [-STEP, 0], ArrowRight: [STEP, 0], ArrowUp: [0, -STEP], ArrowDown: [0, STEP] };
const HELP =
  "Click the corners of a shape, or use the arrow keys and Space. Faces count only inside zones, if there are any, " +
  "and never inside masks.";

const fraction = (value) => Math.round(Math.min(Math.max(value, 0), 1) * 1000) / 1000;
const fingerprint = JSON.stringify;

/** Whether some three corners make a triangle. */
const hasArea = ([[x, y] = [], ...others]) =>
  others.some((a) => others.some((b) => Math.abs((a[0] - x) * (b[1] - y) - (a[1] - y) * (b[0] - x)) / 2 >= LEAST_AREA));

export class AreaEditor {
  canvas = svg("svg", {
    class: "areas",
    viewBox: "0 0 1 1",
    preserveAspectRatio: "none",
    role: "application",
    "aria-label": "Zones and masks",
    onclick: (event) => this.#click(event),
    onkeydown: (event) => this.#press(event),
  });
  #camera;
  #opener;
  #saved;
  #edited = null;
  #version; // of the areas that are being edited
  #corners = [];
  #cursor = [0.5, 0.5];
  #shapes = h("div", { class: "row" });
  #finishers = Object.keys(KINDS).map((kind) => button(`Make it a ${KINDS[kind]}`, () => this.#finish(kind)));
  #undo = button("Undo corner", () => this.#dropCorner());
  #restore = button("Use the config's", () => this.#write("DELETE"));
  tools = h(
    "div",
    { class: "stack padded tools", hidden: true, onkeydown: (event) => event.key === "Escape" && this.#close() },
    muted(HELP),
    h("div", { class: "row" }, this.#finishers, this.#undo),
    this.#shapes,
    h("div", { class: "row" }, button("Save", () => this.#save(), { class: "primary" }), button("Cancel", () => this.#close()), this.#restore),
  );

  constructor(camera, opener) {
    [this.#camera, this.#opener] = [camera.name, opener];
    this.update(camera);
  }

  update({ zones, masks, fixed_masks: fixed, version, is_drawn: isDrawn }) {
    const own = masks.filter((mask) => !fixed.map((each) => fingerprint(each)).includes(fingerprint(mask)));
    this.#saved = { areas: { zones, masks: own }, fixed, version, isDrawn };
    if (!this.#edited) this.#draw();
  }

  open() {
    [this.#edited, this.#version] = [structuredClone(this.#saved.areas), this.#saved.version];
    this.canvas.setAttribute("tabindex", 0);
    this.#draw();
    this.canvas.focus();
  }

  #close() {
    [this.#edited, this.#corners] = [null, []];
    this.canvas.removeAttribute("tabindex");
    this.#draw();
    this.#opener.focus();
  }

  #save() {
    if (this.#corners.length) throw new Error("Make the shape a zone or a mask first, or undo its corners.");
    return this.#write("PUT", this.#edited);
  }

  async #write(method, body) {
    const reread = async () => this.update((await get("cameras")).find(({ name }) => name === this.#camera));
    try {
      await call(method, "cameras/areas", { query: { camera: this.#camera, version: this.#version }, body });
    } catch (error) {
      if (error.status !== 409) throw error;
      await reread();
      this.open();
      throw new Error("Someone changed these areas meanwhile. Theirs are shown now: draw yours again.");
    }
    await reread();
    this.#close();
    toast("Saved. The camera uses these areas now.");
  }

  #addCorner() {
    if (this.#corners.length === MOST_CORNERS) toast(`A shape can have at most ${MOST_CORNERS} corners.`);
    else if (fingerprint(this.#corners.at(-1)) !== fingerprint(this.#cursor)) this.#corners.push(this.#cursor);
  }

  #click(event) {
    if (!this.#edited) return;
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    this.#cursor = [(event.clientX - left) / width, (event.clientY - top) / height].map(fraction);
    this.#addCorner();
    this.#draw();
  }

  #press(event) {
    const step = ARROWS[event.key];
    if (step) this.#cursor = this.#cursor.map((value, axis) => fraction(value + step[axis]));
    else if (event.key === " " || event.key === "Enter") this.#addCorner();
    else if (event.key === "Escape") return this.#close();
    else if (event.key === "Backspace") this.#corners.pop();
    else return;
    event.preventDefault();
    this.#draw();
  }

  #dropCorner() {
    this.#corners.pop();
    this.#draw();
  }

  #finish(kind) {
    this.#edited[kind].push(this.#corners.splice(0));
    this.#draw();
    this.canvas.focus();
  }

  #remove(kind, index) {
    this.#edited[kind].splice(index, 1);
    this.#draw();
    this.canvas.focus();
  }

  #draw() {
    const areas = this.#edited ?? this.#saved.areas;
    const shapes = Object.keys(KINDS).flatMap((kind) => areas[kind].map((points, index) => ({ kind, points, index })));
    const [x, y] = this.#cursor;
    this.canvas.replaceChildren(
      ...shapes.map(({ kind, points }) => svg("polygon", { class: kind, points: points.join(" ") })),
      ...this.#saved.fixed.map((points) => svg("polygon", { class: "masks", points: points.join(" ") })),
      svg("polygon", { class: "draft", points: this.#corners.join(" ") }),
      svg("path", { class: "corners", d: this.#corners.map((corner) => `M${corner}h0`).join("") }),
      svg("path", { class: "cursor", d: `M${x - STEP},${y}h${2 * STEP}M${x},${y - STEP}v${2 * STEP}` }),
    );
    const fixed = this.#saved.fixed.length ? [muted(`${count(this.#saved.fixed.length, "mask")} in the config, which cannot be removed here.`)] : [];
    this.#shapes.replaceChildren(...shapes.map((shape) => this.#chip(shape)), ...fixed);
    this.#shapes.hidden = !this.#shapes.children.length;
    this.#restore.hidden = !this.#saved.isDrawn;
    this.tools.toggleAttribute("data-unsaved", this.#corners.length > 0 || fingerprint(areas) !== fingerprint(this.#saved.areas));
    for (const finisher of this.#finishers) finisher.disabled = !hasArea(this.#corners);
    this.#undo.disabled = !this.#corners.length;
    this.tools.hidden = !this.#edited;
    this.#opener.hidden = Boolean(this.#edited);
  }

  #chip({ kind, index }) {
    const name = `${KINDS[kind]} ${index + 1}`;
    return button([name, icon("no")], () => this.#remove(kind, index), { class: "chip", "aria-label": `Remove ${name}` });
  }
}
