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
export const button = (label, onclick, properties) => h("button", { type: "button", onclick, ...properties }, label);
export const badge = (text, kind = text) => h("span", { class: `badge ${kind}` }, text);
export const muted = (...text) => h("p", { class: "muted" }, text);
export const count = (number, one, many = `${one}s`) => `${number.toLocaleString()} ${number === 1 ? one : many}`;

export const face = (src, alt = "") =>
  src ? h("img", { class: "face", src, alt, loading: "lazy" }) : h("div", { class: "face" }, icon("person"));

export const heading = (title, text, action) =>
  h("div", { class: "spread" }, h("div", {}, h("h1", {}, title), muted(text)), action);

export const empty = (picture, title, ...advice) =>
  h("div", { class: "card empty" }, icon(picture), h("h2", {}, title), h("p", {}, advice));

/** The people whose names hold what was typed, whatever its case and accents. */
export function matching(people, typed) {
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const wanted = plain(typed.trim());
  return people.filter((person) => plain(person.name).includes(wanted));
}
