//! Settings that are one of a few words.

use std::fmt;
use std::str::FromStr;

use loopdex_backlog::yaml::{nearest, parse_bool};
use loopdex_process::Backend;

pub(crate) const BACKENDS: [Backend; 7] = [
    Backend::Auto,
    Backend::Off,
    Backend::Landlock,
    Backend::Bwrap,
    Backend::Seatbelt,
    Backend::Docker,
    Backend::Podman,
];

/// Declares an enum that reads and displays as its words.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
        pub enum $name {
            $($(#[$meta])* $variant,)+
        }

        impl $name {
            /// The word for each value.
            pub const WORDS: &[&str] = &[$($word),+];

            /// Its word in the settings.
            pub fn name(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                position(text, Self::WORDS).map(|index| [$(Self::$variant),+][index])
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

words! {
    /// What a run does at a provider's limit.
    OnLimit {
        /// Waits out a limit or an outage, up to `max_wait`.
        #[default]
        Wait = "wait",
        /// Stops, to be resumed.
        Exit = "exit",
    }
}

words! {
    /// How much the agents may do unasked.
    RiskMode {
        /// The implementer gets its CLI's bypass flags.
        #[default]
        Unattended = "unattended",
        /// It does not.
        Safe = "safe",
        /// Commands and diffs wait for a yes.
        Ask = "ask",
    }
}

words! {
    /// Which commands may run.
    VerifyPolicy {
        /// All but the plainly dangerous.
        #[default]
        Denylist = "denylist",
        /// Only `allowed_commands`.
        Allowlist = "allowlist",
    }
}

words! {
    /// What a run may approve in the user's place.
    AutoApprove {
        /// `scope_expand` proposals.
        #[default]
        Scope = "scope",
        /// `split_task` and `dependency_insert` proposals.
        Split = "split",
        /// The tasks that come of an acceptor's findings.
        Fix = "fix",
    }
}

words! {
    /// Which done tasks are verified again before a task lands.
    Regression {
        /// None.
        Off = "off",
        /// Those whose files overlap the change.
        #[default]
        Overlap = "overlap",
        /// All.
        All = "all",
    }
}

/// Reads the name of a sandbox backend. The error is a hint.
pub fn parse_backend(text: &str) -> Result<Backend, String> {
    match text.trim() {
        text if text.eq_ignore_ascii_case("bubblewrap") => Ok(Backend::Bwrap),
        text if parse_bool(text) == Some(true) => Ok(Backend::Auto),
        text => position(text, &BACKENDS.map(Backend::name)).map(|index| BACKENDS[index]),
    }
}

/// Where `text` is among `words`. The error is a hint.
pub(crate) fn position(text: &str, words: &[&str]) -> Result<usize, String> {
    let typed = text.trim().to_ascii_lowercase().replace(['-', '_', ' '], "");
    // A tool that reads YAML 1.1 and writes it again turns `off` into `false`.
    let word = if typed == "none" || parse_bool(&typed) == Some(false) { "off" } else { &typed };
    words.iter().position(|known| *known == word).ok_or_else(|| suggest(text, words))
}

/// A hint for a word that is not among `words`.
pub(crate) fn suggest(text: &str, words: &[&str]) -> String {
    let all = words.join(", ");
    match nearest(text, words.iter().copied()) {
        Some(word) => format!("did you mean `{word}`? The choices are {all}"),
        None => format!("write one of {all}"),
    }
}
