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
  row,
  stateOf,
  taskLink,
} from "../parts.js";
import { change, use } from "../store.js";
import { reviseButton } from "./revise.js";
import { hunks } from "./text.js";
import { undoButton } from "./undo.js";

/** @param {string} id */
export function taskPane(id) {
  /** @type {{ data?: TaskDetail | { parts: TaskState[] }, error?: string }} */
  const resource = use(`task?id=${encodeURIComponent(id)}`);
  const detail = resource.error ? undefined : resource.data;
  return h(
    "aside.panel.task",
    { "data-key": id, "aria-label": `Task ${id}` },
    h(
      "header",
      {},
      h("div.actions", {}, detail && badge("parts" in detail ? "split" : stateOf(detail.view)), h("span.id", {}, id)),
      h("a.button.plain", { href: "#/backlog", "aria-label": "Close" }, "×"),
    ),
    !detail ? h("div.body", {}, awaiting(resource)) : "parts" in detail ? parts(detail.parts) : contents(detail),
  );
}

/** @param {TaskState[]} tasks */
function parts(tasks) {
  const rows = tasks.map((task) =>
    row({ href: taskLink(task.id), state: badge(stateOf(task)), id: task.id, title: task.title }),
  );
  return h("div.body", {}, field("These tasks have taken its place", h("ul.rows", {}, rows)));
}

/** @param {TaskDetail} detail */
function contents(detail) {
  const { view, card, attempts, standing } = detail;
  const isBlocked = view.status === "blocked";
  return [
    h(
      "div.body",
      {},
      h("h2", {}, view.title),
      view.reason &&
        callout(
          isBlocked ? "bad" : "idle",
          !isBlocked ? "Latest attempt" : detail.has_failed ? "Rejected" : "Needs you",
          paragraph(view.reason),
        ),
      view.commit && field("Commit", h("code", {}, view.commit.slice(0, 10))),
      remarks("warn", "Concerns", view.concerns),
      card?.proposal && field("Proposed change to the backlog", hunks(card.proposal)),
      card && written(card, view),
      attempts.length > 0 && field("Attempts", h("ul.rows", {}, attempts.toReversed().map(attemptRow))),
    ),
    card && !view.step && view.status !== "done" && h("footer.actions", {}, decisions(card, detail)),
    view.status === "done" &&
      (card || standing !== null) &&
      h("footer.actions", {}, card && reviseButton(view.id), standing !== null && undoButton(view.id, standing)),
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
    task.revises && field("Revises", links([task.revises])),
    task.supersedes.length > 0 && field("May break", links(task.supersedes)),
    options.length > 0 && field("Options", h("p", {}, options.join(" · "))),
    task.notes && field("Notes", h("p.text", {}, task.notes)),
  ];
}

/** @param {TaskCard} card */
function effectOfEdit({ edit_reopens: reopens, proposal }) {
  const rest = "It is checked before it is saved. The file's comments are not shown here, and stay.";
  if (!reopens) return `It keeps its status. ${rest}`;
  return `Saving a change reopens the task${proposal ? " and drops its proposal" : ""}. ${rest}`;
}

/** @param {TaskCard} card @param {TaskDetail} detail */
function decisions(card, { view: { status, reason }, dependents, has_failed: hasFailed }) {
  const {
    task: { id },
    seen,
    yaml,
    errors,
    proposal,
  } = card;
  const decide = (/** @type {string} */ name, text = "") =>
    change("task", { action: name, id, seen, text }, (reply) => {
      if (name === "drop") location.hash = "#/backlog";
      else if (reply.id && reply.id !== id) location.replace(taskLink(reply.id));
    });
  const button = (/** @type {string} */ label, /** @type {() => void} */ onclick, style = "") =>
    h(`button${style}`, { onclick }, label);

  /** @param {string} title @param {import("../dom.js").Child} note @param {string} label @param {string} name */
  function write(title, note, label, name, text = "") {
    const isEdit = name === "edit";
    const area = /** @type {HTMLTextAreaElement} */ (
      h("textarea", { rows: isEdit ? 16 : 5, spellcheck: String(!isEdit), "aria-label": title }, text)
    );
    ask(
      title,
      h("div.stack", {}, note, area),
      [{ label, style: "primary", work: () => decide(name, area.value) }],
      isEdit,
    );
  }
  const asked = () => [
    reason && callout("idle", hasFailed ? "Why it was rejected" : "The question", paragraph(reason)),
    paragraph("What you write goes into the task's notes, which every agent reads."),
  ];
  const verb = hasFailed ? "Advise" : "Answer";
  const answer = () => write(`${verb} task ${id}`, asked(), `${verb} and retry`, "answer");
  const decline = () => write(`Decline the proposal of task ${id}`, asked(), "Decline and retry", "decline");
  const edit = () =>
    yaml === null
      ? ask(
          `Task ${id} cannot be edited here`,
          paragraph("It holds a secret or a control character, which this page masks. Edit the backlog file."),
          [],
        )
      : write(`Edit task ${id}`, paragraph(effectOfEdit(card)), "Save", "edit", yaml);
  const freed = () => dependents.map(([other, title]) => h("li.text", {}, h("span.id", {}, other), " ", title));
  const drop = () =>
    ask(
      `Drop task ${id}?`,
      [
        paragraph("It is removed from the backlog."),
        dependents.length > 0 && field("These depend on it, and will run without it", h("ul.bullets", {}, freed())),
      ],
      [{ label: "Drop", style: "danger", work: () => decide("drop") }],
    );

  return [
    status === "draft" && errors.length === 0 && action("button.primary", "Approve", () => decide("approve")),
    proposal && action("button.primary", "Accept", () => decide("accept")),
    status === "blocked" && (proposal ? button("Decline…", decline) : button(`${verb}…`, answer, ".primary")),
    (status === "blocked" || status === "skipped") && action("button", "Retry", () => decide("retry")),
    button("Edit…", edit),
    (status === "blocked" || status === "pending") && action("button", "Skip", () => decide("skip")),
    status === "draft" && button("Drop…", drop, ".danger"),
  ];
}
