// Runs, from the dry run to the morning after.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig, inspect, press, says, see, task, until } from "./rig.js";

test("a night is started, watched, paused, reviewed and partly undone", async (t) => {
  const rig = new Rig(
    t,
    [
      task("cart", "Keep the cart across sessions"),
      task("tax", "Round tax per line, not per order"),
      task("dates", "Read delivery dates such as 03/04"),
      task("search", "Rank search results by stock"),
      task("coupon", "Stack coupons on sale prices", { depends: ["cart", "tax"] }),
      task("mail", "Send the receipt by mail", { depends: ["tax"] }),
      task("refund", "Refund part of an order", { depends: ["coupon", "dates"], status: "draft" }),
    ],
    { jobs: 2, checks: ["test -f src/index.txt"] },
  );
  for (const id of ["cart", "tax"]) rig.script(`${id}.hold`);
  rig.script("dates.planner", says({ verdict: "blocked", reason: "Is 03/04 in March or in April?" }));
  rig.script(
    "search.planner",
    says({ verdict: "scope_expand", reason: "The index must change too.", files: ["src/index.txt"] }),
  );
  rig.script("mail.implementer", "echo unfinished >src/mail.txt");
  rig.script(
    "tax.critic",
    says({
      verdict: "pass",
      reason: "Each line is rounded.",
      findings: [{ severity: "low", text: "Negative totals are untested.", file: "src/tax.txt", line: 1 }],
    }),
  );
  const page = await rig.open("now");

  await see(page, "No run yet");
  await inspect(page, "now-before");
  await press(page, "Dry run");
  await see(page, "grep implemented src/cart.txt");
  await inspect(page, "dry-run");
  assert.equal(rig.status().stop_reason, null);
  await press(page, "Start run");
  await see(page, "writing src/cart.txt");
  await see(page, "writing src/tax.txt");
  await inspect(page, "now");

  await press(page, "Pause");
  await see(page, "The run pauses");
  for (const id of ["cart", "tax"]) rig.unscript(`${id}.hold`);
  await page.getByRole("heading", { name: "Paused" }).waitFor();
  assert.equal(rig.status().tasks.filter(({ status }) => status === "done").length, 2);
  await press(page, "Resume");
  await see(page, "The last run ended");
  await inspect(page, "now-after");

  await page.getByRole("link", { name: "Review", exact: true }).click();
  await see(page, "Is 03/04 in March or in April?");
  assert.deepEqual([await page.locator(".lane").count(), await page.locator(".bar").count()], [2, 6]);
  await inspect(page, "review");

  const gate = (/** @type {string} */ name) =>
    page
      .locator(".gates .line", { has: page.getByText(name, { exact: true }) })
      .locator(".badge")
      .last()
      .innerText();
  await page.locator(".bar", { hasText: "mail" }).click();
  await see(page, "Failed at verify");
  await see(page, "+unfinished");
  assert.deepEqual([await gate("Guards"), await gate("Verify")], ["passed", "failed"]);
  assert.equal(await page.getByRole("button", { name: "Undo…" }).count(), 0);
  await inspect(page, "attempt-failed");

  await page.goBack();
  await page.locator(".bar", { hasText: "tax" }).click();
  for (const text of ["Leave every other file alone.", "+tax is implemented", "Negative totals are untested."])
    await see(page, text);
  assert.deepEqual([await gate("Verify"), await gate("Proof"), await gate("Critic")], ["passed", "proven", "passed"]);
  await page
    .locator(".gates summary", { has: page.getByText("passes") })
    .first()
    .click();
  await page.locator(".gates .output", { hasText: "tax is implemented" }).waitFor();
  await inspect(page, "attempt");
  await press(page, "Undo…");
  await press(page, "Undo");
  await see(page, "undo them first");
  await press(page, "Cancel");

  await page.getByRole("link", { name: "Backlog" }).click();
  await press(page, "Graph");
  await page.locator(".node.bad", { hasText: "dates" }).waitFor();
  assert.deepEqual([await page.locator(".node.good").count(), await page.locator(".canvas path").count()], [3, 5]);
  await inspect(page, "graph");
  await press(page, "List");
  await page.getByRole("link", { name: "Rank search results" }).click();
  await page.locator(".diff .added", { hasText: "src/index.txt" }).waitFor();
  await inspect(page, "proposal");
  await press(page, "Accept");
  await see(page, "Applied the scope_expand proposal");
  assert.match(rig.read("backlog.yaml"), /src\/index\.txt/);
  await page.getByRole("link", { name: "Read delivery dates" }).click();
  await page.getByRole("heading", { name: "Read delivery dates" }).waitFor();
  await press(page, "Answer…");
  await page.getByRole("textbox", { name: "Answer task dates" }).fill("The day comes first.");
  await press(page, "Answer and retry");
  await see(page, "Answer: The day comes first.");
  await page.getByRole("link", { name: "Send the receipt" }).click();
  await page.getByRole("heading", { name: "Send the receipt" }).waitFor();
  await press(page, "Retry");
  await see(page, "Task mail is pending");

  await page.getByRole("link", { name: "Review", exact: true }).click();
  await page.locator(".bar", { hasText: "coupon" }).click();
  await press(page, "Undo…");
  await press(page, "Undo");
  await see(page, "Task coupon is open again");
  assert.match(rig.git("log", "-1", "--format=%s"), /^Revert "Stack coupons/);

  // The dashboard is still up, and must hold nothing that a run in a terminal needs.
  for (const part of ["dates.planner", "search.planner", "mail.implementer"]) rig.unscript(part);
  const again = rig.loopdex("run");
  assert.equal(rig.status().tasks.filter(({ status }) => status === "done").length, 6, again.stdout + again.stderr);
  await page.getByRole("link", { name: "Review", exact: true }).click();
  await see(page, "Run 2,");
  await page.getByRole("link", { name: "Earlier" }).click();
  await see(page, "Run 1,");
});

test("a run says why it did not start, and once started outlives the server", async (t) => {
  const rig = new Rig(t, [task("cart", "Keep the cart")]);
  rig.script("cart.hold");
  rig.write("src/index.txt", "an uncommitted edit\n");
  const { address, interrupt } = await rig.serve();
  const page = await rig.open("now", address);
  await press(page, "Start run");
  await page.locator(".callout", { hasText: /did not start.*src\/index\.txt/s }).waitFor();
  await inspect(page, "not-started");

  rig.git("commit", "-qam", "Edit");
  await page.getByText("did not start").waitFor({ state: "detached" });
  await press(page, "Start run");
  await see(page, "writing src/cart.txt");
  await interrupt();
  await see(page, "Not connected");
  await page.close();
  rig.unscript("cart.hold");
  await until(() => rig.status().stop_reason === "done", "the run finished");
  assert.equal(rig.git("show", "HEAD:src/cart.txt"), "cart is implemented\n");
});

test("a run goes on with its branch, and a pause or a stop shows at once", async (t) => {
  const rig = new Rig(t, [task("cart", "Keep the cart"), task("tax", "Round tax"), task("mail", "Send mail")]);
  rig.loopdex("run", "--branch", "night", "--task", "cart");
  rig.script("tax.hold");
  const page = await rig.open("now");
  const phase = (/** @type {string} */ name) => page.getByRole("heading", { name }).waitFor();
  await press(page, "Dry run");
  await see(page, "2 tasks would run");
  await press(page, "Start run");
  await see(page, "The run goes on with night");
  await see(page, "writing src/tax.txt");

  await press(page, "Pause");
  await phase("Pausing");
  await page.reload();
  await phase("Pausing");
  await press(page, "Resume");
  await phase("Working on 1 task");
  await press(page, "Stop…");
  await press(page, "Finish, then stop");
  await page.reload();
  await phase("Stopping");
  rig.unscript("tax.hold");
  await phase("No run in progress");
  const subjects = (/** @type {string} */ branch) => rig.git("log", "--format=%s", branch);
  assert.deepEqual([subjects("main"), subjects("night")], ["Start\n", "Round tax\nKeep the cart\nStart\n"]);
});

test("a sign-in shows that it waits, and can be cancelled", async (t) => {
  const rig = new Rig(t, null);
  rig.write(
    "../bin/codex",
    `#!/bin/sh
case "$*" in
  --version) echo codex-cli 0.177.3 ;;
  login) echo $$ >"$HOME/pid"; sleep 600 ;;
  *) exit 1 ;;
esac\n`,
  );
  const page = await rig.open("agents");
  await press(page, "Sign in to Codex");
  await see(page, /^Waiting for \d+s$/);
  await page.reload();
  await see(page, /^Waiting for \d+s$/);
  await inspect(page, "signing-in");
  await press(page, "Cancel");
  await page.getByRole("button", { name: "Sign in to Codex" }).waitFor();
  assert.throws(() => process.kill(Number(rig.read("../home/pid")), 0), /ESRCH/);
});

test("a limit counts down, and the run can be stopped", async (t) => {
  const rig = new Rig(t, [task("cart", "Keep the cart")]);
  rig.script("cart.planner", "echo 'The usage limit is reached.' >&2; echo 'retry-after: 5400' >&2; exit 75");
  const page = await rig.open("now");
  await press(page, "Start run");
  await page
    .getByRole("timer")
    .filter({ hasText: /^1h (2|3)\dm$/ })
    .waitFor();
  await inspect(page, "limit");
  await press(page, "Stop…");
  await press(page, "Stop now");
  await see(page, "The last run ended");
  assert.equal(rig.status().stop_reason, "stopped");
});

test("signing in shows only whether it worked, and spend stands against the budget", async (t) => {
  const rig = new Rig(t, [task("cart", "Keep the cart", { plan: false })], { agent: "claude", budget_usd: 5 });
  const result = {
    type: "result",
    subtype: "success",
    is_error: false,
    result: "VERDICT: PASS",
    total_cost_usd: 0.75,
    usage: { input_tokens: 9000, output_tokens: 1000 },
  };
  rig.write(
    "../bin/claude",
    `#!/bin/sh
case "$*" in
  --version) echo 2.1.358 ;;
  "auth status") test -e "$HOME/login" ;;
  "auth login") echo "vendor-output"; echo "vendor-output" >&2; : >"$HOME/login" ;;
  *) cat >/dev/null; test -e src/cart.txt || echo implemented >src/cart.txt; ${says(result)} ;;
esac\n`,
  );
  rig.write("../bin/codex", '#!/bin/sh\ntest "$1" = --version && echo "codex-cli 0.177.3"\n');
  const page = await rig.open("agents");
  const card = (/** @type {string} */ name) => page.getByRole("region", { name });
  await card("Claude Code").getByText("signed out").waitFor();
  await card("Gemini CLI").getByText("not installed").waitFor();
  const answer = page.waitForResponse("**/api/sign-in");
  await press(page, "Sign in to Claude Code");
  assert.equal(await (await answer).text(), '{"succeeded":true}');
  await card("Claude Code").getByText("signed in").waitFor();
  await press(page, "Sign in to Codex");
  await see(page, "Signing in to Codex did not succeed");
  await inspect(page, "agents");
  rig.write(
    "../bin/codex",
    '#!/bin/sh\ncase "$*" in --version) echo "codex-cli 0.177.3" ;; login) ;; *) exit 1 ;; esac\n',
  );
  const givenUp = page.waitForResponse("**/api/sign-in");
  await press(page, "Sign in to Codex");
  assert.equal(await (await givenUp).text(), '{"succeeded":false}');

  await page.getByRole("link", { name: "Now" }).click();
  await press(page, "Start run");
  await see(page, "$1.50 of $5.00");
  await see(page, "2 calls · 20K tokens");
});
