// The pieces that several views share.

import { h, prose } from "./dom.js";
import { isUnderWay, perform, redraw, server } from "./store.js";
import { count, sentence, took } from "./words.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {"good" | "bad" | "warn" | "busy" | "draft" | "idle" | "off"} Tone */

/** @type {Record<string, Tone>} */
const TONES = {
  done: "good",
  passed: "good",
  pass: "good",
  proven: "good",
  landed: "good",
  blocked: "bad",
  failed: "bad",
  fail: "bad",
  regression: "bad",
  stopped: "bad",
  caught: "good",
  survived: "warn",
  parked: "warn",
  held: "warn",
  unproven: "warn",
  proposal: "warn",
  "sent back": "warn",
  running: "busy",
  draft: "draft",
  drafts: "draft",
  skipped: "off",
  undone: "off",
  interrupted: "off",
};

/** @param {string} word @returns {Tone} */
export const toneOf = (word) => (Object.hasOwn(TONES, word) && TONES[word]) || "idle";

/** @param {string} word @param {Tone} tone */
export const badge = (word, tone = toneOf(word)) => h(`span.badge.${tone}`, {}, word);

/** @param {TaskState} task */
export const stateOf = (task) => (task.step ? "running" : task.status);

/** An attempt with no outcome is alive only while the run says so. @param {AttemptSummary} attempt */
export function outcomeOf(attempt) {
  if (attempt.revert) return "undone";
  const isAlive = server.state?.jobs.some((job) => job.attempt.number === attempt.number);
  return attempt.outcome ?? (isAlive ? "running" : "interrupted");
}

/** @param {string} id */
export const taskLink = (id) => `#/backlog/${encodeURIComponent(id)}`;

/** @param {number} number */
export const attemptLink = (number) => `#/attempt/${number}`;

/** @param {Tone} tone @param {string} title @param {...Child} body */
export const callout = (tone, title, ...body) => h(`div.callout.${tone}`, {}, h("strong", {}, title), ...body);

/** @param {string} text */
export const paragraph = (text) => h("p.text", {}, prose(sentence(text)));

/** @param {Tone} tone @param {string} title @param {string[]} texts */
export const remarks = (tone, title, texts) => texts.length > 0 && callout(tone, title, texts.map(paragraph));

/** @param {string} title @param {Child} aside @param {...Child} body */
export function panel(title, aside, ...body) {
  return h("section.panel", {}, h("header", {}, h("h2", {}, title), h("div.aside", {}, aside)), ...body);
}

/** @param {string} title @param {Child} subtitle @param {...Child} actions */
export function heading(title, subtitle, ...actions) {
  return h(
    "div.heading",
    {},
    h("div.titles", {}, h("h1", {}, title), h("p.dim", {}, subtitle)),
    h("div.actions", {}, ...actions),
  );
}

/** @param {string} title @param {string} text @param {...Child} more */
export const empty = (title, text, ...more) =>
  h("div.empty", {}, h("h2", {}, title), h("p.dim", {}, prose(text)), ...more);

/** In place of an answer that has not come. @param {{ error?: string }} resource */
export function awaiting({ error }) {
  return error ? callout("bad", "Cannot show this", paragraph(error)) : h("p.loading", {}, "Loading…");
}

/** @param {string[]} lines */
export const commands = (lines) =>
  h(
    "ul.commands",
    {},
    lines.map((line) => h("li", {}, line)),
  );

/** @param {Handover | null | undefined} handover */
export const beforeUse = (handover) =>
  handover &&
  handover.steps.length > 0 &&
  callout("warn", "Before you use it", handover.steps.map(paragraph), commands(handover.commands));

/** What to know of a piece of work at a glance. @param {{ concerns: string[], repairs: number }} work */
export const marks = ({ concerns, repairs }) => [
  concerns.length > 0 && badge(count(concerns.length, "concern"), "warn"),
  repairs > 0 && badge("repaired"),
];

