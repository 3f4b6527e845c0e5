// Building elements. Strings become text nodes, never markup, and the page's policy forbids anything else.

function fill(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const h = (tag, properties = {}, ...children) => fill(document.createElement(tag), properties, children);
export const svg = (tag, properties = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

export const icon = (name) => svg("svg", { class: "icon", "aria-hidden": "true" }, svg("use", { href: `#i-${name}` }));
export const badge = (text, kind = text) => h("span", { class: `badge ${kind}` }, text);
export const muted = (...text) => h("p", { class: "muted" }, text);
export const count = (number, one, many = `${one}s`) => `${number.toLocaleString()} ${number === 1 ? one : many}`;

export const face = (src, alt = "") =>
  src ? h("img", { class: "face", src, alt, loading: "lazy" }) : h("div", { class: "face" }, icon("person"));

export const heading = (title, text, action) =>
  h("div", { class: "spread" }, h("div", {}, h("h1", {}, title), muted(text)), action);

export const empty = (picture, title, ...advice) =>
  h("div", { class: "card empty" }, icon(picture), h("h2", {}, title), h("p", {}, advice));

/** A button that shows that its work is under way, and takes no second press meanwhile. */
export function button(label, work, properties) {
  async function onclick(event) {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await work(event);
    } finally {
      element.ariaBusy = null;
    }
  }
  const element = h("button", { type: "button", onclick, ...properties }, label);
  return element;
}

export const field = (label, control) => h("label", {}, label, control);
export const clock = (time) => h("time", { datetime: time }, new Date(time).toLocaleTimeString());
export const moment = (time) =>
  h("time", { datetime: time }, new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" }));

const focusable = (root) => [...root.querySelectorAll("a[href], button")];
const nameOf = (element) => element.ariaLabel ?? element.textContent;

/** Replace what `root` holds. The focus goes to the control of the same name or, failing that, in the same place. */
export function redraw(root, ...children) {
  const [focused, before] = [document.activeElement, focusable(root)];
  root.replaceChildren(...children.flat().filter(Boolean));
  if (!before.includes(focused)) return;
  const [now, place] = [focusable(root), before.indexOf(focused)];
  const same = focused.isConnected ? focused : focused.ariaLabel && now.find((each) => nameOf(each) === nameOf(focused));
  (same || now[Math.min(place, now.length - 1)] || document.querySelector("main")).focus({ preventScroll: true });
}

/** Wrap a request so that only the latest call's answer counts: an earlier one gives undefined. */
export function latestOnly(request) {
  let latest;
  return async (...values) => {
    const mine = (latest = request(...values));
    const [outcome] = await Promise.allSettled([mine]);
    if (mine !== latest) return undefined;
    if (outcome.reason) throw outcome.reason;
    return outcome.value;
  };
}
