//! npm, pnpm, Yarn and Bun.

use serde_json::Value;

use super::Search;
use crate::json;

fn package(search: &Search) -> Option<Value> {
    json::parse(&search.document("package.json")?).ok()?.pop()
}

pub(super) fn uses(search: &Search, tool: &str, marks: &[&str]) -> bool {
    let is_declared = |package: Value| {
        package["packageManager"].as_str().is_some_and(|declared| declared.starts_with(tool))
    };
    search.has_any(marks) || package(search).is_some_and(is_declared)
}

pub(super) fn npm(search: &mut Search) {
    let is_locked = search.has_any(&["package-lock.json", "npm-shrinkwrap.json"]);
    describe(search, "npm", if is_locked { "ci" } else { "install --no-package-lock" });
}

pub(super) fn pnpm(search: &mut Search) {
    let lock = if search.has("pnpm-lock.yaml") { "--frozen-lockfile" } else { "--no-lockfile" };
    describe(search, "pnpm", &format!("install {lock}"));
}

pub(super) fn yarn(search: &mut Search) {
    let install = match search.has("yarn.lock") {
        true if search.mentions("yarn.lock", "__metadata:") => "install --immutable",
        true => "install --frozen-lockfile",
        false => "install",
    };
    describe(search, "yarn", install);
}

pub(super) fn bun(search: &mut Search) {
    describe(search, "bun", "install --frozen-lockfile");
}

fn describe(search: &mut Search, tool: &str, install: &str) {
    let Some(package) = package(search) else { return };
    let needs = |key: &&str| package[key].as_object().is_some_and(|map| !map.is_empty());
    let has_members = !package["workspaces"].is_null() || search.has("pnpm-workspace.yaml");
    if has_members || ["dependencies", "devDependencies"].iter().any(needs) {
        search.install(format!("{tool} {install}"));
    }
    for name in ["test", "lint", "typecheck", "type-check", "build"] {
        if package["scripts"].get(name).and_then(Value::as_str).is_some_and(is_fit) {
            // `bun test` is Bun's own runner, and not the script.
            let run = if name == "test" && tool != "bun" { "" } else { "run " };
            search.check(format!("{tool} {run}{name}"));
        }
    }
}

/// A watcher never ends, and a fixer changes files that are no task's.
fn is_fit(script: &str) -> bool {
    let is_unfit = |word| matches!(word, "--watch" | "--watchAll" | "--fix" | "--write");
    !script.contains("no test specified") && !script.split(' ').any(is_unfit)
}
