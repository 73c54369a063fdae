//! What counts as a test file.

use loopdex_backlog::Scope;

use crate::paths::is_outside;

/// The `test_files` setting.
#[derive(Debug, Clone, Default)]
pub struct TestFiles {
    configured: Option<Scope>,
}

impl TestFiles {
    /// The files that `globs` cover; without any, those that the usual conventions name.
    pub fn new(globs: &[String]) -> Self {
        Self { configured: (!globs.is_empty()).then(|| Scope::new(globs)) }
    }

    /// Whether `path` is a test, or data for one.
    pub fn contains(&self, path: &str) -> bool {
        match &self.configured {
            Some(scope) => scope.contains(path),
            None => !is_outside(path) && loopdex_toolchain::is_test_file(path),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_replace_the_defaults() {
        let tests = TestFiles::new(&["checks/**".to_owned()]);
        assert!(tests.contains("checks/a.py") && !tests.contains("tests/a.py"));
        let defaults = TestFiles::default();
        assert!(defaults.contains("tests/a.py") && !defaults.contains("../tests/a.py"));
    }
}
