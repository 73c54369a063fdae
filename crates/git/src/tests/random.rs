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
    "export GIT_INDEX_FILE=$PWD/../judge; rm -f ../judge; git add -A; git write-tree";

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
    let seeds = std::env::var("LOOPDEX_TEST_SEEDS").map_or(3, |text| text.parse().unwrap());
    for seed in 0..seeds {
        let (mut scene, mut dice) = (Scene::new(""), Dice(seed));
        for number in 1..=6 {
            let snapshot = scene.start(number);
            let script = dice.script(&[FILE_DEEDS, GIT_DEEDS].concat());
            let story = format!("seed {seed}, attempt {number}:\n{script}");
            scene.run(&script);
            let (expected, candidate) =
                (scene.run(GITS_TREE), scene.ws().capture(&snapshot.tree).unwrap());
            assert_eq!(candidate.tree.as_str(), expected, "{story}");
            for tree in [&candidate.tree, &snapshot.tree] {
                let litter = dice.script(FILE_DEEDS);
                scene.run(&litter);
                if dice.roll(4) == 0 {
                    scene.next_run();
                }
                scene.ws().start_from(&snapshot.head, tree).unwrap();
                assert_eq!(scene.run(GITS_TREE), tree.as_str(), "{story}{litter}");
            }
            assert_eq!(scene.run("git status -sb"), "## main", "{story}");
            if dice.roll(2) == 0 {
                let work = Patch { base: snapshot.tree, tree: candidate.tree };
                let commit =
                    scene.repo.commit(snapshot.head.commit.as_ref(), &work, &[], "task").unwrap();
                assert_eq!(scene.land(&commit), Land::Done, "{story}");
                assert_eq!(scene.user(GITS_TREE), work.tree.as_str(), "{story}");
            }
        }
    }
}
