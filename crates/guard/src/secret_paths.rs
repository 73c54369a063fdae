//! The guard on files whose name says that they hold a secret.

use loopdex_backlog::{Refusal, Scope, normalize_path};
use loopdex_git::Candidate;
use loopdex_secrets::secret_path_rule;

use crate::paths::{changed, shown};
use crate::rules::Offence;
use crate::{Guard, Rejection, Rules};

const HINT: &str =
    "if it holds no real secret, add the path to `allow_secret_paths` in loopdex.yaml";

pub(crate) fn judge(candidate: &Candidate, rules: &Rules) -> Option<Rejection> {
    let allowed = Scope::new(rules.allow_secret_paths);
    let offences = changed(candidate).into_iter().filter_map(|path| {
        let rule = secret_path_rule(path).filter(|_| !allowed.contains(path))?;
        Some(Offence::new(path, rule, HINT))
    });
    Rejection::of(Guard::SecretPaths, "secret-like paths were changed", offences)
}

/// A warning for an entry of a task's `files` that the secret-path guard would reject.
pub fn secret_scope_warning(entry: &str, allow: &[String]) -> Option<Refusal> {
    let path = normalize_path(entry);
    let rule = secret_path_rule(&path).filter(|_| !Scope::new(allow).contains(&path))?;
    Some(Refusal {
        message: format!(
            "{} is a secret-like path ({rule}), so a change to it will be rejected",
            shown(&path)
        ),
        hint: HINT.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Case, strings};

    #[test]
    fn naming_a_secret_path_in_files_does_not_allow_it() {
        for path in [".env", "a/.ENV.local", "certs/a.Pem", "src/private_key.rs", "../.env"] {
            let case = || Case::files(&[path]);
            for case in [case().add(path, ""), case().delete(path, ""), case().private(path)] {
                assert_eq!(case.guard(), Some(Guard::SecretPaths), "{path}");
            }
        }
    }

    #[test]
    fn the_setting_allows_it_but_scope_still_applies() {
        let mut case = Case::files(&["tests"]).add("tests/a.pem", "");
        case.allow = strings(&["tests/*.pem", ".env"]);
        assert_eq!(case.guard(), None);
        assert_eq!(case.private(".env").guard(), Some(Guard::Scope));
    }

    #[test]
    fn lint_warns_of_entries_that_would_be_rejected() {
        for entry in ["./src/private_key.rs", "certs/*.pem", ".ssh/"] {
            assert!(secret_scope_warning(entry, &[]).unwrap().hint.contains("allow_secret_paths"));
            assert_eq!(secret_scope_warning(entry, &strings(&[entry])), None);
        }
        for entry in ["src/**", ".env.example", "."] {
            assert_eq!(secret_scope_warning(entry, &[]), None);
        }
    }
}
