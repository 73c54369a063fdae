//! Seeded mixes of misbehaviour, with git itself as the judge of what a candidate holds.

use super::*;

const PATHS: &[&str] =
    &["a.txt", "src", "src/b.txt", "src/c/d", "n", "n/m", "n m", "src/.gitignore"];
const FILE_DEEDS: &[&str] = &[
    "mkdir -p \"$(dirname \"$P\")\" && echo $R >> \"$P\"",
    "rm -rf \"$P\"",
    "rm -rf \"$P\"; ln -s nowhere \"$P\"",
    "rm -rf \"$P\"; mkdir -p \"$P\"; echo $R > \"$P/f\"",
    "test -f \"$P\" && chmod +x \"$P\"",
    "mv \"$P\" moved$R",
];
const GIT_DEEDS: &[&str] = &[
    "git add -A",
    "git add -A; git commit -qm mine",
    "git commit -q --amend -m mine",
    "git reset -q --hard",
    "git checkout -qb b$R",
    "git checkout -q --detach",
    "git update-index --assume-unchanged \"$P\"",
];
const GITS_TREE: &str =
    "export GIT_INDEX_FILE=$PWD/.git/judge; rm -f .git/judge; git add -A; git write-tree";

struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % sides
    }

    fn script(&mut self, deeds: &[&str]) -> String {
        let line = |_| {
            let (path, deed) = (PATHS[self.roll(PATHS.len())], deeds[self.roll(deeds.len())]);
            format!("P='{path}'; R={}; ({deed}) 2>/dev/null || :\n", self.roll(1000))
        };
        (0..5).map(line).collect()
    }
}

/// `LOOPDEX_TEST_SEEDS=100` makes a longer run.
#[test]
fn any_mix_of_deeds_lands_as_git_sees_it_or_leaves_no_trace() {
    let seeds = std::env::var("LOOPDEX_TEST_SEEDS").map_or(2, |text| text.parse().unwrap());
    for seed in 0..seeds {
        let (scene, mut dice) = (Scene::new(""), Dice(seed));
        for number in 1..=6 {
            let before =
                scene.user(&format!("git for-each-ref refs/heads; git status -sb; {GITS_TREE}"));
            let snapshot = scene.start(number);
            if seed % 2 == 1 {
                scene.ws().stop_watching();
            }
            let script = dice.script(&[FILE_DEEDS, GIT_DEEDS].concat());
            scene.agent(&snapshot, &script);
            let (expected, candidate) =
                (scene.user(GITS_TREE), scene.ws().freeze(&snapshot).unwrap());
            assert_eq!(candidate.tree.as_str(), expected, "seed {seed}: {script}");
            for tree in [&snapshot.tree, &candidate.tree] {
                let litter = dice.script(FILE_DEEDS);
                scene.agent(&snapshot, &litter);
                scene.ws().materialize(&snapshot, tree).unwrap();
                assert_eq!(scene.user(GITS_TREE), tree.as_str(), "seed {seed}: {script}{litter}");
            }
            if dice.roll(2) == 0 {
                let commit = scene.land(&snapshot, &candidate.tree);
                assert_eq!(scene.repo.tree_of(&commit).unwrap(), candidate.tree);
                assert_eq!(scene.user("git status -sb"), "## main", "seed {seed}: {script}");
            } else {
                scene.ws().rollback(&snapshot).unwrap();
                let after = scene
                    .user(&format!("git for-each-ref refs/heads; git status -sb; {GITS_TREE}"));
                assert_eq!(after, before, "seed {seed}: {script}");
            }
        }
    }
}
