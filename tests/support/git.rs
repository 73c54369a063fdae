//! Making and inspecting the scene's repository.

use super::Scene;

impl Scene {
    /// `git init OPTIONS` on the branch `work`, with an identity.
    pub(crate) fn init_repository(&self, options: &str) -> &Self {
        self.git(&format!("init -q --template= -b work {options}"));
        let identity = "[user]\n\tname = Tester\n\temail = tester@example.com\n";
        self.write(".git/config", self.read(".git/config") + identity)
    }

    /// Runs `git ARGS`, which must succeed, and gives its trimmed output.
    #[track_caller]
    pub(crate) fn git(&self, args: &str) -> String {
        let mut command = self.command("git");
        command.args(["--no-optional-locks", "-c", "maintenance.auto=false"]);
        let output = command.args(shlex::split(args).expect("balanced quotes")).output().unwrap();
        assert!(output.status.success(), "git {args}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    /// Commits everything, as the user.
    #[track_caller]
    pub(crate) fn commit(&self, subject: &str) -> &Self {
        self.git("add -A");
        self.git(&format!("commit -q --allow-empty -m '{subject}'"));
        self
    }

    pub(crate) fn head(&self) -> String {
        self.git("rev-parse HEAD")
    }

    /// The lines of `git status --porcelain`.
    pub(crate) fn dirt(&self) -> Vec<String> {
        lines(&self.git("status --porcelain --untracked-files=all"))
    }

    /// The subjects on the current branch, oldest first.
    pub(crate) fn subjects(&self) -> Vec<String> {
        lines(&self.git("log --reverse --format=%s"))
    }

    /// The tasks that the current branch's trailers name, oldest first.
    pub(crate) fn landed(&self) -> Vec<String> {
        self.landed_on("HEAD")
    }

    pub(crate) fn landed_on(&self, revision: &str) -> Vec<String> {
        lines(&self.git(&format!(
            "log --reverse --format=%(trailers:key=Loopdex-Task,valueonly) {revision} --"
        )))
    }

    /// The paths that a commit changes.
    pub(crate) fn changed_in(&self, revision: &str) -> Vec<String> {
        let names = self.git(&format!("show -z --format= --name-only --no-renames {revision} --"));
        names.split_terminator('\0').map(str::to_owned).collect()
    }

    /// Whether any version of `path` in any checkpoint has this text.
    pub(crate) fn checkpoints_hold(&self, path: &str, text: &str) -> bool {
        self.git("rev-list --glob=refs/loopdex/checkpoints").lines().any(|commit| {
            let shown = self.command("git").args(["show", &format!("{commit}:{path}")]).output();
            String::from_utf8_lossy(&shown.unwrap().stdout).contains(text)
        })
    }

    /// The branch, its commit and the dirt: what a failed attempt must leave as it was.
    pub(crate) fn git_state(&self) -> String {
        self.git("status --porcelain=v2 --branch --show-stash --untracked-files=all")
    }
}

fn lines(text: &str) -> Vec<String> {
    text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect()
}
