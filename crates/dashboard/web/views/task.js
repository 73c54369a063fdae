// One task, with its commands in plain sight and what a person can decide about it.

import { ask } from "../dialog.js";
import { h } from "../dom.js";
import {
  action,
  attemptRow,
  awaiting,
  badge,
  callout,
  commands,
  field,
  paragraph,
  remarks,
  stateOf,
  taskLink,
} from "../parts.js";
import { change, use } from "../store.js";
import { hunks } from "./text.js";

/** @param {string} id */
export function taskPane(id) {
  /** @type {{ data?: TaskDetail, error?: string }} */
  const resource = use(`task?id=${encodeURIComponent(id)}`);
  const detail = resource.error ? undefined : resource.data;
  return h(
    "aside.panel.task",
    { "data-key": id, "aria-label": `Task ${id}` },
    h(
      "header",
      {},
      h("div.actions", {}, detail && badge(stateOf(detail.view)), h("span.id", {}, id)),
      h("a.button.plain", { href: "#/backlog", "aria-label": "Close" }, "×"),
    ),
    detail ? contents(detail) : h("div.body", {}, awaiting(resource)),
  );
}

/** @param {TaskDetail} detail */
function contents({ view, card, attempts }) {
  const isBlocked = view.status === "blocked";
  return [
    h(
      "div.body",
      {},
      h("h2", {}, view.title),
      view.reason &&
        callout(isBlocked ? "bad" : "idle", isBlocked ? "Needs you" : "Latest attempt", paragraph(view.reason)),
      card?.proposal && field("Proposed change to the backlog", hunks(card.proposal)),
      card && written(card, view),
      attempts.length > 0 && field("Attempts", h("ul.rows", {}, attempts.toReversed().map(attemptRow))),
    ),
    card && !view.step && view.status !== "done" && h("footer.actions", {}, decisions(card, view.status)),
  ];
}

/** @param {TaskCard} card @param {TaskState} view */
function written({ task, checks, errors, warnings }, view) {
  const paths = (/** @type {string[]} */ list) =>
    h(
      "div.tags",
      {},
      list.map((path) => h("code", {}, path)),
    );
  const links = (/** @type {string[]} */ ids) =>
    h(
      "div.tags",
      {},
      ids.map((id) => h("a", { href: taskLink(id) }, h("code", {}, id))),
    );
  const options = [
    task.agent && `agent ${task.agent}`,
    task.model && `model ${task.model}`,
    !task.plan && "no planner",
    !task.checks && "skips the project's checks",
  ].filter(Boolean);
  return [
    remarks("bad", "Cannot be approved", errors),
    remarks("warn", "Look twice", warnings),
    field("Verify commands", task.verify.length > 0 ? commands(task.verify) : h("p.dim", {}, "None")),
    checks.length > 0 && field("Project checks", commands(checks)),
    field("May change", task.files.length > 0 ? paths(task.files) : h("p", {}, "The whole project")),
    task.protect.length > 0 && field("May not change", paths(task.protect)),
    task.description && field("Description", h("p.text", {}, task.description)),
    task.criteria.length > 0 &&
      field(
        "Criteria",
        h(
          "ul.bullets",
          {},
          task.criteria.map((text) => h("li.text", {}, text)),
        ),
      ),
    view.depends.length > 0 && field("Depends on", links(view.depends)),
    task.supersedes.length > 0 && field("May break", links(task.supersedes)),
    options.length > 0 && field("Options", h("p", {}, options.join(" · "))),
    task.notes && field("Notes", h("p.text", {}, task.notes)),
  ];
}

/** @param {TaskCard} card @param {Status} status */
function decisions({ task: { id }, seen, yaml, errors, proposal }, status) {
  const decide = (/** @type {string} */ name, text = "") => change("task", { action: name, id, seen, text });
  const button = (/** @type {string} */ label, /** @type {() => void} */ onclick, style = "") =>
    h(`button${style}`, { onclick }, label);

  /** @param {string} title @param {string} note @param {string} text @param {string} name */
  function write(title, note, text, name) {
    const isEdit = name === "edit";
    const area = /** @type {HTMLTextAreaElement} */ (
      h("textarea", { rows: isEdit ? 16 : 5, spellcheck: String(!isEdit), "aria-label": title }, text)
    );
    ask(
      title,
      [paragraph(note), area],
      [{ label: isEdit ? "Save" : "Answer and retry", style: "primary", work: () => decide(name, area.value) }],
      isEdit,
    );
  }
  const answer = () =>
    write(`Answer task ${id}`, "The answer goes into the task's notes, which every agent reads.", "", "answer");
  const edit = () =>
    yaml === null
      ? ask(
          `Task ${id} cannot be edited here`,
          paragraph("It holds a secret or a control character, which this page masks. Edit the backlog file."),
          [],
        )
      : write(`Edit task ${id}`, "It is checked before it is saved, and keeps its status.", yaml, "edit");
  const drop = () =>
    ask(`Drop task ${id}?`, paragraph("It is removed from the backlog, and from what other tasks depend on."), [
      { label: "Drop", style: "danger", work: () => decide("drop").then(() => (location.hash = "#/backlog")) },
    ]);

  return [
    status === "draft" && errors.length === 0 && action("button.primary", "Approve", () => decide("approve")),
    proposal && action("button.primary", "Accept", () => decide("accept")),
    status === "blocked" && button("Answer…", answer, proposal ? "" : ".primary"),
    (status === "blocked" || status === "skipped") && action("button", "Retry", () => decide("retry")),
    button("Edit…", edit),
    (status === "blocked" || status === "pending") && action("button", "Skip", () => decide("skip")),
    status === "draft" && button("Drop…", drop, ".danger"),
  ];
}
