// An attempt's steps, each with its result, its commands and its verdicts.

import { h, prose } from "../dom.js";
import { badge, fold, outcomeOf, paragraph, toneOf } from "../parts.js";
import { count, duration, sentence, stepName } from "../words.js";
import { evidence } from "./text.js";
import { phaseOfStep, spans } from "./timeline.js";

/** These give no verdict, or none that a command's result shows. */
const UNJUDGED = ["snapshot", "setup", "planner", "implementer", "baseline", "proof", "probes"];
const NEWS = { good: "good", bad: "bad", neutral: "idle" };

/** @param {string} name @returns {(record: { step: string }) => boolean} */
const isOf = (name) => (record) => stepName(record.step) === name;

/**
 * The attempt as it stood in each of its rounds: the first try, and each repair or polish.
 * @param {Attempt} attempt @returns {Attempt[]}
 */
export function rounds(attempt) {
  const { summary, repairs } = attempt;
  return [undefined, ...repairs].map((from, index) => {
    const to = repairs[index];
    const end = to && summary.steps[to.steps]?.[1];
    const judgements = attempt.judgements.slice(from?.judgements, to?.judgements);
    const steps = summary.steps.slice(from?.steps, to?.steps);
    const rejection = to && judgements.findLast(({ verdict }) => verdict === "fail");
    return {
      ...attempt,
      summary: { ...summary, steps, ...(end && { last_seen: end, landed: null, revert: null, outcome: "failed" }) },
      failure: to ? (rejection ? { ...rejection, hint: null, excerpt: null } : null) : attempt.failure,
      calls: attempt.calls.slice(from?.calls, to?.calls),
      commands: attempt.commands.slice(from?.commands, to?.commands),
      judgements,
      // The evidence has those of the last round that came to them.
      probes: summary.steps.slice(to?.steps ?? Infinity).some(([step]) => step === "probes") ? [] : attempt.probes,
    };
  });
}

/** The concerns with which a round that had passed went back to its author. @param {Attempt} round */
export function polishOf({ judgements }) {
  return judgements.find(({ verdict }) => verdict === "polish");
}

/** @param {Attempt} attempt */
export function gates(attempt) {
  const { summary, failure } = attempt;
  const all = spans(summary, Date.parse(summary.last_seen));
  const names = new Set([...all.map(({ step }) => step), ...(failure ? [stepName(failure.step)] : [])]);
  return h(
    "ol.gates",
    {},
    [...names].map((name) => {
      const turns = all.filter(({ step }) => step === name);
      const time = duration(turns.reduce((sum, { from, to }) => sum + to - from, 0));
      const probes = name === "probes" ? attempt.probes : [];
      const result = resultOf(attempt, name);
      return h(
        "li",
        {},
        h(
          "div.line",
          {},
          h(`span.swatch.${phaseOfStep(name)}`),
          h("span.name", {}, sentence(name.replace("-", " "))),
          h("span.dim", {}, turns.length > 1 ? `${count(turns.length, "time")} · ${time}` : time),
          probes.length > 0 ? tally(probes) : badge(result, result === "done" ? "idle" : toneOf(result)),
        ),
        attempt.calls
          .filter(({ role, failure: why }) => role === name && why)
          .map((call) => paragraph(`${call.agent}: ${call.failure}`)),
        probes.length > 0 ? probes.map(probe) : attempt.commands.filter(isOf(name)).map((run) => command(attempt, run)),
        attempt.judgements.filter(isOf(name)).map(judgement),
      );
    }),
  );
}

/** How the last round of a step ended. @param {Attempt} attempt @param {string} name */
function resultOf({ summary, failure, judgements, commands }, name) {
  if (failure && stepName(failure.step) === name) return "failed";
  const next = summary.steps[summary.steps.findLastIndex(([step]) => step === name) + 1]?.[0];
  if (!next && !summary.landed) return outcomeOf(summary);
  if (name === "proof" && summary.landed) return summary.landed.proof;
  if (UNJUDGED.includes(name)) return "done";
  if (name === "land") return summary.landed ? "landed" : "sent back";
  const isRefused = name.endsWith("critic")
    ? !["pass", "polish"].includes(judgements.findLast(isOf(name))?.verdict ?? "")
    : next === "implementer" || commands.findLast(isOf(name))?.news === "bad";
  return isRefused ? "sent back" : "passed";
}

/** @param {Probe[]} probes */
function tally(probes) {
  const amount = (/** @type {string} */ wanted) => probes.filter(({ fate }) => fate === wanted).length;
  const [caught, survived] = [amount("caught"), amount("survived")];
  return badge(`${caught} of ${caught + survived} caught`, survived > 0 ? "warn" : "good");
}

/** @param {Probe} probe */
function probe({ name, fate, why }) {
  return h(
    `div.fate.${toneOf(fate)}`,
    {},
    h("span.text", {}, prose(name), why && h("span.dim", {}, ` ${why}`)),
    fate === "survived" ? badge(fate) : h("span.exit", {}, fate),
  );
}

/** @param {Attempt} attempt @param {CommandRun} run */
function command(attempt, run) {
  return fold(
    `${attempt.summary.number} log ${run.log}`,
    [
      h("code.name", {}, run.command),
      h("span.exit.idle", {}, duration(run.millis)),
      h(`span.exit.${NEWS[run.news]}`, { title: run.meaning }, run.passed ? "passes" : "fails"),
    ],
    () => evidence(attempt, run.log),
  );
}

/** @param {Judgement} judgement */
function judgement({ verdict, reason, criteria, findings }) {
  return h(
    `div.judgement.${toneOf(verdict)}`,
    {},
    h("p.text", {}, h("strong", {}, `${sentence(verdict.replace("_", " "))}. `), prose(reason)),
    criteria.map(({ text, met, why }) =>
      h(
        "p.text",
        {},
        h(`strong.${met ? "good" : "bad"}`, {}, met ? "Met: " : "Not met: "),
        text,
        why && h("span.dim", {}, ` ${why}`),
      ),
    ),
    findings.map(({ severity, text, file, line }) =>
      h(
        "p.text",
        {},
        h("strong.warn", {}, `${sentence(severity || "finding")}: `),
        text,
        " ",
        file && h("code", {}, line ? `${file}:${line}` : file),
      ),
    ),
  );
}
