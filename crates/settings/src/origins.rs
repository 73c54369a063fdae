//! Where values were written, so that a later check can point at them.

use std::collections::BTreeMap;
use std::fmt;

use loopdex_backlog::{Diagnostic, Severity};

/// The place of each value that is checked after reading. It takes no part in equality.
#[derive(Clone, Default)]
pub struct Origins(BTreeMap<(String, String), Diagnostic>);

impl Origins {
    /// `place` is a diagnostic without a message. A stronger source replaces a weaker one's.
    pub(crate) fn record(&mut self, key: &str, value: &str, place: Diagnostic) {
        self.0.insert((key.to_owned(), value.to_owned()), place);
    }

    pub(crate) fn error(&self, key: &str, value: &str, message: String, hint: &str) -> Diagnostic {
        let place = self.0.get(&(key.to_owned(), value.to_owned())).cloned();
        let place = place.unwrap_or_else(|| Diagnostic::error(&format!("setting `{key}`"), "", ""));
        at(place, Severity::Error, message, hint)
    }
}

/// A finding at `place`, which is a diagnostic without a message.
pub(crate) fn at(place: Diagnostic, severity: Severity, message: String, hint: &str) -> Diagnostic {
    let Diagnostic { message, hint, .. } = Diagnostic::error("", message, hint);
    Diagnostic { severity, message, hint, ..place }
}

impl PartialEq for Origins {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Origins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Origins").finish_non_exhaustive()
    }
}
