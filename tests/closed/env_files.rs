//! The project's own ignored secrets.

use super::SECRET;
use crate::support::{NOTHING, Scene, contains, lacks};

fn with_env_file(task: &str) -> Scene {
    let scene = Scene::with_tasks(&[task]);
    scene.write(".gitignore", ".env\n").settings("repair_rounds: 0");
    scene.write(".env", format!("DB_PASSWORD=postgres\nSMTP_PASSWORD={SECRET}\n"));
    scene.write(scene.stage.join("secret"), SECRET);
    scene
}

#[test]
fn agents_see_a_mask_and_are_told_while_commands_get_the_real_file() {
    let scene = with_env_file("a: verify: test -f a.txt && grep -qFf $STAGE/secret .env");
    for (role, then) in [("planner", ":"), ("implementer", "touch .env; work"), ("critic", "pass")]
    {
        scene.role(role, &format!("cat .env >$STAGE/{role}; {then}"));
    }
    scene.run("").exits(0).never_says("concern");
    for role in ["planner", "implementer", "critic"] {
        assert_eq!(scene.log(role), ["DB_PASSWORD=postgres", "SMTP_PASSWORD=[REDACTED]"]);
        contains(&scene.prompt("a", role, 1), "in place of the secret values in .env");
    }
    contains(&scene.read(".env"), SECRET);
}

#[test]
fn a_value_from_it_is_rejected_in_a_diff_and_masked_in_all_that_is_kept() {
    for deed in ["cp $STAGE/secret a.txt", "verdict blocked \"Is $(cat $STAGE/secret) right?\""] {
        let scene = with_env_file("a: verify: cut -d= -f2 .env && test -f a.txt");
        let ran = scene.implementer(deed).run("-i 1");
        lacks(&ran.exits(1).text(), SECRET);
        assert_eq!(scene.landed(), NOTHING);
        lacks(
            &scene
                .sh("cat backlog.yaml; git log --all -p; find .loop-agent -type f -exec cat {} +"),
            SECRET,
        );
    }
}

#[test]
fn no_mask_outlives_a_crash_or_is_restored_over_the_users_file() {
    let scene = with_env_file("a: verify: test -f a.txt && grep -qFf $STAGE/secret .env");
    let mut run =
        scene.implementer("work; if first; then echo X=1 >>.env; pause work; fi").spawn("run");
    scene.reached("work");
    run.kill();
    scene.run("").exits(0);
    scene.loopdex("restore loop-1");
    contains(&scene.read(".env"), SECRET);
}

#[test]
fn a_file_of_one_secret_is_masked_and_a_value_that_the_repository_has_is_not() {
    let scene = Scene::with_tasks(&["a"]);
    let public = "DB_PASSWORD=shop_development_2\n";
    scene.write(".gitignore", ".env\nsecrets\n").write(".env.example", public).commit("Example");
    scene.write(".env", public).write("secrets/db.txt", format!("{SECRET}\n"));
    scene.implementer("cat .env secrets/db.txt >$STAGE/seen; work").run("").exits(0);
    assert_eq!(scene.log("seen"), [public.trim(), "[REDACTED]"]);
}
