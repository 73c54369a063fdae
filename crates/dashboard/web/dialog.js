// Modal dialogs. They live outside the redrawn page, so what they show holds still.

import { h, patch } from "./dom.js";
import { reasonOf } from "./store.js";

/** @typedef {{ label: string, style: string, work: () => Promise<unknown> }} Choice */

/**
 * A choice that fails leaves the dialog open with the reason, and with what was typed.
 * @param {string} title @param {import("./dom.js").Child} body @param {Choice[]} choices
 */
export function ask(title, body, choices, wide = false) {
  const problem = h("div", { role: "alert" });
  let busy = false;

  /** @param {Choice} choice */
  function button({ label, style, work }) {
    const onclick = async () => {
      if (busy) return;
      busy = true;
      element.setAttribute("aria-busy", "true");
      try {
        await work();
        dialog.close();
      } catch (error) {
        patch(problem, h("pre.callout.bad", {}, reasonOf(error)));
      }
      element.removeAttribute("aria-busy");
      busy = false;
    };
    const element = h(`button.${style}`, { onclick }, label);
    return element;
  }

  const cancel = h("button", { onclick: () => dialog.close() }, "Cancel");
  const dialog = /** @type {HTMLDialogElement} */ (
    h(
      wide ? "dialog.wide" : "dialog",
      { "aria-labelledby": "dialog-title" },
      h("h2", { id: "dialog-title" }, title),
      h("div.body", {}, body),
      problem,
      h("div.actions", {}, cancel, choices.map(button)),
    )
  );
  dialog.addEventListener("close", () => dialog.remove());
  const area = dialog.querySelector("textarea");
  // A stray Escape must not throw typed text away.
  dialog.addEventListener("cancel", (event) => area && area.value !== area.defaultValue && event.preventDefault());
  document.body.append(dialog);
  dialog.showModal();
  (area ?? cancel).focus();
}
