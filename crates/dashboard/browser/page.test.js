// The page itself: empty, by keyboard, with hostile text, and at size.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig, assertStill, inspect, press, see, task, until } from "./rig.js";

test("an empty project says what to do, and a new or broken backlog shows at once", async (t) => {
  const rig = new Rig(t, null);
  const page = await rig.open("review");
  await see(page, "Nothing to review");
  await page.keyboard.press("1");
  await see(page, "loopdex init");
  await inspect(page, "empty");
  await page.keyboard.press("2");
  rig.write("backlog.yaml", "tasks: [");
  await see(page, "A file needs mending");
  rig.write("backlog.yaml", "tasks:\n  - {id: a, title: The first task, verify: make}\n");
  await see(page, "The first task");
});

test("the browser is opened without the token on its command line, and a busy port is explained", async (t) => {
  const rig = new Rig(t, [task("cart", "Keep the cart")]);
  rig.write("../opened", "");
  for (const opener of ["xdg-open", "open"]) rig.write(`../bin/${opener}`, '#!/bin/sh\necho "$1" >"$HOME/../opened"\n');
  const address = new URL((await rig.serve([])).address);
  await until(() => rig.read("../opened") !== "", "a browser was opened");
  const opened = rig.read("../opened").trim();
  assert.ok(!opened.includes(String(address.searchParams.get("token"))));
  assert.equal((await fetch(opened)).url, address.href);
  const second = rig.loopdex("dashboard", "--no-open", "--port", address.port);
  assert.deepEqual([second.status, second.stdout], [3, ""]);
  assert.match(second.stderr, /already in use/);
});

test("drafts are filtered, edited, approved and dropped by keyboard alone", async (t) => {
  const draft = {
    status: "draft",
    description: "Customers ask for it every week.",
    criteria: ["The total never goes below zero"],
  };
  const rig = new Rig(t, [
    task("cart", "Keep the cart"),
    task("refund", "Refund part of an order", draft),
    task("wish", "Add a wish list", draft),
  ]);
  const page = await rig.open("now");
  const { keyboard } = page;
  const focused = () => page.evaluate(() => document.activeElement?.textContent);
  const activate = async (/** @type {string} */ label) => {
    await page.getByRole("button", { name: label, exact: true }).waitFor();
    for (let presses = 0; (await focused()) !== label; presses++) {
      assert.ok(presses < 40, `Tab does not reach ${label}`);
      await keyboard.press("Tab");
    }
    await keyboard.press("Enter");
  };
  await see(page, "No run yet");
  await keyboard.press("2");
  await see(page, "grep implemented src/wish.txt");
  await inspect(page, "backlog");
  await keyboard.press("/");
  await keyboard.type("ORDER part");
  await see(page, "1 of 3 tasks");
  for (const key of ["Tab", "j", "Enter"]) await keyboard.press(key);
  await see(page, "The total never goes below zero");
  await inspect(page, "draft");

  await activate("Edit…");
  await keyboard.press("Control+End");
  await keyboard.type("  depends: [nothing]");
  await keyboard.press("Escape");
  await activate("Save");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await see(page, "Cannot be approved");
  assert.equal(await page.getByRole("button", { name: "Approve" }).count(), 0);
  await activate("Edit…");
  const editor = page.getByRole("textbox", { name: "Edit task refund" });
  const text = await editor.inputValue();
  await editor.fill(`${text}  notes: [`);
  await activate("Save");
  await page.getByRole("alert").getByText("error").waitFor();
  assert.equal(await editor.inputValue(), `${text}  notes: [`);
  await inspect(page, "edit");
  await editor.fill(text.replace("nothing", "cart"));
  await activate("Save");
  await activate("Approve");
  await see(page, "Approved refund");
  assert.match(String(await focused()), /^pendingrefundRefund part of an order/);

  await keyboard.press("/");
  await keyboard.press("Control+A");
  await keyboard.type("wish");
  for (const key of ["Tab", "j", "Enter"]) await keyboard.press(key);
  await activate("Drop…");
  await activate("Drop");
  await see(page, "No task matches");
  assert.deepEqual(
    rig.status().tasks.map(({ id, status, depends }) => [id, status, depends]),
    [
      ["cart", "pending", []],
      ["refund", "pending", ["cart"]],
    ],
  );
});

