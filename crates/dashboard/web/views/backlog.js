// Backlog: the tasks as a list or as a graph, beside the one that is picked.

import { h, memo } from "../dom.js";
import {
  awaiting,
  badge,
  empty,
  heading,
  marks,
  pagedRows,
  row,
  rowNote,
  shown,
  stateOf,
  taskLink,
  toneOf,
} from "../parts.js";
import { redraw, use } from "../store.js";
import { count, sentence } from "../words.js";
import { graph } from "./graph.js";
import { noBacklog } from "./now.js";
import { taskPane } from "./task.js";

const PAGE = 200;
const STATUSES = /** @type {const} */ (["draft", "pending", "blocked", "done", "skipped"]);

const choice = { text: "", status: "all", shape: "list" };

/** @param {Partial<typeof choice>} update */
function choose(update) {
  Object.assign(choice, update);
  redraw();
}

/** @param {State} state @param {string} picked */
export function backlogView(state, picked) {
  /** @type {{ data?: TaskRow[], error?: string }} */
  const resource = use("tasks");
  const tasks = resource.data;
  if (!tasks) return awaiting(resource);
  if (tasks.length === 0) return [heading("Backlog", "No tasks."), state.problems.length === 0 && noBacklog()];
  const words = choice.text.toLowerCase().split(/\s+/);
  const matching = tasks.filter((task) => {
    const text = `${task.id} ${task.title}`.toLowerCase();
    return (choice.status === "all" || task.status === choice.status) && words.every((word) => text.includes(word));
  });
  const limit = shown("tasks", PAGE);
  const build = () => {
    if (matching.length === 0) return empty("No task matches", "Try other words, or another status.");
    if (choice.shape === "graph") return graph(tasks, matching, picked);
    return pagedRows("tasks", PAGE, matching, (task) => taskRow(task, picked));
  };
  return h(
    picked ? "div.stack.backlog.picked" : "div.stack.backlog",
    {},
    heading(
      "Backlog",
      matching.length === tasks.length
        ? count(tasks.length, "task")
        : `${matching.length} of ${count(tasks.length, "task")}`,
      h(
        "div.segments",
        { role: "group", "aria-label": "Show as" },
        ["list", "graph"].map((shape) =>
          h(
            "button",
            { "aria-pressed": String(shape === choice.shape), onclick: () => choose({ shape }) },
            sentence(shape),
          ),
        ),
      ),
    ),
    toolbar(state.counts),
    h(
      "div.panes",
      {},
      memo(
        h("section.panel.tasks", { "aria-label": "Tasks" }),
        [tasks, picked, limit, choice.text, choice.status, choice.shape],
        build,
      ),
      picked && taskPane(picked),
    ),
  );
}

/** @param {State["counts"]} counts */
function toolbar(counts) {
  const oninput = (/** @type {Event} */ { target }) =>
    target instanceof HTMLInputElement && choose({ text: target.value });
  const chip = (/** @type {string} */ status, /** @type {number | null} */ amount) =>
    h(
      "button.chip",
      { "aria-pressed": String(status === choice.status), onclick: () => choose({ status }) },
      amount !== null && h(`span.dot.${toneOf(status)}`),
      sentence(status),
      amount !== null && h("span.dim", {}, amount),
    );
  return h(
    "div.toolbar",
    {},
    h("input", {
      id: "filter",
      type: "search",
      value: choice.text,
      placeholder: "Filter by id or title  ( / )",
      "aria-label": "Filter tasks",
      oninput,
    }),
    h(
      "div.chips",
      { role: "group", "aria-label": "Status" },
      chip("all", null),
      STATUSES.map((status) => chip(status, counts[status])),
    ),
  );
}

/** @param {TaskRow} task @param {string} picked */
function taskRow(task, picked) {
  const waits = task.waiting_on.length > 0 && `Waits for ${task.waiting_on.join(", ")}`;
  const note = task.step ?? task.reason ?? waits;
  const { id, title } = task;
  const facts = [
    task.proposal && badge("proposal"),
    ...marks(task),
    task.proof && badge(task.proof),
    task.commit && h("code", {}, task.commit.slice(0, 7)),
  ];
  return row(
    { href: taskLink(id), state: badge(stateOf(task)), id, title, facts, current: id === picked },
    task.verify.map((command) => h("span.sub.command", {}, command)),
    note && rowNote(note),
  );
}
