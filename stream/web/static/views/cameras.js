// Adding, testing, changing and removing cameras.
import { call, get, poll } from "../api.js";
import { ask, confirmErasing } from "../dialogs.js";
import { badge, button, empty, field, h, heading, muted, redraw } from "../dom.js";
import { session } from "../state.js";

const STATE_MILLISECONDS = 1000;

export default async function show(root, signal) {
  const list = h("div");
  const when = session.starts_cameras ? "A change takes effect within seconds." : "They start with the next farface run that names no source.";
  let shown;
  root.append(heading("Cameras", when, button("Add a camera", () => edit(), { class: "primary" })), list);

  async function load() {
    const [all, added] = await Promise.all([get("cameras", {}, signal), get("added-cameras", {}, signal)]);
    const rows = all.map(({ name, live }) => ({ name, state: live?.state, problem: live?.problem, added: added.find((each) => each.name === name) }));
    if (shown === (shown = JSON.stringify(rows))) return;
    redraw(list, rows.length ? h("ul", { class: "card rows" }, rows.map(row)) : empty("camera", "No camera yet", "Add one by its address."));
  }

  await load();
  poll(signal, STATE_MILLISECONDS, load, () => {});
}

function row({ name, state, problem, added }) {
  const action = (label, work) => button(label, work, { "aria-label": `${label} ${name}` });
  const remove = () =>
    confirmErasing(`Remove ${name}?`, "Remove", h("p", {}, "Its sightings stay."), () => call("DELETE", "added-cameras", { query: { camera: name } }));
  return h(
    "li",
    {},
    h("div", {}, h("h2", {}, name), muted(added?.source ?? "From the config, the command line or a recording"), problem && muted(problem)),
    state && badge(state),
    added && h("div", { class: "row" }, action("Edit", () => edit(added)), action("Remove", remove)),
  );
}

function edit(camera) {
  const input = (properties) => h("input", { autocomplete: "off", maxlength: 2000, ...properties });
  const select = (options, chosen) => h("select", {}, options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
  const unchanged = (host) => host && `${host}/… (unchanged)`;
  const name = input({ required: true, maxlength: 200, value: camera?.name, readonly: Boolean(camera) });
  const source = input({ required: !camera, placeholder: unchanged(camera?.source) ?? "rtsp://192.0.2.10/sub" });
  const detail = input({ placeholder: unchanged(camera?.detail) ?? "rtsp://192.0.2.10/main" });
  const username = input({ value: camera?.username });
  const password = input({ type: "password", autocomplete: "new-password", placeholder: camera?.has_password && "Unchanged" });
  const rotate = select([0, 90, 180, 270].map((degrees) => [degrees, `${degrees}°`]), camera?.rotate);
  const stretch = select([...new Set([1, 2, camera?.stretch ?? 1])].map((times) => [times, `${times}×`]), camera?.stretch);
  const findings = h("ul", { "aria-live": "polite" });
  let dropsDetail = false;
  const request = (more) => ({
    query: { camera: name.value, ...more },
    body: {
      source: source.value || null,
      detail: detail.value || (dropsDetail ? "" : null),
      username: username.value,
      password: password.value || null,
      rotate: Number(rotate.value),
      stretch: Number(stretch.value),
    },
  });

  async function test() {
    if (!name.form.reportValidity()) return;
    findings.replaceChildren(h("li", { class: "muted" }, "Connecting…"));
    const found = await call("POST", "added-cameras/test", request()).catch(({ message }) => [{ level: "FIX", text: message }]);
    findings.replaceChildren(...found.map(({ level, text }) => h("li", { class: level === "FIX" && "error" }, level === "ok" ? `It works: ${text}.` : text)));
  }

  const dropDetail = button("Drop the large stream", () => ([dropsDetail, detail.placeholder, dropDetail.hidden] = [true, "", true]));
  const pair = (...fields) => h("div", { class: "pairs" }, fields);
  return ask({
    title: camera ? `Edit ${camera.name}` : "Add a camera",
    content: [
      field("Name", name),
      field("Address", source),
      field("Large stream, if that one is small", detail),
      pair(field("User", username), field("Password", password)),
      pair(field("Rotate", rotate), field("Stretch", stretch)),
      h("div", { class: "row" }, button("Test", test), camera?.detail && dropDetail),
      findings,
    ],
    action: "Save",
    act: () => call("PUT", "added-cameras", request({ new: !camera })),
  });
}
