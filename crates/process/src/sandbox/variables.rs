//! Keeps the user's secret variables from commands that do not need them.

use std::ffi::OsString;

use loopdex_secrets::{is_secret_variable, without_logins_in_urls};

use super::host::Host;
use super::{Access, Door, Kind};
use crate::command::Invocation;

/// The variables of package managers start like this, in either letter case.
const OF_PACKAGE_MANAGERS: &[&str] = &[
    "NPM_",
    "NODE_AUTH_",
    "PNPM_",
    "YARN_",
    "BUN_",
    "COREPACK_",
    "PIP_",
    "UV_",
    "POETRY_HTTP_",
    "CONDA_",
    "CARGO_REGISTRIES_",
    "GOPROXY",
    "BUNDLE_",
    "COMPOSER_",
    "NUGET",
    "VSS_NUGET_",
    "MVNW_",
    "ORG_GRADLE_PROJECT_",
    "GIT_CONFIG_VALUE_",
];
/// Yarn refuses to start if a variable that its settings name is not set, and git likewise.
const PLACEHOLDER: &str = "withheld";

/// Each secret variable of the user's, with its value.
pub(super) fn secret(host: &Host) -> Vec<(String, String)> {
    let is_secret =
        |name: &str| host.variable(name).is_some_and(|value| is_secret_variable(name, value));
    // The key's id is withheld with its secret: AWS libraries fail on half a login, but look
    // elsewhere if they find none.
    let goes_with_secret =
        |name: &str| name == "AWS_ACCESS_KEY_ID" && is_secret("AWS_SECRET_ACCESS_KEY");
    let found = host.text_variables().filter(|(name, _)| is_secret(name) || goes_with_secret(name));
    found.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// Whether a text has this name as a word.
pub fn names_variable(text: &str, name: &str) -> bool {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == name)
}

/// A variable that the command sets itself stays. `users_settings` are those of their package managers.
pub(super) fn withhold(
    secret: &[(String, String)],
    access: &Access,
    users_settings: &str,
    what: &mut Invocation,
) {
    for (name, value) in secret {
        let is_for_packages =
            OF_PACKAGE_MANAGERS.iter().any(|start| name.to_ascii_uppercase().starts_with(start));
        let is_named_by_project = names_variable(&access.package_settings, name);
        let fetches =
            is_for_packages || is_named_by_project || names_variable(users_settings, name);
        if access.kind == Kind::Setup && fetches
            || access.opened.contains(&Door::Variable(name.clone()))
        {
            continue;
        }
        let plain =
            Some(without_logins_in_urls(value)).filter(|plain| is_for_packages && plain != value);
        let must_be_set = is_named_by_project || name.starts_with("GIT_CONFIG_VALUE_");
        let instead = plain.or(must_be_set.then(|| PLACEHOLDER.into()));
        what.env.entry(name.into()).or_insert(instead.map(OsString::from));
    }
}