/** @param {string} label @param {...Child} body */
export const field = (label, ...body) => h("div.field", {}, h("h3", {}, label), ...body);

/** @param {string} label @param {Child} value @param {Child} note @param {Child} [meter] */
export function stat(label, value, note, meter) {
  return h("div.stat", {}, h("div.label", {}, label), h("div.value", {}, value), meter, h("div.note", {}, note));
}

/** A button that is busy while its work lasts. @param {string} selector @param {string} label @param {() => Promise<unknown>} work */
export function action(selector, label, work, name = label) {
  return h(selector, { "aria-busy": isUnderWay(name) && "true", onclick: () => perform(name, work) }, label);
}

/** @param {Landed["size"]} size */
export const sizeOf = (size) =>
  h("span.size", {}, h("span.good", {}, `+${size.added}`), " ", h("span.bad", {}, `−${size.removed}`));

/**
 * An entry of a list. A `whole` one wraps its notes.
 * @param {{ href?: string, state: Child, id?: string | null, title: Child, facts?: Child, whole?: boolean, current?: boolean }} entry
 * @param {...Child} notes
 */
export function row({ href, state, id, title, facts, whole, current }, ...notes) {
  return h(
    "li",
    {},
    h(
      `${href ? "a" : "div"}.row${whole ? ".whole" : ""}`,
      { href, "aria-current": current && "true" },
      h("span.state", {}, state),
      h("span.what", {}, h("span.title", {}, id && h("span.id", {}, id), title), ...notes),
      facts && h("span.facts", {}, facts),
    ),
  );
}

/** A message of loopdex below a row's title. @param {string} text */
export const rowNote = (text) => h("span.sub", {}, prose(sentence(text)));

/** @param {AttemptSummary} attempt */
export function attemptRow(attempt) {
  const { number, task, title, landed, reason, concerns } = attempt;
  const outcome = outcomeOf(attempt);
  const facts = [
    ...marks({ concerns, repairs: landed ? attempt.repairs : 0 }),
    landed?.proof === "unproven" && badge("unproven"),
    landed && sizeOf(landed.size),
    h("span.number", {}, `loop-${number}`),
    h("span.took", {}, outcome !== "running" && took(attempt)),
  ];
  return row(
    { href: attemptLink(number), state: badge(outcome), id: task, title, facts },
    reason && rowNote(reason),
    concerns[0] && h("span.sub", {}, prose(concerns[0])),
  );
}

/** @type {Map<string, number>} */
const pages = new Map();

/** How much of a long list is on show. @param {string} name @param {number} size */
export const shown = (name, size) => (pages.get(name) ?? 1) * size;

/** @param {string} name @param {number} size @param {number} total */
export function showMore(name, size, total) {
  const left = total - shown(name, size);
  const onclick = () => {
    pages.set(name, (pages.get(name) ?? 1) + 1);
    redraw();
  };
  return left > 0 && h("button.more", { onclick }, `Show more (${left.toLocaleString("en")} left)`);
}

/**
 * The rows that are on show, and the button for more.
 * @template T @param {string} name @param {number} size @param {T[]} items @param {(item: T) => HTMLElement} draw
 */
export function pagedRows(name, size, items, draw) {
  return [h("ul.rows", {}, items.slice(0, shown(name, size)).map(draw)), showMore(name, size, items.length)];
}

/** @type {Set<string>} */
const unfolded = new Set();

/** Its body is built, and so fetched, only while it is open. @param {string} key @param {Child} summary @param {() => Child} body */
export function fold(key, summary, body) {
  const ontoggle = (/** @type {Event} */ { target }) => {
    // Building an element open fires this too, also on the copy that a redraw throws away.
    if (!(target instanceof HTMLDetailsElement) || !target.isConnected || target.open === unfolded.has(key)) return;
    if (target.open) unfolded.add(key);
    else unfolded.delete(key);
    redraw();
  };
  const open = unfolded.has(key);
  return h("details.fold", { "data-key": key, open, ontoggle }, h("summary", {}, summary), open && body());
}
