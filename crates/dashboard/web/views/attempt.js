// One attempt: how it ended, its gates, its plan, its diff and its other evidence.

import { ask } from "../dialog.js";
import { h } from "../dom.js";
import {
  awaiting,
  badge,
  callout,
  fold,
  heading,
  outcomeOf,
  panel,
  paragraph,
  remarks,
  sizeOf,
  taskLink,
} from "../parts.js";
import { change, use } from "../store.js";
import { count, dayAndTime, sentence, stepName, took } from "../words.js";
import { gates } from "./gates.js";
import { evidence } from "./text.js";

const DIFF = "diff.patch";

/** @param {State} state @param {string} argument The N of `loop-N`. */
export function attemptView(state, argument) {
  /** @type {{ data?: Attempt, error?: string }} */
  const resource = use(`attempts/${Number(argument) || 0}`);
  const attempt = resource.data;
  if (!attempt) return awaiting(resource);
  const { summary, files } = attempt;
  const { landed, number } = summary;
  const plan = attempt.calls.findLast((call) => call.role === "planner" && call.reply)?.reply;
  const hasDiff = files.some(({ name }) => name === DIFF);
  return [
    h("a.back", { href: `#/review/${attempt.run ?? ""}` }, `← Run ${attempt.run ?? ""}`),
    heading(
      summary.title,
      h(
        "span.byline",
        {},
        badge(outcomeOf(summary)),
        landed && badge(landed.proof),
        landed?.commit && h("code", {}, landed.commit.slice(0, 10)),
        h(
          "span",
          {},
          `loop-${number} · try ${summary.ordinal} · ${dayAndTime(summary.started)} · ${took(summary)} · ${summary.spend_text}`,
        ),
      ),
      h("a.button", { href: taskLink(summary.task) }, `Task ${summary.task}`),
      attempt.stands && h("button.danger", { onclick: () => askToUndo(summary, state.running) }, "Undo…"),
    ),
    verdict(attempt),
    landed &&
      remarks(
        "warn",
        "Look twice",
        [...landed.flags, landed.unproven_because && `unproven: ${landed.unproven_because}`, landed.elsewhere].flatMap(
          (it) => it || [],
        ),
      ),
    remarks("idle", "Notes", attempt.notes),
    h(
      "div.split.attempt",
      {},
      panel("Gates", null, gates(attempt)),
      h(
        "div.stack",
        {},
        plan && panel("Plan", null, h("div.plan-text", {}, evidence(attempt, plan))),
        panel(
          "Diff",
          landed && [count(landed.size.files, "file"), sizeOf(landed.size)],
          hasDiff ? evidence(attempt, DIFF) : h("p.loading", {}, "This attempt has left no diff."),
        ),
        files.length > 0 &&
          h(
            "section.panel",
            {},
            fold(
              `${number} files`,
              [h("span.name", {}, "All evidence"), h("span.dim", {}, count(files.length, "file"))],
              () =>
                h(
                  "div.files",
                  {},
                  files.map(({ name }) =>
                    fold(`${number} file ${name}`, h("code.name", {}, name), () => evidence(attempt, name)),
                  ),
                ),
            ),
          ),
      ),
    ),
  ];
}

/** @param {Attempt} attempt */
function verdict({ summary, failure, checkpoint }) {
  if (!summary.reason) return null;
  return callout(
    failure ? "bad" : "warn",
    failure ? `Failed at ${stepName(failure.step)}` : sentence(outcomeOf(summary)),
    paragraph(summary.reason),
    failure?.excerpt && h("pre", {}, failure.excerpt),
    failure?.hint && paragraph(failure.hint),
    checkpoint && paragraph(`Its files were saved: \`loopdex restore loop-${summary.number}\` brings them back.`),
  );
}

/** @param {AttemptSummary} attempt @param {boolean} running */
function askToUndo({ number, task }, running) {
  if (running)
    return ask("A run is at work", paragraph("A task can be undone only between runs. Stop the run first."), []);
  ask(
    `Undo task ${task}?`,
    paragraph("A new commit reverts this one, and the task is pending again. No history is rewritten."),
    [{ label: "Undo", style: "danger", work: () => change("undo", { attempt: number }) }],
  );
}
