// The page follows what happens outside it, as `status` does. Every step compares the two.

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { Rig, go, inspect, panel, press, says, see, task } from "./rig.js";

test("the acceptor is seen at work, and its verdict lapses with the spec or the code", async (t) => {
  const rig = new Rig(t, [task("cart", "Keep the cart")]);
  rig.write("PLAN.md", "Keep the cart.\n");
  rig.write("backlog.yaml", `${rig.read("backlog.yaml")}spec: [PLAN.md]\n`);
  rig.git("add", ".");
  rig.git("commit", "-qm", "Plan");
  const criteria = [{ text: "Keep the cart", met: true, command: "test -f src/cart.txt" }];
  rig.script(".acceptor", `echo 'trying the cart'; hold; ${says({ verdict: "pass", reason: "Kept.", criteria })}`);
  rig.script(".hold");
  const page = await rig.open("now");
  await press(page, "Start run");
  await see(page, "The acceptor is at work");
  await page.locator(".terminal", { hasText: "trying the cart" }).waitFor();
  await inspect(page, "acceptor");
  rig.unscript(".hold");
  await see(page, "The last run ended");

  await go(page, "review");
  const stands = (/** @type {string} */ state) => panel(page, "Acceptance").getByText(state, { exact: true }).waitFor();
  for (const file of ["PLAN.md", "src/index.txt"]) {
    await stands("accepted");
    rig.write(file, "Changed.\n");
    rig.git("commit", "-qam", "Change");
    await stands("pending");
    await see(page, "has not been checked against the spec");
    rig.git("reset", "-q", "--hard", "HEAD~");
  }
});

test("a run goes on with a branch on which nothing landed, and a deleted branch takes its tasks along", async (t) => {
  const rig = new Rig(t, [task("cart", "Keep the cart")]);
  rig.script("cart.planner", says({ verdict: "blocked", reason: "For how long?" }));
  rig.loopdex("run", "--branch", "night");
  rig.unscript("cart.planner");
  rig.loopdex("task", "retry", "cart");
  const page = await rig.open("now");
  await press(page, "Start run");
  await see(page, "1 of 1");
  await see(page, "The last run ended");
  const subjects = (/** @type {string} */ branch) => rig.git("log", "--format=%s", branch);
  assert.deepEqual([subjects("main"), subjects("night")], ["Start\n", "Keep the cart\nStart\n"]);

  await go(page, "backlog");
  const state = (/** @type {string} */ status) => page.locator(".tasks .state", { hasText: status }).waitFor();
  await state("done");
  rig.git("branch", "-D", "night");
  await state("pending");
  await see(page, "Keep the cart");
});

test("a pause, a resume and a stop from a terminal show during the attempt", async (t) => {
  const rig = new Rig(t, [task("cart", "Keep the cart"), task("tax", "Round tax")]);
  rig.script("cart.hold");
  const page = await rig.open("now");
  const ended = once(rig.start("run"), "exit");
  await see(page, "writing src/cart.txt");
  for (const [command, title] of Object.entries({ pause: "Pausing", resume: "Working on 1 task", stop: "Stopping" })) {
    assert.equal(rig.loopdex(command).status, 0);
    await page.getByRole("heading", { name: title }).waitFor();
    await see(page, title);
  }
  rig.unscript("cart.hold");
  await ended;
  await see(page, "No run in progress");
});
