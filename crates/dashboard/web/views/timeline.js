// A run along the clock: a lane for each job, a bar for each attempt, a colour for each phase.

import { h } from "../dom.js";
import { attemptLink, outcomeOf, toneOf } from "../parts.js";
import { clock, duration } from "../words.js";

export const PHASES = ["prepare", "plan", "implement", "verify", "critic", "land"];

/** @type {Record<string, string>} */
const PHASE_OF = {
  snapshot: "prepare",
  setup: "prepare",
  baseline: "prepare",
  planner: "plan",
  "plan-critic": "plan",
  "test-author": "implement",
  implementer: "implement",
  critic: "critic",
  land: "land",
};

/** Too thin to see, as a share of the run. */
const SLIVER = 0.0003;
const TICKS = 4;

/** @param {string} step */
export const phaseOfStep = (step) => PHASE_OF[step] ?? "verify";

/** Each step with its start and end. @param {AttemptSummary} attempt @param {number} end */
export function spans({ steps }, end) {
  return steps.map(([step, time], index) => {
    const next = steps[index + 1];
    return { step, from: Date.parse(time), to: next ? Date.parse(next[1]) : end };
  });
}

/** @param {number} part @param {number} whole */
const percent = (part, whole) => `${((100 * part) / Math.max(whole, 1)).toFixed(3)}%`;

/** @param {AttemptSummary[]} attempts @param {number} start @param {number} end */
export function timeline(attempts, start, end) {
  const length = end - start;
  /** @param {AttemptSummary} attempt */
  function bar(attempt) {
    const outcome = outcomeOf(attempt);
    const [from, to] = [Date.parse(attempt.started), outcome === "running" ? end : Date.parse(attempt.last_seen)];
    const label = `${attempt.task} ${attempt.title}: ${outcome}`;
    const visible = spans(attempt, to).filter((span) => span.to - span.from > SLIVER * length);
    // The list under the timeline has the same links, in a better order for the keyboard.
    return h(
      `a.bar.${toneOf(outcome)}`,
      {
        href: attemptLink(attempt.number),
        tabindex: -1,
        title: label,
        "aria-label": label,
        style: `left:${percent(from - start, length)};width:${percent(to - from, length)}`,
      },
      h("span.name", {}, h("span.id", {}, attempt.task), attempt.title),
      h(
        "span.steps",
        {},
        visible.map((span) =>
          h(`span.${phaseOfStep(span.step)}`, {
            title: `${attempt.task}: ${span.step}, ${duration(span.to - span.from)}`,
            style: `left:${percent(span.from - from, to - from)};width:${percent(span.to - span.from, to - from)}`,
          }),
        ),
      ),
    );
  }
  const slots = [...new Set(attempts.map(({ slot }) => slot))].sort((a, b) => a - b);
  const tick = (/** @type {unknown} */ _, /** @type {number} */ index) =>
    h("span", {}, clock(start + (length * index) / TICKS, length < 600_000));
  return h(
    "div.lanes",
    {},
    slots.map((slot) => [
      h("span.label", {}, `Job ${slot + 1}`),
      h("div.lane", {}, attempts.filter((attempt) => attempt.slot === slot).map(bar)),
    ]),
    h("div.axis", {}, Array.from({ length: TICKS + 1 }, tick)),
  );
}

export const legend = () =>
  h(
    "ul.legend",
    {},
    PHASES.map((phase) => h("li", {}, h(`span.swatch.${phase}`), phase)),
  );
