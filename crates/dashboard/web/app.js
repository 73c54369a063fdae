// The frame of the page: navigation, keys, and the view that the address names.

import { h, patch } from "./dom.js";
import { awaiting, badge, callout, paragraph } from "./parts.js";
import { follow, redraw, server } from "./store.js";
import { agentsView } from "./views/agents.js";
import { attemptView } from "./views/attempt.js";
import { backlogView } from "./views/backlog.js";
import { nowView, phaseOf } from "./views/now.js";
import { reviewView } from "./views/review.js";

const TABS = ["Now", "Backlog", "Review", "Agents"];

/** @type {Map<string, (state: State, argument: string) => import("./dom.js").Child>} */
const VIEWS = new Map(
  Object.entries({
    now: nowView,
    backlog: backlogView,
    review: reviewView,
    attempt: attemptView,
    agents: agentsView,
  }),
);

function route() {
  const [, name = "", argument = ""] = location.hash.split("/");
  try {
    return { name: VIEWS.has(name) ? name : "now", argument: decodeURIComponent(argument) };
  } catch {
    return { name: "now", argument: "" };
  }
}

/** @param {string} current @param {State | undefined} state */
function topBar(current, state) {
  const waiting = state ? state.counts.draft + state.counts.blocked : 0;
  const tab = (/** @type {string} */ label, /** @type {number} */ index) => {
    const name = label.toLowerCase();
    return h(
      "a",
      { href: `#/${name}`, "aria-current": name === current && "page", "aria-keyshortcuts": index + 1 },
      label,
      name === "backlog" && waiting > 0 && h("span.count", { title: "Drafts and blocked tasks" }, waiting),
    );
  };
  return h(
    "header.top",
    {},
    h(
      "div.inner",
      {},
      h(
        "div.brand",
        {},
        h("img", { src: "/icon.svg", alt: "", width: 24, height: 24 }),
        h("strong", {}, "loopdex"),
        h("span.project", {}, state?.project),
      ),
      h("nav", { "aria-label": "Views" }, TABS.map(tab)),
      h("div.phase", {}, server.error ? badge("offline", "bad") : state && badge(...phaseOf(state))),
    ),
  );
}

let shownView = "";

function draw() {
  const { name, argument } = route();
  const { state, error } = server;
  document.title = state ? `${state.project} · ${phaseOf(state)[0]} · loopdex` : "loopdex";
  // The backlog stays in place while one picks tasks from it.
  const key = name === "backlog" ? name : `${name}/${argument}`;
  const focused = document.activeElement;
  patch(/** @type {HTMLElement} */ (document.getElementById("app")), [
    topBar(name === "attempt" ? "review" : name, state),
    h(
      "main",
      { "data-key": key, tabindex: -1 },
      error && callout("bad", "Not connected", paragraph(error)),
      h(
        "div.stack",
        {},
        state?.problems.map((problem) => callout("bad", "A file needs mending", h("pre", {}, problem))),
      ),
      state ? VIEWS.get(name)?.(state, argument) : !error && awaiting({}),
    ),
  ]);
  if (key !== shownView && shownView) {
    document.querySelector("main")?.focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (focused && !focused.isConnected) keepFocus();
  shownView = key;
}

/** A button goes away once it has done its work. The keyboard goes on from its task's row, if that is on show. */
function keepFocus() {
  const row = document.querySelector("a.row[aria-current]");
  const place = row?.checkVisibility() ? row : document.querySelector("main");
  if (place instanceof HTMLElement) place.focus({ preventScroll: true });
}

/** @param {number} by */
function focusRow(by) {
  const rows = [...document.querySelectorAll("a.row, a.node")];
  const next = rows[Math.max(0, rows.findIndex((row) => row === document.activeElement) + by)];
  if (next instanceof HTMLElement) next.focus();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const isTyping = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const tab = TABS[Number(event.key) - 1];
  const search = document.getElementById("filter");
  if (tab) location.hash = `#/${tab.toLowerCase()}`;
  else if (event.key === "j" || event.key === "k") focusRow(event.key === "j" ? 1 : -1);
  else if (event.key === "/" && search) search.focus();
  else if (event.key === "Escape" && route().name === "backlog") location.hash = "#/backlog";
  else return;
  event.preventDefault();
}

/** The second click of a double-click would hit whatever button the first has put there. @param {MouseEvent} event */
function ignoreSecondClick(event) {
  if (event.detail > 1 && event.target instanceof Element && event.target.closest(".actions button"))
    event.stopPropagation();
}

addEventListener("click", ignoreSecondClick, { capture: true });
addEventListener("hashchange", redraw);
addEventListener("keydown", onKey);
void follow(draw);
