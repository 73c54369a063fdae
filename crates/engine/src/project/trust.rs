//! `trust`: the user's consent to the repository's own agent configuration, which runs code.
//!
//! Consent is a hash of that content, kept outside the repository, so any edit withdraws it.

use std::fs;
use std::path::{Path, PathBuf};

use loopdex_agent::{Agent, repository_config};
use loopdex_git::Repo;

use crate::digest::digest;
use crate::error::refuse;
use crate::{Error, Project, Result};

/// The repository's agent configuration, and whether the user has consented to it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TrustState {
    /// Each file's path and content.
    pub files: Vec<(String, Vec<u8>)>,
    /// Identifies this very content.
    pub hash: String,
    /// Whether the consent on record is for it.
    pub trusted: bool,
}

impl Project {
    /// Reads the configuration as it is now.
    pub fn trust_state(&self) -> Result<TrustState> {
        let config = repository_config(self.dir(), Repo::open(self.dir())?.root())?;
        let trusted = self.consent().is_some_and(|hash| hash == config.hash);
        Ok(TrustState { files: config.files, hash: config.hash, trusted })
    }

    /// Consents to the content that the user has read, or with `None` withdraws.
    pub fn trust(&self, hash: Option<&str>) -> Result<()> {
        if std::env::var_os("LOOPDEX_SLOT").is_some() {
            refuse!("an agent or a verify command may not give consent in the user's place");
        }
        let Some(file) = self.consent_file() else {
            refuse!("HOME is not set, so there is nowhere to keep your consent; set it")
        };
        fs::create_dir_all(file.parent().unwrap_or(&file))
            .and_then(|()| {
                loopdex_process::write_atomic(&file, hash.unwrap_or_default().as_bytes())
            })
            .map_err(Error::io("write", &file))
    }

    /// Refuses an agent that would load configuration which the user has not read.
    pub(crate) fn check_trust_for(&self, agent: &Agent) -> Result<(), String> {
        // Outside a repository nothing runs, and another check says so.
        let Ok(repo) = Repo::open(self.dir()) else { return Ok(()) };
        let verdict = agent.check_untrusted(self.dir(), repo.root());
        if verdict.is_err() && self.is_trusted_in(self.dir(), repo.root()) {
            Ok(())
        } else {
            verdict
        }
    }

    /// Asked before every call, since a task may have changed the configuration.
    pub(crate) fn is_trusted_in(&self, project: &Path, root: &Path) -> bool {
        self.consent().is_some_and(|hash| {
            repository_config(project, root).is_ok_and(|config| config.hash == hash)
        })
    }

    fn consent(&self) -> Option<String> {
        fs::read_to_string(self.consent_file()?).ok().filter(|hash| !hash.is_empty())
    }

    fn consent_file(&self) -> Option<PathBuf> {
        let state = super::user_folder("XDG_STATE_HOME", ".local/state")?;
        Some(state.join("loopdex/trust-v1").join(digest(self.dir().as_os_str().as_encoded_bytes())))
    }
}
