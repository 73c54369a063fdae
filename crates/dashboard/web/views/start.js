// Starting, pausing and stopping a run.

import { ask } from "../dialog.js";
import { h } from "../dom.js";
import { action, commands, field, paragraph, remarks } from "../parts.js";
import { change, post, toast } from "../store.js";
import { commandLine, count, sentence } from "../words.js";

const TASKS_SHOWN = 200;

/** @param {string} name */
const control = (name) => () => change("run", { action: name });

/** Whether it worked shows on the page, once the preflight is over. */
async function start() {
  /** @type {{ branch: string | null }} */
  const { branch } = await post("run", { action: "start" });
  if (branch) toast(`The run goes on with \`${branch}\`, and leaves your checkout alone.`);
}

/** @param {State} state @param {Run | null} live */
export function controls(state, live) {
  if (state.running) {
    return [
      live &&
        !["stopping", "rolling_back"].includes(state.phase) &&
        (["pausing", "paused"].includes(state.phase)
          ? action("button.primary", "Resume", control("resume"))
          : action("button", "Pause", control("pause"))),
      h("button.danger", { "data-key": "stop", onclick: askToStop }, "Stop…"),
    ];
  }
  if (state.launch?.phase === "starting") return null;
  return [action("button", "Dry run", dryRun), action("button.primary", "Start run", start)];
}

function askToStop() {
  ask(
    "Stop the run?",
    paragraph("Let the attempts under way finish, or roll them back at once. Landed work stays either way."),
    [
      { label: "Stop now", style: "danger", work: control("stop_now") },
      { label: "Finish, then stop", style: "primary", work: control("stop") },
    ],
  );
}

/** @param {RunStart} start */
export function conditions({ agents, branch, sandbox, risk_mode: riskMode, jobs }) {
  const distinct = new Set(Object.values(agents));
  const cast = distinct.size === 1 ? [["agent", [...distinct].join()]] : Object.entries(agents);
  const facts = [
    ["branch", branch ?? "detached HEAD"],
    ...cast,
    ["sandbox", sandbox],
    ["risk mode", riskMode],
    ["jobs", String(jobs)],
  ];
  return h(
    "dl",
    {},
    facts.map(([name = "", value]) => [h("dt", {}, sentence(name.replace("-", " "))), h("dd", {}, value)]),
  );
}

/** @template T @param {T[]} items @param {(item: T) => HTMLElement} row */
function some(items, row) {
  const left = items.length - TASKS_SHOWN;
  return [h("ol.order", {}, items.slice(0, TASKS_SHOWN).map(row)), left > 0 && h("p.dim", {}, `and ${left} more`)];
}

async function dryRun() {
  /** @type {DryRun} */
  const plan = await post("dry-run", {});
  const task = (/** @type {Task} */ { id, title, verify }) =>
    h("li", {}, h("span.id", {}, id), title, commands(verify));
  const lines = new Set(plan.agents.map(([, words]) => commandLine(words)));
  const roles = (/** @type {string} */ line) =>
    plan.agents.filter(([, words]) => commandLine(words) === line).map(([role]) => role);
  ask(
    `Dry run: ${count(plan.tasks.length, "task")} would run`,
    [
      conditions(plan.start),
      remarks("warn", "Warnings", plan.start.warnings),
      plan.tasks.length > 0 && field("In this order", some(plan.tasks, task)),
      plan.left_out.length > 0 &&
        field(
          "Left out",
          some(plan.left_out, ([id, why]) => h("li", {}, h("span.id", {}, id), why)),
        ),
      plan.setup.length > 0 && field("Set-up", commands(plan.setup)),
      plan.checks.length > 0 && field("Checks", commands(plan.checks)),
      [...lines].map((line) => field(roles(line).join(", "), commands([line]))),
    ],
    [{ label: "Start run", style: "primary", work: start }],
    true,
  );
}