test("titles, output, diffs and verdicts stay text, and secrets stay out", async (t) => {
  const markup = "<img src=/x onerror=alert(1)><script>alert(2)</script><b>bold</b>";
  const secret = ["gh", "p_", "R8mZ2qLx7Vt4", "Nc9Kb3Wd6Yf1", "Hs5Jg0Pe2Ua7"].join("");
  const rig = new Rig(t, [
    task("a", markup),
    task("b", "W".repeat(150), { status: "draft", depends: ["a"], description: `${markup} ${secret}` }),
  ]);
  rig.script("a.hold");
  rig.script("a.planner", `echo '${markup}'`);
  rig.script(
    "a.implementer",
    `echo '${markup} ${secret}'; printf 'implemented\\n${markup}\\n++ b/forged\\n' >src/a.txt; hold`,
  );
  rig.script("a.critic", `echo '${JSON.stringify({ verdict: "pass", reason: markup })}'`);
  const page = await rig.open("now");
  const isText = async (/** @type {string} */ selector) => {
    await page.locator(selector, { hasText: markup }).first().waitFor();
    assert.equal(await page.locator("main :is(img, script, b)").count(), 0);
    assert.ok(!(await page.content()).includes(secret));
    await inspect(page, "hostile");
  };
  await press(page, "Start run");
  await isText(".terminal");
  rig.unscript("a.hold");
  await see(page, "The last run ended");
  await page.keyboard.press("3");
  await isText(".bar");
  await page.locator(".bar").click();
  for (const selector of ["h1", ".plan-text", ".diff .added", ".judgement"]) await isText(selector);
  // Not `innerText`, which is empty until the browser has drawn that part of the diff.
  assert.equal(await page.locator(".diff .added").last().textContent(), "+++ b/forged");
  await page.keyboard.press("2");
  await page.getByRole("link", { name: "WWW" }).click();
  await isText(".task");
  await press(page, "Graph");
  await isText(".node");
});

test("with every fold open the page holds still, and a fold that is shut stays shut", async (t) => {
  const rig = new Rig(t, [task("cart", "Keep the cart")], { checks: ["cat src/index.txt"] });
  assert.equal(rig.loopdex("run").status, 0);
  const page = await rig.open("attempt/1");
  await see(page, "+cart is implemented");
  const shut = page.locator("details:not([open]) > summary");
  let opened = 0;
  for (; (await shut.count()) > 0; opened++) {
    await shut.first().click();
    await page.waitForFunction(() => !document.querySelector("details[open] > summary:only-child"));
    await page.getByText("Loading…").waitFor({ state: "detached" });
    if (opened === 0) await assertStill(page);
  }
  assert.ok(opened > 10, `only ${opened} folds`);
  await assertStill(page);

  await page.locator(".gates summary").first().click();
  await assertStill(page);
  assert.equal(await shut.count(), 1);
  for (const [key, text] of Object.entries({ 1: "The last run ended", 2: "1 task", 3: "Timeline" })) {
    await page.keyboard.press(key);
    await see(page, text);
    await assertStill(page);
  }
});

test("2,000 tasks and a diff of 10,000 lines are all within reach", async (t) => {
  const depends = (/** @type {number} */ n) =>
    n % 40 === 0 ? [] : [`t${n - 1 - (n % 3 === 0 && n % 40 > 2 ? 2 : 0)}`];
  const rig = new Rig(
    t,
    Array.from({ length: 2000 }, (_, n) => task(`t${n}`, `Task number ${n}`, { depends: depends(n) })),
  );
  rig.script("t0.implementer", "seq -f 'line %g is implemented' 10000 >src/t0.txt");
  const run = rig.loopdex("run", "--task", "t0");
  assert.equal(run.status, 0, run.stdout + run.stderr);
  const page = await rig.open("now");
  await see(page, "1 of 2000");
  const timed = async (
    /** @type {string} */ what,
    /** @type {() => Promise<unknown>} */ act,
    /** @type {string} */ selector,
  ) => {
    const started = Date.now();
    await act();
    await page.waitForFunction((wanted) => document.querySelector(wanted), selector);
    t.diagnostic(`${what}: ${Date.now() - started} ms`);
  };

  await timed("the list", () => page.keyboard.press("2"), ".tasks .row");
  assert.equal(await page.locator(".tasks .row").count(), 200);
  await page.locator(".more").click();
  await see(page, "Task number 399");
  await timed("the filter", () => page.locator("#filter").fill("number 1999"), ".row[href$=t1999]");
  await page.locator("#filter").fill("");
  await timed("the graph", () => page.locator(".segments button").last().click(), ".node");
  assert.equal(await page.locator(".node").count(), 2000);
  await inspect(page, "large-graph");

  await timed("the diff", () => page.evaluate(() => (location.hash = "#/attempt/1")), ".diff .added");
  assert.equal(await page.locator(".diff .added").count(), 10_000);
  // A page that rebuilt its diff on each poll would stall, and lose the reader's selection.
  const changes = page.evaluate(
    () =>
      new Promise((resolve) => {
        let seen = 0;
        new MutationObserver((records) => (seen += records.length)).observe(
          /** @type {Node} */ (document.querySelector(".diff")?.closest(".panel")),
          { subtree: true, childList: true },
        );
        setTimeout(() => resolve(seen), 2500);
      }),
  );
  assert.equal(await changes, 0);
  const last = page.locator('.diff [data-after="10000"]');
  await last.scrollIntoViewIfNeeded();
  assert.equal(await last.textContent(), "+line 10000 is implemented");
});
