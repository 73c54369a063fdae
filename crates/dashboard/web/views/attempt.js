// One attempt: how it ended, its gates, its plan, its diff and its other evidence.

import { h } from "../dom.js";
import {
  awaiting,
  badge,
  beforeUse,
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
import { use } from "../store.js";
import { count, dayAndTime, sentence, stepName, took } from "../words.js";
import { gates, polishOf, rounds } from "./gates.js";
import { planPanel } from "./plan.js";
import { reviseButton } from "./revise.js";
import { DIFF, evidence } from "./text.js";
import { undoButton } from "./undo.js";

/** @param {State} _state @param {string} argument The N of `loop-N`. */
export function attemptView(_state, argument) {
  /** @type {{ data?: Attempt, error?: string }} */
  const resource = use(`attempts/${Number(argument) || 0}`);
  const attempt = resource.data;
  if (!attempt) return awaiting(resource);
  const { summary, files } = attempt;
  const { landed, number } = summary;
  const all = rounds(attempt);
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
        landed?.probes && h("span", {}, `${landed.probes.caught} of ${count(landed.probes.tried, "probe")} caught`),
        landed?.commit && h("code", {}, landed.commit.slice(0, 10)),
        h(
          "span",
          {},
          `loop-${number} · try ${summary.ordinal} · ${dayAndTime(summary.started)} · ${took(summary)} · ${summary.spend_text}`,
        ),
      ),
      h("a.button", { href: taskLink(summary.task) }, `Task ${summary.task}`),
      attempt.stands && reviseButton(summary.task),
      attempt.stands && undoButton(summary.task, number),
    ),
    verdict(attempt),
    summary.revert &&
      callout("idle", "Undone", paragraph(`Commit \`${summary.revert.slice(0, 10)}\` reverts this work.`)),
    remarks("warn", "Concerns", summary.concerns),
    !summary.revert && beforeUse(attempt.before_use),
    remarks("idle", "Notes", [landed?.elsewhere ?? [], attempt.notes].flat()),
    h(
      "div.split.attempt",
      {},
      h(
        "div.stack",
        {},
        all.map((round, index) =>
          panel(
            all.length > 1 ? `Round ${index + 1}` : "Gates",
            index < all.length - 1 && badge(polishOf(round) ? "passed" : "sent back"),
            gates(round),
          ),
        ),
      ),
      h(
        "div.stack",
        {},
        planPanel(attempt),
        all.slice(0, -1).map(earlierRound),
        panel(
          // A polish may have been dropped, and then the diff is an earlier round's.
          all.length > 1 && !all.some(polishOf) ? `Diff after round ${all.length}` : "Diff",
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

/** @param {Attempt} round @param {number} index @param {Attempt[]} earlier */
function earlierRound(round, index, earlier) {
  const { summary, failure, files } = round;
  const [polish, polishes] = [polishOf(round), earlier.slice(0, index + 1).filter(polishOf).length];
  const patch = polish ? `before-polish-${polishes}.patch` : `round-${index + 1 - polishes}.patch`;
  const reason = (polish ?? failure)?.reason;
  return panel(
    `Round ${index + 1} ${polish ? "passed, and went back for polish" : "was sent back"}`,
    failure && stepName(failure.step),
    reason && h("div.body", {}, paragraph(reason)),
    files.some(({ name }) => name === patch) &&
      fold(`${summary.number} ${patch}`, h("span.name", {}, "Its diff"), () => evidence(round, patch)),
  );
}
