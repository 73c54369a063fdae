// How the branch stands against the spec.

import { h, prose } from "../dom.js";
import { badge, panel, paragraph, row, taskLink } from "../parts.js";

/** @type {Record<string, import("../parts.js").Tone>} */
const TONES = {
  accepted: "good",
  met: "good",
  rejected: "bad",
  unmet: "bad",
  pending: "idle",
  remark: "warn",
  unconfirmed: "warn",
};
const PENDING = "This code has not been checked against the spec. `loopdex acceptance` does so now.";

/** @param {Acceptance} acceptance */
export function acceptancePanel({ state, requirements = [] }) {
  const rows = requirements.map(({ text, standing, command, detail, task }) =>
    row(
      {
        href: task && taskLink(task),
        state: badge(standing, TONES[standing]),
        id: task,
        title: prose(text),
        whole: true,
      },
      command && h("span.sub.command", {}, command),
      detail && h("span.sub", {}, detail),
    ),
  );
  return panel(
    "Acceptance",
    badge(state, TONES[state]),
    state === "pending" ? h("div.body", {}, paragraph(PENDING)) : h("ul.rows", {}, rows),
  );
}
