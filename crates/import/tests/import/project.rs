//! What `init` finds in a project.

use loopdex_import::planning_documents;

use crate::folder;

#[test]
fn planning_documents_are_found_by_name() {
    let found = |names: &[&str]| -> Vec<String> {
        let project = folder(&names.iter().map(|name| (*name, "")).collect::<Vec<_>>());
        std::os::unix::fs::symlink(names[0], project.path().join("PLAN.md")).unwrap();
        let relative =
            |path: &std::path::PathBuf| path.strip_prefix(&project).unwrap().display().to_string();
        planning_documents(project.path()).iter().map(relative).collect()
    };
    let others = ["README.md", "requirements.txt", "docs/explanation.md", "src/plan.md"];
    assert_eq!(found(&others), ["README.md"]);
    let plans = ["SPEC.md", "docs/v2-roadmap.md", "docs/plans/loans.md"];
    assert_eq!(found(&[&others[..], &plans, &["docs/plans/completed/plan.md"]].concat()), plans);
}
