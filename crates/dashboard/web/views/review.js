// Review: what a run did, and what it needs from you.

import { h, memo, prose } from "../dom.js";
import {
  attemptLink,
  attemptRow,
  awaiting,
  badge,
  beforeUse,
  empty,
  heading,
  outcomeOf,
  pagedRows,
  panel,
  remarks,
  row,
  rowNote,
  stat,
  taskLink,
} from "../parts.js";
import { now, use } from "../store.js";
import { clock, count, dayAndTime, sentence } from "../words.js";
import { acceptancePanel } from "./acceptance.js";
import { spend, time } from "./now.js";
import { legend, timeline } from "./timeline.js";

const PAGE = 100;
const NEEDS_PAGE = 10;
/** How often the timeline of a live run grows. */
const GROWTH_MS = 3000;

/** @param {State} state @param {string} argument The run's number; the latest that did anything without one. */
export function reviewView(state, argument) {
  if (state.runs === 0) {
    return [
      heading("Morning review", "No run yet."),
      empty(
        "Nothing to review",
        "After a run, this shows its timeline, and each attempt's plan, diff, command output and verdicts.",
        h("a.button", { href: "#/now" }, "Start a run"),
      ),
    ];
  }
  const number = Number(argument) || state.run_to_review;
  /** @type {{ data?: Review, error?: string }} */
  const resource = use(`runs/${number}`);
  if (!resource.data) return awaiting(resource);
  const { run, live, attempts, needs_you: needs, acceptance } = resource.data;
  const toRead = attempts.filter(({ concerns, revert }) => concerns.length > 0 && !revert);
  const end = Math.max(Date.parse(run.last_seen), live ? now() : 0);
  const ending = run.end ? sentence(run.end.message) : live ? "Still running" : "It was killed";
  const neighbour = (/** @type {string} */ label, /** @type {number} */ to) =>
    to >= 1 && to <= state.runs && h("a.button", { href: `#/review/${to}` }, label);
  return [
    heading(
      "Morning review",
      prose(`Run ${number}, ${dayAndTime(run.started)} · ${ending}`),
      neighbour("← Earlier", number - 1),
      neighbour("Later →", number + 1),
    ),
    beforeUse(resource.data.before_use),
    acceptance && number >= state.run_to_review && acceptancePanel(acceptance),
    toRead.length > 0 &&
      panel(
        "Read these first",
        count(toRead.length, "task"),
        pagedRows(`read ${number}`, NEEDS_PAGE, toRead, attemptRow),
      ),
    figures(run, attempts),
    attempts.length > 0 &&
      panel(
        "Timeline",
        legend(),
        memo(h("div"), [attempts, state.jobs.length, Math.floor(end / GROWTH_MS)], () =>
          timeline(attempts, Date.parse(run.started), end),
        ),
      ),
    needs.length > 0 &&
      panel("Needs you", count(needs.length, "item"), pagedRows(`needs ${number}`, NEEDS_PAGE, needs, need)),
    attempts.length > 0 && panel("Attempts", null, pagedRows(`attempts ${number}`, PAGE, attempts, attemptRow)),
    remarks(
      "warn",
      "Limits",
      run.limits.map((wait) => `${wait.reason} (${wait.agent}${wait.until ? `, until ${clock(wait.until)}` : ""})`),
    ),
    remarks("idle", "Notes", run.notes),
  ];
}

/** @param {Run} run @param {AttemptSummary[]} attempts */
function figures(run, attempts) {
  const landed = attempts.flatMap((attempt) => (!attempt.revert && attempt.landed) || []);
  const proven = landed.filter(({ proof }) => proof === "proven").length;
  const others = ["failed", "parked", "held", "interrupted", "undone"]
    .map((name) => ({ name, amount: attempts.filter((attempt) => outcomeOf(attempt) === name).length }))
    .filter(({ amount }) => amount > 0);
  return h(
    "div.stats",
    {},
    stat(
      "Landed",
      landed.length,
      `${proven} proven${proven < landed.length ? ` · ${landed.length - proven} unproven` : ""}`,
    ),
    stat(
      "Attempts",
      attempts.length,
      others.map(({ name, amount }) => `${amount} ${name}`).join(" · ") || "none failed",
    ),
    time(run, false),
    spend(run),
  );
}

/** @param {Need} item */
function need({ kind, task, title, reason, hint, attempt, next: [first] }) {
  const isForBacklog = ["blocked", "proposal", "skipped", "regression"].includes(kind) || attempt === null;
  const href =
    task === null ? (kind === "drafts" ? "#/backlog" : "#/now") : isForBacklog ? taskLink(task) : attemptLink(attempt);
  return row(
    { href, state: badge(kind), id: task, title, whole: true },
    rowNote(reason),
    hint && rowNote(hint),
    first && ["stopped", "regression", "held"].includes(kind) && h("span.sub.command", {}, first.command),
  );
}
