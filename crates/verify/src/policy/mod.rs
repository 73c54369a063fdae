//! Which commands may run.

mod denylist;
#[cfg(test)]
mod properties;
#[cfg(test)]
mod tests;

use loopdex_secrets::one_line;

use crate::shell::{Script, Unreadable, is_downloader, is_shell, plain_words};

/// The `verify_policy` setting.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Policy {
    /// Any shell command that is not plainly destructive.
    #[default]
    Denylist,
    /// Only these commands, word for word, and without a shell.
    Allowlist(Vec<String>),
}

/// Why a command may not run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{reason}; {hint}")]
pub struct Denied {
    /// The rule that it breaks.
    pub reason: String,
    /// What to do instead.
    pub hint: String,
}

impl Denied {
    fn new(reason: impl AsRef<str>, hint: &str) -> Self {
        Self { reason: one_line(reason.as_ref(), 300), hint: hint.to_owned() }
    }
}

impl From<Unreadable> for Denied {
    fn from(why: Unreadable) -> Self {
        let hint = match why {
            Unreadable::Syntax(_) => "correct it, or move it into a script and run that",
            _ => "move it into a script and run that",
        };
        Self::new(why.to_string(), hint)
    }
}

/// How a command that the policy allows is started.
pub(crate) enum Launch {
    Shell { pipefail: bool },
    Direct { program: String, args: Vec<String> },
}

impl Policy {
    /// Judges a command without running any of it.
    pub fn check(&self, command: &str) -> Result<(), Denied> {
        self.admit(command).map(drop)
    }

    pub(crate) fn admit(&self, command: &str) -> Result<Launch, Denied> {
        let script = Script::read(command)?;
        let is_blank = |line: &str| line.trim().is_empty() || line.trim_start().starts_with('#');
        if command.lines().all(is_blank) {
            return Err(Denied::new("it is empty", "write a command, or remove the entry"));
        }
        denylist::check(&script)?;
        match self {
            Self::Denylist => Ok(Launch::Shell { pipefail: script.wants_pipefail() }),
            Self::Allowlist(entries) => {
                let mut words = listed(command, &script, entries)?.into_iter();
                Ok(Launch::Direct {
                    program: words.next().unwrap_or_default(),
                    args: words.collect(),
                })
            }
        }
    }
}

fn listed(command: &str, script: &Script, entries: &[String]) -> Result<Vec<String>, Denied> {
    const USE_A_SCRIPT: &str = "put it in an executable script and list that in `allowed_commands`, or set `verify_policy: denylist`";
    let Some(words) = plain_words(command)? else {
        let reason = "it needs a shell (for an operator, a redirection, a variable or a substitution), \
                      and `verify_policy: allowlist` runs none";
        return Err(Denied::new(reason, USE_A_SCRIPT));
    };
    for program in script.calls.iter().map(|call| call.program.as_str()) {
        let kind = match program {
            "eval" | "source" | "." | "pwsh" | "powershell" => "a shell",
            _ if is_shell(program) => "a shell",
            _ if is_downloader(program) => "a downloader",
            _ => continue,
        };
        let reason =
            format!("it starts {kind} (`{program}`), which `verify_policy: allowlist` never runs");
        return Err(Denied::new(reason, USE_A_SCRIPT));
    }
    let is_same =
        |entry: &String| plain_words(entry).is_ok_and(|listed| listed.as_ref() == Some(&words));
    if entries.iter().any(is_same) {
        Ok(words)
    } else {
        Err(Denied::new(
            "it is not in `allowed_commands`",
            "add it, word for word, to `allowed_commands` in loopdex.yaml",
        ))
    }
}
