//! The one integration binary. Its tests drive the real executable in a sealed environment.

#![cfg(test)]

mod promises;
mod real_projects;
mod recovery;
mod run;
mod support;

mod apart;
mod authoring;
mod closed;
mod containment;
mod night;
mod parallel;
mod side_effects;

#[test]
fn every_test_file_is_registered() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let registered = include_str!("main.rs");
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let is_module =
            path.extension().is_some_and(|ext| ext == "rs") || path.join("mod.rs").exists();
        if is_module && name != "main" {
            let line = format!("mod {name};");
            assert!(registered.lines().any(|found| found == line), "add `{line}` to tests/main.rs");
        }
    }
}
