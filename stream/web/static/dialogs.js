// Questions and short notices.
import { button, h } from "./dom.js";

const TOAST_MILLISECONDS = 5000;

export function toast(text) {
  const notice = h("p", {}, text);
  document.querySelector("#toast").replaceChildren(notice);
  setTimeout(() => notice.remove(), TOAST_MILLISECONDS);
}

/**
 * Show a dialog, and resolve to what `act` returns, or to undefined if the user leaves it.
 * `act` gets the button that was pressed. If it throws, the dialog stays open and shows why.
 */
export function ask({ title, content, action, danger, act }) {
  let result;
  const problem = h("p", { class: "error", role: "alert" });
  const form = h(
    "form",
    { class: "stack", onsubmit },
    h("h2", {}, title),
    content,
    problem,
    h(
      "footer",
      { class: "row" },
      button(act ? "Cancel" : "Close", () => dialog.close()),
      action && h("button", { class: danger ? "primary danger" : "primary" }, action),
    ),
  );
  const dialog = h("dialog", { class: "card", "aria-label": title }, form);

  async function onsubmit(event) {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      result = (await act(event.submitter)) ?? true;
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
    }
    form.ariaBusy = null;
  }

  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(result);
    });
  });
}
