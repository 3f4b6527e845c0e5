// Questions and short notices.
import { button, h } from "./dom.js";
import { refresh } from "./state.js";

const TOAST_MILLISECONDS = 5000;

export function toast(text) {
  const notice = h("p", {}, text);
  document.querySelector("#toast").replaceChildren(notice);
  setTimeout(() => notice.remove(), TOAST_MILLISECONDS);
}

/**
 * Show a dialog, and resolve to what `act` returns, or to undefined if the user leaves it.
 * `act` gets the button that was pressed. While it works, the dialog cannot be left, as the server would go on anyway.
 * If it throws, the dialog stays open and shows why.
 */
export function ask({ title, content, action, danger, act, wide }) {
  let result;
  const problem = h("p", { class: "error", role: "alert" });
  const working = h("span", { class: "muted", hidden: true }, "Working…");
  const controls = h(
    "fieldset",
    { class: "stack" },
    h("h2", {}, title),
    content,
    problem,
    h(
      "footer",
      { class: "row" },
      working,
      button(act ? "Cancel" : "Close", () => dialog.close()),
      action && h("button", { class: danger ? "primary danger" : "primary" }, action),
    ),
  );
  const stay = (event) => controls.disabled && event.preventDefault();
  const properties = { class: wide ? "card wide" : "card", "aria-label": title, oncancel: stay };
  const dialog = h("dialog", properties, h("form", { onsubmit }, controls));

  async function onsubmit(event) {
    event.preventDefault();
    if (controls.disabled || !act) return;
    const focused = document.activeElement;
    [controls.disabled, working.hidden, problem.textContent] = [true, false, ""];
    addEventListener("keydown", stay);
    try {
      result = (await act(event.submitter)) ?? true;
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
    }
    removeEventListener("keydown", stay);
    [controls.disabled, working.hidden] = [false, true];
    if (dialog.open) focused.focus();
  }

  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", async () => {
      dialog.remove();
      resolve(result);
      await refresh().catch(() => {});
    });
  });
}

export const confirmErasing = (title, action, content, act) => ask({ title, content, action, act, danger: true });
