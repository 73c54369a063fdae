// A throwaway project in a sealed environment, its dashboard, and a browser page on it.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("node:test").TestContext} TestContext */
/** @typedef {{ phase: Phase, stop_reason: string | null, acceptance: Acceptance | null, tasks: TaskState[] }} Overview */

const LOOPDEX = process.env.LOOPDEX ?? assert.fail("set LOOPDEX to the program, or use check.sh");
const PATIENCE_MS = 90_000;
/** All that is on the project's PATH, so that no real agent CLI can start. */
const TOOLS = ["git", "sh", "bash", "env", "cat", "grep", "seq", "sleep"];
const [DESKTOP, PHONE] = [
  { width: 1280, height: 800 },
  { width: 360, height: 740 },
];

/** The project that each page shows. @type {WeakMap<Page, Rig>} */
const rigs = new WeakMap();

/** @param {string[]} names */
function onPath(...names) {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const found = names
    .flatMap((name) => folders.map((folder) => path.join(folder, name)))
    .find((file) => fs.existsSync(file));
  return found ?? assert.fail(`${names[0]} is not on PATH; install it`);
}

/** @param {string} id @param {string} title @param {object} more */
export const task = (id, title, more = {}) => ({
  id,
  title,
  files: [`src/${id}.txt`],
  verify: `grep implemented src/${id}.txt`,
  ...more,
});

/** An agent's part that is only this verdict. @param {object} verdict */
export const says = (verdict) => `echo '${JSON.stringify(verdict)}'`;

/** @param {() => boolean} holds @param {string} what */
export async function until(holds, what) {
  for (const deadline = Date.now() + PATIENCE_MS; !holds(); await sleep(100))
    assert.ok(Date.now() < deadline, `never saw that ${what}`);
}

export class Rig {
  root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "loopdex-dashboard-")));
  project = path.join(this.root, "storefront");
  env = {
    PATH: path.join(this.root, "bin"),
    HOME: path.join(this.root, "home"),
    SCRIPT: path.join(this.root, "script"),
    GIT_CONFIG_NOSYSTEM: "1",
  };
  /** What the browser complained of, and every request that left the dashboard. @type {string[]} */
  faults = [];
  /** @type {(() => unknown)[]} */
  #cleanups = [];

  /** @param {TestContext} t @param {object[] | null} tasks @param {object} settings */
  constructor(t, tasks, settings = {}) {
    t.after(() => this.#end());
    for (const folder of [this.env.PATH, this.env.HOME, this.env.SCRIPT, path.join(this.project, "src")])
      fs.mkdirSync(folder, { recursive: true });
    for (const tool of TOOLS) fs.symlinkSync(onPath(tool), path.join(this.env.PATH, tool));
    const yaml = (/** @type {object} */ map) =>
      Object.entries(map).map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
    this.write("tools/agent.sh", fs.readFileSync(new URL("agent.sh", import.meta.url), "utf8"));
    this.write("src/index.txt", "index\n");
    const agents = { scripted: { command: ["sh", "tools/agent.sh"] } };
    this.write(
      "loopdex.yaml",
      yaml({ agent: "scripted", agents, sandbox: "off", max_attempts: 1, ...settings }).join(""),
    );
    if (tasks)
      this.write(
        "backlog.yaml",
        `version: 1\ntasks:\n${tasks.map((entry) => `  - ${yaml(entry).join("    ")}`).join("")}`,
      );
    this.git("init", "-q", "-b", "main");
    this.git("config", "user.name", "Test");
    this.git("config", "user.email", "test@example.invalid");
    this.git("add", ".");
    this.git("commit", "-qm", "Start");
  }

  /** @param {string} name Relative to the project. @param {string} text */
  write(name, text) {
    const file = path.resolve(this.project, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }

  /** @param {string} name */
  read = (name) => fs.readFileSync(path.resolve(this.project, name), "utf8");

  /** Gives the agent a part, `TASK.ROLE`, or holds a task's implementer with `TASK.hold`. @param {string} name */
  script = (name, text = "") => this.write(path.join(this.env.SCRIPT, name), text);

  /** @param {string} name */
  unscript = (name) => fs.rmSync(path.join(this.env.SCRIPT, name));

  /** @param {string[]} args */
  git = (...args) => execFileSync("git", args, { cwd: this.project, env: this.env, encoding: "utf8" });

  /** @param {string[]} args */
  loopdex = (...args) =>
    spawnSync(LOOPDEX, args, { cwd: this.project, env: this.env, encoding: "utf8", maxBuffer: 1 << 28 });

  /** In the background. @param {string[]} args */
  start = (...args) => spawn(LOOPDEX, args, { cwd: this.project, env: this.env, stdio: "ignore" });

  /** @returns {Overview} */
  status = () => JSON.parse(this.loopdex("status", "--json").stdout);

  /** Starts a dashboard in a process group of its own, as a shell would. */
  async serve(flags = ["--no-open"]) {
    const server = spawn(LOOPDEX, ["dashboard", "--port", "0", "--quiet", ...flags], {
      cwd: this.project,
      env: { ...this.env, DISPLAY: "none" },
      stdio: ["ignore", "pipe", "inherit"],
      detached: true,
    });
    const ended = once(server, "exit");
    const interrupt = () => {
      if (server.pid && server.exitCode === null && server.signalCode === null) process.kill(-server.pid, "SIGINT");
      return ended;
    };
    this.#cleanups.push(interrupt);
    for await (const address of createInterface(server.stdout)) return { address, interrupt };
    return assert.fail("the dashboard printed no address");
  }

  /** @param {string} view @param {string} [given] The address of a dashboard that is already up. */
  async open(view, given) {
    const address = new URL(given ?? (await this.serve()).address);
    const token = address.searchParams.get("token") ?? assert.fail("the address has no token");
    const browser = await chromium.launch({
      executablePath: onPath("chromium", "chromium-browser", "google-chrome"),
      args: ["--disable-gpu", "--disable-quic"],
    });
    this.#cleanups.push(() => browser.close());
    const page = await browser.newPage({ viewport: DESKTOP, reducedMotion: "reduce", locale: "en-GB" });
    rigs.set(page, this);
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => this.faults.push(String(error.stack)));
    page.on(
      "console",
      (message) => message.text().startsWith("Failed to load resource") || this.faults.push(message.text()),
    );
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== address.origin) this.faults.push(`a request to ${request.url()}`);
      if (request.headers().referer?.includes(token)) this.faults.push(`the token in the Referer of ${request.url()}`);
    });
    await page.goto(`${address}#/${view}`);
    return page;
  }

  async #end() {
    for (const cleanup of this.#cleanups.reverse()) await cleanup();
    this.loopdex("stop", "--now");
    await until(() => !/"running": ?true/.test(this.loopdex("status", "--json").stdout), "the run ended");
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
    assert.deepEqual(this.faults, []);
  }
}

