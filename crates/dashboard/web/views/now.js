// Now: the run, its jobs and their output.

import { h, prose } from "../dom.js";
import {
  attemptLink,
  attemptRow,
  badge,
  beforeUse,
  callout,
  commands,
  empty,
  heading,
  panel,
  paragraph,
  remarks,
  stat,
} from "../parts.js";
import { now, use } from "../store.js";
import { clock, compact, count, dayAndTime, dollars, sentence, ticking, took } from "../words.js";
import { controls, conditions } from "./start.js";
import { PHASES, phaseOfStep } from "./timeline.js";

/** @param {State} state @returns {[string, import("../parts.js").Tone]} */
export function phaseOf({ phase, launch }) {
  // A run that was started here has yet to take its lock.
  if (phase === "idle") return launch?.phase === "starting" ? ["starting", "busy"] : ["idle", "idle"];
  return [phase.replace("_", " "), ["starting", "running", "accepting"].includes(phase) ? "busy" : "warn"];
}

/** During the preflight the latest run on record is still the one before. @param {State} state */
function liveRun({ running, run, launch }) {
  return running && run && !run.end && !launch ? run : null;
}

/** @param {State} state */
function handover({ run_to_review: number }) {
  /** @type {{ data?: Review }} */
  const { data } = use(`runs/${number}`);
  return beforeUse(data?.before_use);
}

/** @param {State} state */
export function nowView(state) {
  const [phase] = phaseOf(state);
  const [run, live] = [phase === "starting" ? null : state.run, liveRun(state)];
  const total = Object.values(state.counts).reduce((sum, part) => sum + part);
  if (total === 0 && !run && phase === "idle")
    return [heading("Nothing to do yet", "This project has no tasks."), noBacklog()];
  const hasJobs = state.jobs.length > 0;
  return [
    heading(title(state, phase), subtitle(state, phase), controls(state, live)),
    state.launch?.phase === "failed" &&
      callout(
        "bad",
        "The run did not start",
        h("pre", {}, state.launch.output || "It ended without a word; try `loopdex run` in a terminal."),
      ),
    run && phase === "idle" && handover(state),
    live && limit(live, hasJobs),
    run && !live && ending(run),
    h(
      "div.stats",
      {},
      progress(state.counts, total),
      run ? [spend(run), time(run, Boolean(live)), attempts(run, state.jobs.length)] : waiting(state.counts),
    ),
    hasJobs && h("div.jobs", {}, state.jobs.map(job)),
    state.acceptor && acceptor(state.acceptor),
    run &&
      h(
        "div.split",
        {},
        panel(
          "Latest attempts",
          h("a", { href: "#/review" }, "Review the run"),
          state.recent.length > 0
            ? h("ul.rows", {}, state.recent.map(attemptRow))
            : h("p.loading", {}, "No attempt has ended."),
        ),
        panel(
          "Conditions",
          null,
          h("div.body", {}, conditions(run.start), remarks("warn", "Warnings", run.start.warnings)),
        ),
      ),
    !run && phase === "idle" && firstRun(state.counts),
  ];
}

export function noBacklog() {
  return empty(
    "Start a backlog",
    "Draft one from your planning documents, bring one in from another tool, or add a task. It shows here at once.",
    commands(["loopdex init", "loopdex import TODO.md", "loopdex task add --help"]),
  );
}

/** @param {State["counts"]} counts */
function firstRun({ pending, draft }) {
  if (pending === 0 && draft > 0) {
    return empty(
      "Approve a draft first",
      "A draft never runs until you have read its commands.",
      h("a.button", { href: "#/backlog" }, "Open the backlog"),
    );
  }
  return empty(
    "No run yet",
    "A dry run shows the order and the exact commands, and calls no agent. A run started in a terminal shows here too.",
  );
}

/** @param {State} state @param {string} phase */
function title({ jobs }, phase) {
  if (phase === "starting") return "Starting";
  if (phase === "idle") return "No run in progress";
  if (phase === "accepting") return "The acceptor is at work";
  if (["running", "waiting"].includes(phase) && jobs.length > 0) return `Working on ${count(jobs.length, "task")}`;
  return phase === "running" ? "Between tasks" : sentence(phase);
}

