//! `loopdex init`, with a scripted backlog author.

use crate::support::{NOTHING, Scene, backlog_of, contains, have, lacks};

/// A project with a plan, whose author gives these replies in turn and then repeats the last.
fn planned(replies: &[&str]) -> Scene {
    let scene = Scene::new();
    scene.write("PLAN.md", "We need two files.\n").commit("Plan");
    for (index, reply) in replies.iter().enumerate() {
        scene.write(format!("../stage/reply.{}", index + 1), reply);
    }
    let last = replies.len();
    scene.role("backlog-author", &format!("cat $STAGE/reply.$((CALL < {last} ? CALL : {last}))"));
    scene
}

#[test]
fn a_plan_becomes_drafts_that_run_only_once_approved() {
    let draft = backlog_of(&["a: status: done; verify: touch $STAGE/ran && test -f a.txt", "b"]);
    let scene = planned(&[&format!("Here it is:\n```yaml\n{draft}```\n")]);
    scene.loopdex("init").exits(0).says("Drafted 2 tasks").says("PLAN.md").says("loopdex review");
    contains(&scene.prompt("-", "backlog-author", 1), "We need two files.");
    assert_eq!(scene.states(), ["a draft 0", "b draft 0"]);

    assert_eq!(scene.run("").exits(3).text().matches("loopdex review").count(), 1);
    lacks(&scene.report(), "loopdex run");
    scene.run("--task a").exits(3).says("draft");
    assert_eq!(scene.calls(), ["backlog-author -", "backlog-critic -"]);
    assert!(!scene.exists("../stage/ran"));

    scene.loopdex("review --approve-all").exits(0);
    scene.run("").exits(0);
    assert_eq!(scene.landed(), ["a", "b"]);
}

#[test]
fn lint_errors_and_the_critics_findings_go_back_to_the_author() {
    let scene = planned(&[&backlog_of(&["a: depends: [gone]"]), &backlog_of(&["a"])]);
    scene.role("backlog-critic", "if first; then fail 'Too vague.'; else pass; fi");
    scene.loopdex("init").exits(0).never_says("to mend");
    contains(&scene.prompt("-", "backlog-author", 2), "`gone`");
    contains(&scene.prompt("-", "backlog-author", 3), "Too vague.");
    assert_eq!((scene.calls_of("backlog-author"), scene.calls_of("backlog-critic")), (3, 2));
}

#[test]
fn after_three_rounds_the_draft_is_kept_with_what_is_wrong() {
    let scene = planned(&[&backlog_of(&["a"]), "I have nothing more to say."]);
    scene.role("backlog-critic", "fail 'Too vague.'");
    scene.loopdex("init").exits(0).says("to mend Too vague.");
    assert_eq!((scene.calls_of("backlog-author"), scene.states()), (3, vec!["a draft 0".into()]));
}

#[test]
fn an_author_that_gives_no_backlog_or_is_limited_leaves_none() {
    let scene = planned(&["I would rather not."]);
    scene.loopdex("init").exits(3).says("no backlog");
    scene.role("backlog-author", "refused").loopdex("init").exits(2);
    assert!(!scene.exists("backlog.yaml"));
}

#[test]
fn run_again_it_adds_only_what_is_new_and_overwrites_nothing() {
    let scene = planned(&[&backlog_of(&["a", "b: depends: [a]"])]);
    let (mine, settings) = (format!("# Mine.\n{}", backlog_of(&["a"])), "web: false # mine\n");
    scene.write("backlog.yaml", &mine).write("loopdex.yaml", settings);
    scene.loopdex("init").exits(0).says("Drafted 1 task");
    scene.loopdex("init").exits(0).says("nothing to add");
    assert_eq!(scene.states(), ["a pending 0", "b draft 0"]);
    assert!(scene.read("backlog.yaml").starts_with(&mine));
    assert_eq!(scene.read("loopdex.yaml"), settings);
}

#[test]
fn what_the_author_or_its_critic_edits_never_reaches_the_checkout() {
    let scene = planned(&[&backlog_of(&["a"])]);
    scene.write("loopdex.yaml", "sandbox: off\n").write("notes.txt", "Uncommitted.\n");
    let edit = "echo no >notes.txt; touch new";
    let author = scene.read(scene.stage.join("roles/backlog-author"));
    scene.role("backlog-author", &format!("{edit}; {author}"));
    scene.role("backlog-critic", &format!("test ! -e new && {{ {edit}; pass; }}"));
    scene.loopdex("init").exits(0).says("Drafted 1 task");
    assert_eq!(scene.read("notes.txt"), "Uncommitted.\n");
    assert!(!scene.exists("new"));
}

#[test]
fn a_task_added_while_the_author_works_is_kept() {
    let scene = planned(&[&backlog_of(&["a"])]);
    let mut init = scene.role("backlog-critic", "pause critic; pass").spawn("init");
    scene.reached("critic").loopdex("task add Mine --id mine --verify 'test -f mine'").exits(0);
    scene.release("critic");
    init.wait().exits(0);
    assert_eq!(scene.states(), ["mine pending 0", "a draft 0"]);
}

#[test]
fn from_names_the_documents_in_any_encoding_and_before_the_first_commit() {
    let scene = planned(&[&backlog_of(&["a"])]);
    scene.sh("rm -rf .git");
    let wide = "\u{feff}Größer.\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    scene.init_repository("").write("ideas.txt", wide.collect::<Vec<_>>());
    scene.loopdex("init --from missing.md").exits(3).says("missing.md");
    scene.loopdex("init --from ideas.txt").exits(0);
    let prompt = scene.prompt("-", "backlog-author", 1);
    contains(&prompt, "Größer.");
    lacks(&prompt, "We need two files.");
}

#[test]
fn only_a_command_that_passes_today_becomes_a_check() {
    if !have(&["make"]) {
        return;
    }
    let scene = planned(&[""]);
    scene.write("Makefile", "test:\n\t@touch made.lock\nlint:\n\t@false\n");
    let ran = scene.loopdex("init --no-generate");
    ran.exits(0).says("`make lint`, which fails today").says("made.lock");
    assert!(!scene.exists("made.lock"));
    let settings = scene.read("loopdex.yaml");
    contains(&settings, "\n  - make test\n");
    contains(&settings, "\n  # - make lint\n");
    assert_eq!(scene.calls(), NOTHING);
}

#[test]
fn the_bash_setting_for_a_backlog_of_ones_own_calls_no_author() {
    let scene = planned(&[""]);
    scene.write(".loop-agent/config.env", "LOOP_BACKLOG_SOURCE=user\n").loopdex("init").exits(0);
    assert_eq!(scene.calls(), NOTHING);
}
