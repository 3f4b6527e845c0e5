// Drawing zones and masks over a camera's picture, with a pointer or the keyboard.
import { call } from "../api.js";
import { toast } from "../dialogs.js";
import { button, h, icon, muted, svg } from "../dom.js";

const KINDS = { zones: "zone", masks: "mask" };
const STEP = 0.02; // of the picture, for one press of an arrow key
const ARROWS = { ArrowLeft: [-STEP, 0], ArrowRight: [STEP, 0], ArrowUp: [0, -STEP], ArrowDown: [0, STEP] };
const HELP =
  "Click the corners of a shape, or use the arrow keys and Space. Faces count only inside zones, if there are any, " +
  "and never inside masks.";

const fraction = (value) => Math.round(Math.min(Math.max(value, 0), 1) * 1000) / 1000;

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
  #corners = [];
  #cursor = [0.5, 0.5];
  #shapes = h("div", { class: "row" });
  #finishers = Object.keys(KINDS).map((kind) => button(`Make it a ${KINDS[kind]}`, () => this.#finish(kind)));
  #undo = button("Undo corner", () => this.#dropCorner());
  tools = h(
    "div",
    { class: "stack padded", hidden: true },
    muted(HELP),
    h("div", { class: "row" }, this.#finishers, this.#undo),
    this.#shapes,
    h("div", { class: "row" }, button("Save", () => this.#save(), { class: "primary" }), button("Cancel", () => this.#close())),
  );

  constructor({ name, zones, masks }, opener) {
    [this.#camera, this.#saved, this.#opener] = [name, { zones, masks }, opener];
    this.#draw();
  }

  open() {
    this.#edited = structuredClone(this.#saved);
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

  async #save() {
    if (this.#corners.length) throw new Error("Make the shape a zone or a mask first, or undo its corners.");
    this.#saved = await call("PUT", "cameras/areas", { query: { camera: this.#camera }, body: this.#edited });
    this.#close();
    toast("Saved. The camera uses these areas now.");
  }

  #click(event) {
    if (!this.#edited) return;
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    this.#cursor = [(event.clientX - left) / width, (event.clientY - top) / height].map(fraction);
    this.#corners.push(this.#cursor);
    this.#draw();
  }

  #press(event) {
    const step = ARROWS[event.key];
    if (step) this.#cursor = this.#cursor.map((value, axis) => fraction(value + step[axis]));
    else if (event.key === " " || event.key === "Enter") this.#corners.push(this.#cursor);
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
    const areas = this.#edited ?? this.#saved;
    const shapes = Object.keys(KINDS).flatMap((kind) => areas[kind].map((points, index) => ({ kind, points, index })));
    const [x, y] = this.#cursor;
    this.canvas.replaceChildren(
      ...shapes.map(({ kind, points }) => svg("polygon", { class: kind, points: points.join(" ") })),
      svg("polygon", { class: "draft", points: this.#corners.join(" ") }),
      svg("path", { class: "corners", d: this.#corners.map((corner) => `M${corner}h0`).join("") }),
      svg("path", { class: "cursor", d: `M${x - STEP},${y}h${2 * STEP}M${x},${y - STEP}v${2 * STEP}` }),
    );
    this.#shapes.replaceChildren(...shapes.map((shape) => this.#chip(shape)));
    this.#shapes.hidden = !shapes.length;
    for (const finisher of this.#finishers) finisher.disabled = this.#corners.length < 3;
    this.#undo.disabled = !this.#corners.length;
    this.tools.hidden = !this.#edited;
    this.#opener.hidden = Boolean(this.#edited);
  }

  #chip({ kind, index }) {
    const name = `${KINDS[kind]} ${index + 1}`;
    return button([name, icon("no")], () => this.#remove(kind, index), { class: "chip", "aria-label": `Remove ${name}` });
  }
}
