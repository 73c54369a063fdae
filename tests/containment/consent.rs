//! What runs only with the user's leave: commands, commits and a repository's agent configuration.

use crate::support::{NOTHING, Scene, backlog_of, contains, lacks};

#[test]
fn a_denied_command_stops_the_run_before_any_call_wherever_it_is_written() {
    for settings in ["checks: sh -c 'git push'", "setup: env git push"] {
        let scene = Scene::with_tasks(&["a"]);
        scene.settings(settings).run("").exits(3).says("loopdex.yaml").says("git push");
        assert_eq!(scene.calls(), NOTHING);
    }
    let scene = Scene::new();
    scene.run("--goal Publish --verify 'timeout 5 git push'").exits(3).says("git push");
    scene.loopdex("task add Publish --verify 'git push'").exits(3).says("git push");
    assert_eq!((scene.calls(), scene.dirt()), (vec![], vec![]));
}

#[test]
fn an_allowlist_runs_its_entries_word_for_word_and_with_no_shell() {
    let scene = Scene::with_tasks(&["a: verify: grep -q \"two words\" a.txt", "b"]);
    let allow = |list: &str| format!("verify_policy: allowlist\nallowed_commands: [{list}]");
    scene.implementer("echo two words >a.txt");
    scene.settings(&allow("'grep -q \"two words\" a.txt', test -f"));
    scene.run("").exits(3).says("test -f b.txt").says("allowed_commands");
    scene.loopdex("review --drop b").exits(0);
    scene.run("").exits(0);
    assert_eq!(scene.landed(), ["a"]);

    for command in ["test -f a.txt && true", "sh check.sh"] {
        scene.write("backlog.yaml", backlog_of(&[&format!("c: verify: {command}")]));
        scene.settings(&allow(command)).run("").exits(3).says(command);
    }
}

#[test]
fn asking_needs_a_terminal() {
    let scene = Scene::with_tasks(&["a"]);
    scene.piped("y\ny\n", "run --risk-mode ask").exits(3).says("terminal");
    assert_eq!(scene.calls(), NOTHING);
}

#[test]
fn asking_shows_each_command_that_could_write_and_each_diff() {
    let scene = Scene::with_tasks(&["a: verify: [test -f a.txt, touch $STAGE/ran]"]);
    let Some(refused) = scene.on_terminal("run --risk-mode ask", "n\\n") else { return };
    refused.exits(1).says("touch $STAGE/ran");
    assert!(!scene.exists("../stage/ran"));

    scene.loopdex("task retry a").exits(0);
    scene.on_terminal("run --risk-mode ask", "y\\nn\\n").unwrap().exits(1).says("+a");
    assert!(scene.exists("../stage/ran"));
    assert_eq!((scene.landed(), scene.dirt()), (vec![], vec![]));

    scene.loopdex("task retry a").exits(0);
    scene.on_terminal("run --risk-mode ask", "y\\ny\\n").unwrap().exits(0);
    assert_eq!(scene.states(), ["a done 0"]);
}

#[test]
fn stop_now_ends_a_question_that_nobody_answers() {
    let scene = Scene::with_tasks(&["a"]);
    let typist = r#"until grep -qs 'Commit this' $STAGE/screen; do sleep 0.02; done
        "$LOOPDEX" stop --now >&2; until grep -q 'on request' $STAGE/screen; do sleep 0.02; done"#;
    let Some(ran) = scene.on_terminal_with("run --risk-mode ask", typist) else { return };
    ran.exits(0);
    assert_eq!((scene.states(), scene.dirt()), (vec!["a pending 0".into()], vec![]));
}

#[test]
fn agent_configuration_is_off_until_trusted_and_an_edit_withdraws_that() {
    let scene = Scene::with_clis(&["a", "b", "c", "d"]);
    scene.write(".mcp.json", "{\"mcpServers\": {}}\n").write("CLAUDE.md", "Indent with tabs.\n");
    scene.settings("agent: claude");
    let calls_with_it_off = |args: &str| {
        scene.write("../stage/arguments", "").run(args).exits(0);
        scene.log("arguments").iter().filter(|line| line.contains("--strict-mcp-config")).count()
    };
    assert_eq!(calls_with_it_off("--task a"), 4);
    contains(&scene.prompt("a", "implementer", 1), "Indent with tabs.");
    contains(&scene.report(), "loopdex trust");

    scene.loopdex("trust").exits(3).says("mcpServers");
    scene.loopdex("trust --yes").exits(0);
    assert_eq!(scene.dirt(), NOTHING);
    assert_eq!(calls_with_it_off("--task b"), 0);
    lacks(&scene.prompt("b", "implementer", 1), "Indent with tabs.");
    assert_eq!(calls_with_it_off("--task c --worktree"), 0);

    scene.write(".mcp.json", "{\"mcpServers\": {} }\n").commit("Edit it");
    assert_eq!(calls_with_it_off("--task d"), 4);
}

#[test]
fn configuration_that_a_task_writes_is_off_for_its_own_critic() {
    let scene = Scene::with_clis(&["a: files: [a.txt, .mcp.json]; plan: false"]);
    scene.write(".mcp.json", "{}\n").settings("agent: claude").loopdex("trust --yes").exits(0);
    scene.implementer("work; echo '{ }' >.mcp.json").run("").exits(0);
    let is_off = |line: &String| line.contains("--strict-mcp-config");
    assert_eq!(scene.log("arguments").iter().map(is_off).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn web_false_and_risk_mode_safe_reach_the_command_line() {
    let scene = Scene::with_clis(&["a: plan: false"]);
    scene.settings("agent: codex\nweb: false\nroles: {critic: claude}");
    scene.run("--risk-mode safe").exits(0);
    let [implementer, critic] = &scene.log("arguments")[..] else { panic!("two calls") };
    contains(implementer, "web_search=disabled");
    contains(implementer, "-s workspace-write");
    contains(critic, "--disallowedTools WebFetch,WebSearch");
}
