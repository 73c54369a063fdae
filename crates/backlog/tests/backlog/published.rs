//! The example, the manual and the schema in the repository are current.

use std::fs;
use std::path::{Path, PathBuf};

use loopdex_backlog::{Backlog, Rules, schema};

use crate::LENIENT;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

#[test]
fn the_example_lints_without_any_settings() {
    let backlog = Backlog::read(&in_repository("backlog.example.yaml")).unwrap();
    assert_eq!(backlog.tasks().len(), 4);
    assert_eq!(backlog.lint(&Rules { has_checks: false, ..LENIENT }), []);
}

#[test]
fn the_manual_lints_and_has_every_key() {
    let page = fs::read_to_string(in_repository("docs/backlog.md")).unwrap();
    let examples: Vec<_> =
        page.split("```yaml").skip(1).flat_map(|rest| rest.split("```").next()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        assert_eq!(crate::parse(example).lint(&LENIENT), []);
    }
    for key in schema()["$defs"]["task"]["properties"].as_object().unwrap().keys() {
        assert!(page.contains(&format!("| `{key}` |")), "{key}");
    }
}

#[test]
fn the_schema_is_current() {
    let path = in_repository("schemas/backlog.schema.json");
    let current = format!("{:#}\n", schema());
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        fs::write(&path, &current).unwrap();
    }
    let saved = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(saved == current, "run `UPDATE_SCHEMAS=1 cargo test -p loopdex-backlog`");
}
