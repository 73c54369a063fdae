//! After a crash or a full disk at any point, the same command carries on.

mod crashes;
mod disk;
mod fail_points;
mod random;
mod released;

use crate::support::{NOTHING, Scene};

/// What must hold once a run has got to its end, whatever happened on the way.
#[track_caller]
fn assert_whole(scene: &Scene) {
    assert_eq!(scene.strays(), NOTHING);
    let numbers = |kind| -> Vec<u64> {
        let mut found: Vec<_> =
            scene.events(kind).iter().map(|event| event["attempt"].as_u64().unwrap()).collect();
        found.sort();
        found
    };
    let started = numbers("attempt_started");
    assert!(
        started.windows(2).all(|pair| pair[0] < pair[1]),
        "a number is used twice: {started:?}"
    );
    assert_eq!(numbers("attempt_ended"), started);
    let progress = scene.read(".loop-agent/progress.txt");
    for number in started {
        assert_eq!(
            progress.matches(&format!("=== Loop {number}:")).count(),
            1,
            "loop-{number} in {progress}"
        );
    }
    scene.git("fsck --no-dangling");
}

/// What holds as well when no agent deletes evidence or is killed inside git.
#[track_caller]
fn assert_spotless(scene: &Scene) {
    assert_whole(scene);
    for started in scene.events("attempt_started") {
        assert!(!scene.evidence(started["attempt"].as_u64().unwrap(), "summary.md").is_empty());
    }
    assert_eq!(git_locks(scene), "");
}

fn git_locks(scene: &Scene) -> String {
    scene.sh("find .git -name '*.lock' ! -path '.git/loopdex/*'")
}