/** @param {Page} page @param {string} title */
export const panel = (page, title) =>
  page.locator(".panel", { has: page.getByRole("heading", { name: title, exact: true }) });

/** @param {Page} page @param {string} place */
export const go = (page, place) => page.evaluate((hash) => (location.hash = hash), `#/${place}`);

/** @param {Page} page @param {string} name */
export async function press(page, name) {
  await page.getByRole("button", { name, exact: true }).last().click();
  await agree(page);
}

/** @param {Page} page @param {string | RegExp} text */
export async function see(page, text) {
  await page.getByText(text).filter({ visible: true }).first().waitFor();
  await agree(page);
}

/** Waits until all that the page shows of the run, the tasks and acceptance is what `status` says. @param {Page} page */
export async function agree(page) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(150)) {
    const shown = await page.evaluate(() => {
      const text = (/** @type {string} */ selector, /** @type {Element | Document} */ within = document) =>
        within.querySelector(selector)?.textContent ?? undefined;
      const panels = [...document.querySelectorAll(".panel > header")];
      const acceptance = panels.find((header) => text("h2", header) === "Acceptance");
      const done = [...document.querySelectorAll(".stat")].find((stat) => text(".label", stat) === "Tasks done");
      return {
        phase: text(".top .phase"),
        acceptance: acceptance && text(".badge", acceptance),
        done: done && text(".value", done),
        rows: [...document.querySelectorAll(".tasks .row")].map((row) =>
          [".id", ".state", ".facts code"].map((part) => text(part, row)),
        ),
      };
    });
    const ran = rigs.get(page)?.loopdex("status", "--json");
    // Without a backlog that can be read, or without the server, there is nothing to compare.
    if (ran?.status !== 0 || shown.phase === "offline") return;
    /** @type {Overview} */
    const { phase, acceptance, tasks } = JSON.parse(ran.stdout);
    const done = tasks.filter(({ status }) => status === "done");
    const said = {
      phase: phase.replace("_", " "),
      acceptance: shown.acceptance && acceptance?.state,
      done: shown.done && `${done.length} of ${tasks.length}`,
      rows: shown.rows.map(([id]) => {
        const task = tasks.find((task) => task.id === id);
        return [id, task?.step ? "running" : task?.status, task?.commit?.slice(0, 7)];
      }),
    };
    if (isDeepStrictEqual(shown, said) || Date.now() > deadline) return assert.deepEqual(shown, said);
  }
}

/** Fails if the page, left alone, draws or fetches anything but each poll's answer. @param {Page} page */
export async function assertStill(page) {
  const watching = page.evaluate(async () => {
    const seen = { draws: 0, polls: 0, requests: 0 };
    const { createElement } = Document.prototype;
    const { fetch } = window;
    Reflect.set(document, "createElement", (/** @type {string} */ tag) => {
      if (tag === "main") seen.draws += 1;
      return createElement.call(document, tag);
    });
    window.fetch = (address, options) => {
      seen[String(address).endsWith("/state") ? "polls" : "requests"] += 1;
      return fetch(address, options);
    };
    while (seen.polls < 3) await new Promise((wake) => setTimeout(wake, 100));
    Reflect.deleteProperty(document, "createElement");
    window.fetch = fetch;
    return seen;
  });
  const seen = await Promise.race([watching, sleep(PATIENCE_MS, null, { ref: false })]);
  assert.ok(seen, "the page is frozen");
  assert.ok(seen.draws > 0 && seen.draws <= seen.polls + 1 && seen.requests === 0, JSON.stringify(seen));
}

/** Checks that the view fits a phone and a desktop, and saves pictures of it if asked to. @param {Page} page @param {string} name */
export async function inspect(page, name) {
  const folder = process.env.SCREENSHOTS;
  await agree(page);
  for (const [look, colorScheme, size] of /** @type {const} */ ([
    ["phone", "light", PHONE],
    ["dark", "dark", DESKTOP],
    ["light", "light", DESKTOP],
  ])) {
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme });
    const { excess, red } = await page.evaluate(() => ({
      excess: document.documentElement.scrollWidth - document.documentElement.clientWidth,
      red: Number(/\d+/.exec(getComputedStyle(document.documentElement).backgroundColor)),
    }));
    if (folder) await page.screenshot({ path: path.join(folder, `${name}-${look}.png`) });
    assert.ok(excess <= 0, `${name} is ${excess}px too wide (${look})`);
    assert.equal(red < 128, colorScheme === "dark", `${name} has the wrong background (${look})`);
  }
}
