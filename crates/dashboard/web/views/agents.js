// Agents: which CLIs are installed and signed in.

import { h } from "../dom.js";
import { action, awaiting, badge, heading, paragraph } from "../parts.js";
import { isUnderWay, post, redraw, toast, use } from "../store.js";

/** @type {Record<string, string>} */
const NAMES = { codex: "Codex", claude: "Claude Code", gemini: "Gemini CLI", opencode: "opencode" };

let round = 0;

function checkAgain() {
  round += 1;
  redraw();
}

export function agentsView() {
  /** @type {{ data?: Agent[], error?: string, loading?: boolean }} */
  const resource = use("agents", round);
  return [
    heading(
      "Agents",
      "Each CLI keeps its own login. loopdex learns only whether signing in succeeded.",
      h("button", { "aria-busy": resource.loading && "true", onclick: checkAgain }, "Check again"),
    ),
    resource.data ? h("div.agents", {}, resource.data.map(card)) : awaiting(resource),
  ];
}

/** @param {Agent} agent */
function standing({ installed, version, signed_in: signedIn }) {
  if (!installed) return badge("not installed", "off");
  if (!version) return badge("does not start", "bad");
  if (signedIn === null) return badge("installed", "idle");
  return signedIn ? badge("signed in", "good") : badge("signed out", "warn");
}

/** @param {Agent} agent */
function card(agent) {
  const [title, work] = [NAMES[agent.name] ?? agent.name, `sign in ${agent.name}`];
  const signIn = async () => {
    /** @type {{ succeeded: boolean }} */
    const { succeeded } = await post("sign-in", { cli: agent.name });
    toast(
      succeeded
        ? `Signed in to ${title}.`
        : `Signing in to ${title} did not succeed. In a terminal: ${agent.login_hint}`,
      !succeeded,
    );
    checkAgain();
  };
  const hint = !agent.version
    ? agent.install_hint
    : agent.signed_in
      ? "It has a login. Only a call can show that it is still valid."
      : agent.login_hint;
  return h(
    "section.panel.agent",
    { "aria-label": title },
    h("header", {}, h("h2", {}, title, " ", h("span.id", {}, agent.version)), h("div.aside", {}, standing(agent))),
    h(
      "div.body",
      {},
      paragraph(isUnderWay(work) ? "Finish signing in, in the browser window that it opens." : hint),
      agent.can_sign_in &&
        agent.version &&
        action(agent.signed_in ? "button" : "button.primary", `Sign in to ${title}`, signIn, work),
    ),
  );
}