/** @param {State} state @param {string} phase */
function subtitle({ run, counts }, phase) {
  if (phase === "rolling back") return "The attempts under way are given up, and the run stops.";
  if (phase === "pausing" || phase === "stopping") return "The attempts under way finish first, and no new one starts.";
  if (phase === "starting") return "Checking the repository, the agents and the project's checks.";
  if (phase === "paused") return "No new attempt starts until you resume.";
  if (phase === "idle" || !run) return `${count(counts.pending, "task")} pending.`;
  return prose(`Since ${dayAndTime(run.started)}${run.start.branch ? `, on \`${run.start.branch}\`` : ""}`);
}

/** @param {Run} run */
function ending({ end, last_seen }) {
  const when = dayAndTime(last_seen);
  if (!end)
    return callout(
      "warn",
      `The last run was killed after ${when}`,
      paragraph("The next run first finishes or rolls back what it left."),
    );
  return callout(end.exit === 0 ? "good" : "warn", `The last run ended ${when}`, paragraph(end.message));
}

/** The limit that the run is sitting out, or that it is working around. @param {Run} run @param {boolean} hasJobs */
function limit(run, hasJobs) {
  const wait = run.waiting ?? run.limits.findLast(({ until }) => until && Date.parse(until) > now());
  if (!wait) return null;
  const goesOn = !run.waiting && hasJobs;
  return h(
    "div.callout.warn.limit",
    {},
    h(
      "div",
      {},
      h("strong", {}, `${wait.agent} is at its limit${goesOn ? "; other work goes on" : ""}`),
      paragraph(wait.reason),
    ),
    wait.until &&
      h(
        "div.countdown",
        {},
        h("div.value", { role: "timer" }, ticking(Date.parse(wait.until) - now())),
        h("div.dim", {}, `until ${clock(wait.until)}`),
      ),
  );
}

/** @param {string} tone @param {number} fraction */
const share = (tone, fraction) => h(`span.${tone}`, { style: `width:${Math.min(100, 100 * fraction).toFixed(2)}%` });

/** @param {number} used @param {number} cap */
function meter(used, cap) {
  const fraction = cap > 0 ? used / cap : 1;
  return h("div.meter", { "aria-hidden": "true" }, share(fraction < 0.9 ? "busy" : "warn", fraction));
}

/** @param {State["counts"]} counts @param {number} total */
function progress(counts, total) {
  const others = /** @type {const} */ (["pending", "blocked", "draft", "skipped"]).filter(
    (status) => counts[status] > 0,
  );
  const part = (/** @type {string} */ tone, /** @type {number} */ amount) => amount > 0 && share(tone, amount / total);
  return stat(
    "Tasks done",
    [counts.done, h("small", {}, ` of ${total}`)],
    others.map((status) => `${counts[status]} ${status}`).join(" · ") || "none left",
    h("div.meter", { "aria-hidden": "true" }, part("good", counts.done), part("bad", counts.blocked)),
  );
}

/** @param {State["counts"]} counts */
function waiting({ pending, draft, blocked }) {
  return [
    stat("Pending", pending, "for the next run"),
    stat("Drafts", draft, "for your approval"),
    stat("Blocked", blocked, "for your answer"),
  ];
}

/** What no agent reported is unknown, never zero. @param {Run} run */
export function spend({ spend: { calls, cost_usd: cost, tokens, unpriced_calls: unpriced }, start: { caps } }) {
  const used = tokens && tokens.input + tokens.output;
  const money = cost !== null && `${unpriced > 0 ? "≥ " : ""}${dollars(cost)}`;
  const [usd, most] = [caps.budget_usd, caps.budget_tokens];
  const tokenText =
    used === null ? "tokens unknown" : `${compact(used)}${most === null ? "" : ` of ${compact(most)}`} tokens`;
  const shares = [usd !== null && (cost ?? 0) / usd, most !== null && (used ?? 0) / most].filter(
    (part) => part !== false,
  );
  return stat(
    "Spend",
    [money || (calls === 0 ? "none" : "unknown"), usd !== null && h("small", {}, ` of ${dollars(usd)}`)],
    calls === 0 ? "no agent calls" : `${count(calls, "call")} · ${tokenText}`,
    shares.length > 0 && meter(Math.max(...shares), 1),
  );
}

/** @param {Run} run @param {boolean} live */
export function time(run, live) {
  const [started, { deadline }] = [Date.parse(run.started), run.start.caps];
  if (!live) return stat("Time", took(run), `${clock(started)} to ${clock(run.last_seen)}`);
  return stat(
    "Time",
    ticking(now() - started),
    deadline ? `${ticking(Date.parse(deadline) - now())} left, until ${clock(deadline)}` : "no deadline",
    deadline && meter(now() - started, Date.parse(deadline) - started),
  );
}

/** @param {Run} run @param {number} active */
function attempts({ attempts: made, start }, active) {
  const cap = start.caps.iterations;
  return stat(
    "Attempts",
    [made, cap !== null && h("small", {}, ` of ${cap}`)],
    `${active} of ${count(start.jobs, "job")} busy`,
    cap !== null && meter(made, cap),
  );
}

/** @param {Job} job */
function job({ attempt, lines }) {
  const [step = "snapshot"] = attempt.steps.at(-1) ?? [];
  const reached = PHASES.indexOf(phaseOfStep(step));
  const phase = (/** @type {string} */ name, /** @type {number} */ index) =>
    h(index < reached ? "li.past" : "li", { "aria-current": index === reached && "step" }, name);
  return h(
    "section.panel.job",
    { "data-key": attempt.number },
    h(
      "header",
      {},
      h("h2", {}, h("a", { href: attemptLink(attempt.number) }, h("span.id", {}, attempt.task), attempt.title)),
      h("div.aside", {}, badge(step, "busy")),
    ),
    h("ol.phases", {}, PHASES.map(phase)),
    terminal(`Output of task ${attempt.task}`, lines),
    h(
      "footer",
      {},
      h("span", {}, `loop-${attempt.number} · try ${attempt.ordinal} · ${attempt.spend_text}`),
      h("span", {}, ticking(now() - Date.parse(attempt.started))),
    ),
  );
}

/** @param {NonNullable<State["acceptor"]>} work */
function acceptor({ round, started, lines }) {
  return h(
    "section.panel.job",
    {},
    h("header", {}, h("h2", {}, `Acceptance, round ${round}`), h("div.aside", {}, badge("acceptor", "busy"))),
    terminal("Output of the acceptor", lines),
    h(
      "footer",
      {},
      h("span", {}, "Checking the work against the spec"),
      h("span", {}, ticking(now() - Date.parse(started))),
    ),
  );
}

/** @param {string} label @param {string[]} lines */
function terminal(label, lines) {
  return h(
    "div.terminal",
    { tabindex: 0, role: "group", "aria-label": label },
    h("pre", {}, lines.join("\n") || "No output yet."),
  );
}
