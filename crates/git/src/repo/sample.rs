//! The repository of the demo.

use std::fs;
use std::path::Path;

use crate::Result;
use crate::error::Doing;
use crate::run::Git;

/// Makes a folder a repository on the branch `demo` and commits what it holds. The user's own git
/// configuration affects neither this nor later commits there.
pub fn init_sample(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).doing("create", folder)?;
    let git =
        || Git::at(folder).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    git()
        .args(["init", "-q", "--template=", "--object-format=sha1", "--initial-branch=demo"])
        .run()?;
    for (key, value) in [
        ("user.name", "loopdex demo"),
        ("user.email", "demo@loopdex.invalid"),
        ("commit.gpgsign", "false"),
        ("core.autocrlf", "false"),
        ("core.hooksPath", ".git/hooks"),
        ("core.excludesFile", "/dev/null"),
        ("core.attributesFile", "/dev/null"),
    ] {
        git().args(["config", key, value]).run()?;
    }
    git().args(["add", "--all"]).run()?;
    git().args(["commit", "-q", "--allow-empty", "-m", "Add the sample project"]).run()
}
