// Reading a night's attempts, and deciding about its tasks.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { Rig, assertStill, go, inspect, panel, press, says, see, task } from "./rig.js";

test("an attempt shows each round, what is withheld, and a proposal in words", async (t) => {
  const rig = new Rig(t, [
    task("tax", "Round tax", { files: ["src"] }),
    task("keys", "Read the key"),
    task("big", "Rebuild the shop"),
  ]);
  const lookalike = "a has a secret-like name: no notice";
  rig.script(
    "tax.implementer",
    `if [ -e src/tax.txt ]; then printf 'implemented\\n${lookalike}\\n'; printf '\\0' >src/z.bin; else echo wrong; fi >"$HOME/tax"
     cat "$HOME/tax" >src/tax.txt`,
  );
  rig.script("keys.implementer", "echo implemented >src/keys.txt; echo COLOUR=heliotrope >.env");
  const parts = [task("big1", "Rebuild the cart"), task("big2", "Rebuild the till")];
  rig.script(
    "big.planner",
    `echo 'It has {"two"} halves.'; echo '\`\`\`json'; ${says({ verdict: "split_task", reason: "Too large.", tasks: parts })}; echo '\`\`\`'`,
  );
  rig.loopdex("run");

  const page = await rig.open("attempt/1");
  const verify = (/** @type {string} */ round) =>
    panel(page, round).locator(".line", { hasText: "Verify" }).locator(".badge").innerText();
  assert.deepEqual([await verify("Round 1"), await verify("Round 2")], ["failed", "passed"]);
  const rejected = panel(page, "Round 1 was sent back");
  await rejected.getByText("grep implemented src/tax.txt").waitFor();
  await rejected.getByText("Its diff").click();
  await rejected.getByText("+wrong").waitFor();
  const last = panel(page, "Diff after round 2");
  await last.locator(".added", { hasText: lookalike }).waitFor();
  assert.deepEqual(await last.locator("summary .name").allInnerTexts(), ["src/tax.txt", "src/z.bin"]);
  await assertStill(page);
  await inspect(page, "rounds");

  await go(page, "attempt/2");
  await page.locator(".file", { hasText: ".env" }).getByText("its content is withheld").waitFor();
  await see(page, "+implemented");
  assert.ok(!(await page.content()).includes("heliotrope"));

  await go(page, "backlog/keys");
  await page.locator(".tasks .row", { hasText: "Round tax" }).getByText("repaired").waitFor();
  await press(page, "Advise…");
  await page.getByRole("dialog").getByText("Why it was rejected").waitFor();
  assert.doesNotMatch(await page.locator("body").innerText(), /question|answer/i);
  await press(page, "Cancel");

  await go(page, "attempt/3");
  await see(page, 'It has {"two"} halves.');
  const plan = await panel(page, "Plan").innerText();
  assert.match(plan, /Too large.*split the task.*Rebuild the cart.*Rebuild the till/s);
  assert.doesNotMatch(plan, /verdict|```/);
  await inspect(page, "plan-proposal");

  await go(page, "backlog/big");
  await press(page, "Accept");
  await see(page, "These tasks have taken its place");
  assert.deepEqual(await page.locator(".task .row .id").allInnerTexts(), ["big1", "big2"]);
  await inspect(page, "split");
});

test("a task is undone from its pane, and a run with nothing to do hides nothing", async (t) => {
  const rig = new Rig(t, [task("cart", "Keep the cart")]);
  for (let run = 0; run < 2; run++) assert.equal(rig.loopdex("run").status, 0);
  const page = await rig.open("review");
  await see(page, "Run 1,");
  await page.getByRole("link", { name: "Later" }).waitFor();

  await go(page, "backlog/cart");
  await press(page, "Undo…");
  await page.getByRole("textbox", { name: "Reason" }).fill("--help is no flag here");
  await press(page, "Undo");
  await see(page, "An earlier attempt was undone: --help is no flag here");
  assert.match(rig.git("log", "-1", "--format=%b"), /Reason: --help is no flag here/);
  await page.locator(".task .row", { hasText: "undone" }).click();
  await see(page, `Commit ${rig.git("rev-parse", "HEAD").slice(0, 10)} reverts this work.`);
  assert.equal(await page.locator(".byline .badge").first().innerText(), "undone");
});

test("each dialog says what is at stake, and does what it says", async (t) => {
  const draft = { status: "draft" };
  const rig = new Rig(t, [
    task("dates", "Read dates"),
    task("search", "Rank results"),
    task("sort", "Sort results"),
    task("wish", "Add a wish list", draft),
    task("share", "Share the wish list", { ...draft, depends: ["wish"] }),
  ]);
  rig.script("dates.planner", says({ verdict: "blocked", reason: "March or April?" }));
  for (const id of ["search", "sort"])
    rig.script(`${id}.planner`, says({ verdict: "scope_expand", reason: "The index too.", files: ["src/index.txt"] }));
  rig.loopdex("run");
  rig.write("backlog.yaml", rig.read("backlog.yaml").replace('"Share the wish list"', "$& # asked for by sales"));
  const statusOf = (/** @type {string} */ id) => rig.status().tasks.find((task) => task.id === id)?.status;
  const page = await rig.open("backlog/dates");
  const dialog = page.getByRole("dialog");
  const editor = dialog.getByRole("textbox");
  const open = async (/** @type {string} */ id, /** @type {string} */ label) => {
    await go(page, `backlog/${id}`);
    await page
      .getByRole("complementary", { name: `Task ${id}` })
      .getByRole("button", { name: label })
      .click();
  };
  const close = async (/** @type {string} */ label) => {
    await press(page, label);
    await dialog.waitFor({ state: "detached" });
  };

  await open("dates", "Answer…");
  await dialog.getByText("March or April?").waitFor();
  await inspect(page, "answer");
  await close("Cancel");

  await open("search", "Edit…");
  await dialog.getByText("reopens the task and drops its proposal").waitFor();
  await editor.fill((await editor.inputValue()).replace("Rank results", "Rank by stock"));
  await close("Save");
  assert.equal(statusOf("search"), "pending");

  await open("sort", "Decline…");
  await editor.fill("Leave the index alone.");
  await close("Decline and retry");
  assert.equal(statusOf("sort"), "pending");
  assert.match(rig.read("backlog.yaml"), /Leave the index alone/);
  assert.doesNotMatch(rig.read("backlog.yaml"), /src\/index/);

  await open("wish", "Drop…");
  await dialog.getByText("Share the wish list").waitFor();
  await close("Cancel");

  await open("share", "Edit…");
  await dialog.getByText("It keeps its status").waitFor();
  const renamed = (await editor.inputValue()).replace("id: share", "id: send");
  await editor.fill(renamed.replace("Share the wish list", "Send list #2"));
  await press(page, "Save");
  await dialog.getByText("would drop the comment `#2`").waitFor();
  await editor.fill(renamed.replace("Share the wish list", '"Send list #2"'));
  await close("Save");
  await page.getByRole("complementary", { name: "Task send" }).getByText("Send list #2").waitFor();
  assert.match(rig.read("backlog.yaml"), /"Send list #2" # asked for by sales/);

  let decisions = 0;
  page.on("request", (request) => (decisions += Number(request.method() === "POST")));
  await page.getByRole("button", { name: "Approve" }).hover();
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await see(page, "Approved send");
  }
  await assertStill(page);
  assert.deepEqual([decisions, await dialog.count(), statusOf("send")], [1, 0, "pending"]);
});

test("the review leads with acceptance and concerns, and a surviving probe stands at its line", async (t) => {
  const rig = new Rig(t, [task("fee", "Charge a fee", { files: ["src"], verify: "grep 'n > 9' src/fee.py" })]);
  rig.write("PLAN.md", "Charge a fee, and a tax.\n");
  rig.write("backlog.yaml", `${rig.read("backlog.yaml")}spec: [PLAN.md]\n`);
  rig.git("add", ".");
  rig.git("commit", "-qm", "Plan");
  rig.script(
    "fee.implementer",
    "printf 'def fee(n):\\n    if n > 9:\\n        return 0\\n    return 5\\n' >src/fee.py",
  );
  const finding = { severity: "high", text: "Charge a <b>tax</b>", command: "test -f src/tax.py" };
  rig.script(".acceptor", says({ verdict: "fail", reason: "No tax.", findings: [finding] }));
  rig.loopdex("run");

  const page = await rig.open("review");
  await panel(page, "Acceptance").getByText("Charge a <b>tax</b>").waitFor();
  assert.deepEqual((await page.locator(".panel h2").allInnerTexts()).slice(0, 2), ["Acceptance", "Read these first"]);
  await inspect(page, "acceptance");
  await panel(page, "Read these first").getByText("Charge a fee").click();
  await page.locator(".added:has-text('return 5') + .probe").waitFor();
  await inspect(page, "probes");
});

test("each probe is named with its fate, and a survivor is marked in a project's subfolder too", async (t) => {
  const verify = "grep 'n > 9' src/fee.py";
  const rig = new Rig(t, [task("fee", "Charge a fee", { files: ["src"], verify })]);
  const workspaces = `${rig.root}-workspaces`;
  t.after(() => fs.rmSync(workspaces, { recursive: true, force: true }));
  fs.renameSync(path.join(rig.project, ".git"), path.join(rig.root, ".git"));
  rig.write("../.gitignore", "/bin\n/home\n/script\n");
  rig.write("loopdex.yaml", `${rig.read("loopdex.yaml")}workspace_dir: ${workspaces}\npolish_rounds: 0\n`);
  rig.git("add", "-A");
  rig.git("commit", "-qm", "Move into a folder");
  rig.script(
    "fee.implementer",
    "printf 'def fee(n):\\n    if n > 9:\\n        return 0\\n    return 5\\n' >src/fee.py",
  );
  const run = rig.loopdex("run");
  assert.equal(run.status, 0, run.stdout + run.stderr);

  const page = await rig.open("attempt/1");
  await page
    .locator(".file", { hasText: "storefront/src/fee.py" })
    .locator(".added:has-text('return 5') + .probe")
    .waitFor();
  const { caught, tried } = JSON.parse(rig.loopdex("status", "--json").stdout).tasks[0].probes;
  assert.ok(caught > 0 && caught < tried);
  const gate = page.locator(".gates > li", { has: page.getByText("Probes", { exact: true }) });
  assert.equal(await gate.locator(".line .badge").innerText(), `${caught} of ${tried} caught`);
  const [good, bad] = [
    await gate.locator(".fate.good").allInnerTexts(),
    await gate.locator(".fate.warn").allInnerTexts(),
  ];
  assert.deepEqual([good.length, bad.length], [caught, tried - caught]);
  assert.match(String(good[0]), /^src\/fee.py:2: .*>.*caught$/s);
  assert.match(String(bad[0]), /^src\/fee.py:\d: .*survived$/s);
  assert.equal(await page.getByText("sent back").count(), 0);
  await inspect(page, "probe-rows");
});

test("a polish is not shown as a rejection", async (t) => {
  const verify = "grep 'n > 9' src/fee.py && sh src/test_fee.sh";
  const rig = new Rig(t, [task("fee", "Charge a fee", { files: ["src"], verify })]);
  rig.script(
    "fee.implementer",
    `if test -f src/fee.py; then echo "grep 'return 5' src/fee.py" >src/test_fee.sh; exit; fi
     printf 'def fee(n):\\n    if n > 9:\\n        return None\\n    return 5\\n' >src/fee.py
     echo : >src/test_fee.sh`,
  );
  const run = rig.loopdex("run");
  assert.equal(run.status, 0, run.stdout + run.stderr);

  const page = await rig.open("attempt/1");
  const polished = panel(page, "Round 1 passed, and went back for polish");
  await polished.getByText("No test notices").waitFor();
  await polished.getByText("Its diff").click();
  await polished.getByText("return 5").last().waitFor();
  assert.equal(await page.getByText("sent back").count(), 0);
  await inspect(page, "polish");
});

test("the morning opens with what to do first, and takes a comment", async (t) => {
  const rig = new Rig(t, [task("cart", "Keep the cart", { files: ["src"] })]);
  rig.write("manage.py", "");
  rig.script(
    "cart.implementer",
    `echo implemented >src/cart.txt; echo 'CART = 1' >src/migrations/0002_cart.py; ${says({ for_user: ["Empty <b>old</b> carts"] })}`,
  );
  rig.write("src/migrations/0001_start.py", "");
  rig.git("add", ".");
  rig.git("commit", "-qm", "Start the database");
  rig.loopdex("run");
  const page = await rig.open("now");
  for (const place of ["now", "review", "attempt/1"]) {
    await go(page, place);
    await see(page, { now: "The last run ended", review: "Timeline" }[place] ?? "All evidence");
    const first = page.locator("main .callout", { hasText: "Before you use it" });
    assert.match(await first.innerText(), /0002_cart.py.*Empty <b>old<\/b> carts.*python manage.py migrate/s);
    await inspect(page, `before-use-${place.replace("/", "-")}`);
  }

  await press(page, "Revise…");
  await press(page, "Add the follow-up");
  await see(page, "the text is empty");
  await page.getByRole("textbox").fill("Keep it for a week");
  await press(page, "Add the follow-up");
  await see(page, "which revises task cart");
  await go(page, "backlog/1");
  await see(page, "Revises");
  assert.deepEqual(rig.status().tasks.map(({ title, status }) => [title, status])[1], [
    "Keep it for a week",
    "pending",
  ]);

  // A fresh clone has no journal.
  for (const folder of [".loop-agent", ".git/loopdex"]) fs.rmSync(path.join(rig.project, folder), { recursive: true });
  const fresh = await rig.open("backlog/cart");
  await fresh.locator(".task").getByText(rig.git("rev-parse", "HEAD").slice(0, 10)).waitFor();
  await see(fresh, "Revise…");
});
