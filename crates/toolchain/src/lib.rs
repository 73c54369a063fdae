//! What loopdex knows about build tools, package managers and test runners.
//!
//! Each file in `ecosystems` fills in one `Ecosystem`. The other modules ask all of them the same
//! question, so no other crate needs to name a tool.

mod calls;
mod detect;
mod ecosystem;
mod ecosystems;
mod focus;
mod harness;
mod made;
mod manifests;
mod migrations;
mod overlap;
mod pattern;
mod places;
mod results;
mod test_files;
#[cfg(test)]
mod tests;

pub use calls::{Job, job_of, job_of_call, steps_of};
pub use detect::{Detected, Files, Folder, detect};
pub use ecosystems::python::other_form;
pub use focus::{
    Choice, can_choose, covers, focus, is_whole_suite, may_add_tests, runs_as_written, thorough,
};
pub use harness::{Harness, NOT_FOR_AGENTS};
pub use made::{
    Made, folder_kind, is_build_output, is_built_from_sources, is_known_output,
    is_litter_among_packages, is_litter_file, is_tools_folder,
};
pub use manifests::{
    Packages, declares_dependencies, dependencies, is_lock_file, lint_settings, locks_of,
    manifests_of, package_settings,
};
pub use migrations::{is_migration, migration_command};
pub use overlap::is_part_of;
pub use places::{Downloads, Places, places};
pub use results::{Counts, Failure, Status, Tally, Tests};
pub use test_files::{
    Mark, TestSettings, has_mark, is_code, is_in_file, is_test_file, is_test_name, test_settings,
    title_of, with_test_settings_of,
};
