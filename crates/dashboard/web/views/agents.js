// Agents: which CLIs are installed and signed in.

import { h } from "../dom.js";
import { action, awaiting, badge, heading, paragraph } from "../parts.js";
import { change, now, post, redraw, toast, use } from "../store.js";
import { ticking } from "../words.js";

/** @type {Record<string, string>} */
const NAMES = {
  codex: "Codex",
  claude: "Claude Code",
  gemini: "Gemini CLI",
  opencode: "opencode",
  copilot: "Copilot CLI",
  qwen: "Qwen Code",
};

let round = 0;
let wasSigningIn = false;

function checkAgain() {
  round += 1;
  redraw();
}

/** @param {State} state */
export function agentsView({ signing_in: login }) {
  // After a reload nothing here waits for the answer.
  if (wasSigningIn && !login) round += 1;
  wasSigningIn = Boolean(login);
  /** @type {{ data?: Agent[], error?: string, loading?: boolean }} */
  const resource = use("agents", round);
  return [
    heading(
      "Agents",
      "Each CLI keeps its own login. loopdex learns only whether signing in succeeded.",
      h("button", { "aria-busy": resource.loading && "true", onclick: checkAgain }, "Check again"),
    ),
    resource.data
      ? h(
          "div.agents",
          {},
          resource.data.map((agent) => card(agent, login?.cli === agent.name ? login : null)),
        )
      : awaiting(resource),
  ];
}

/** @param {Agent} agent */
function standing({ installed, version, signed_in: signedIn }) {
  if (!installed) return badge("not installed", "off");
  if (!version) return badge("does not start", "bad");
  if (signedIn === null) return badge("installed", "idle");
  return signedIn ? badge("signed in", "good") : badge("signed out", "warn");
}

/** @param {Agent} agent @param {State["signing_in"]} login */
function card(agent, login) {
  const [title, work] = [NAMES[agent.name] ?? agent.name, `sign in ${agent.name}`];
  const signIn = async () => {
    /** @type {{ succeeded: boolean, cancelled?: boolean }} */
    const { succeeded, cancelled } = await post("sign-in", { cli: agent.name });
    if (cancelled) return;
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
    h(
      "header",
      {},
      h("h2", {}, title, " ", h("span.id", {}, agent.version)),
      h("div.aside", {}, login ? badge("signing in", "busy") : standing(agent)),
    ),
    h(
      "div.body",
      {},
      paragraph(login ? "Finish signing in, in the browser window that it opens." : hint),
      login
        ? h(
            "div.actions",
            {},
            h("span.dim", { role: "timer" }, `Waiting for ${ticking(now() - Date.parse(login.since))}`),
            action("button", "Cancel", () => change("sign-in/cancel", {})),
          )
        : agent.can_sign_in &&
            agent.version &&
            action(agent.signed_in ? "button" : "button.primary", `Sign in to ${title}`, signIn, work),
    ),
  );
}
