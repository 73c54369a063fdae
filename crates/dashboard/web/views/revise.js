// Asking for a change to a done task, from its attempt or from its own pane.

import { ask } from "../dialog.js";
import { h } from "../dom.js";
import { paragraph } from "../parts.js";
import { change } from "../store.js";

/** @param {string} task */
export const reviseButton = (task) => h("button", { onclick: () => askToRevise(task) }, "Revise…");

/** @param {string} task */
function askToRevise(task) {
  const text = /** @type {HTMLTextAreaElement} */ (h("textarea", { rows: 4, "aria-label": "What should change?" }));
  const work = () => change("revise", { id: task, text: text.value });
  ask(
    `What should change in task ${task}?`,
    [
      paragraph("Its work stays. A follow-up with its scope and verify commands is added, approved, for the next run."),
      text,
    ],
    [{ label: "Add the follow-up", style: "primary", work }],
  );
}
