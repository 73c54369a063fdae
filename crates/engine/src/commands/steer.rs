//! `task`, `review`, `pause`, `resume` and `stop`: requests that work with or without a live run.

use loopdex_journal::{History, Lock};

use crate::error::refuse;
use crate::executor::WORKSPACE_VARIABLE;
use crate::observer::Unobserved;
use crate::records::edit::edit;
use crate::records::{Records, inbox};
use crate::{Project, Result, Steer};

const MAY_NOT_STEER: &str = "an agent or a verify command may not steer the run that started it";

impl Project {
    /// Carries out a request, and says what was done.
    pub fn steer(&self, steer: Steer) -> Result<String> {
        let workspace = std::env::var_os(WORKSPACE_VARIABLE);
        if workspace.as_ref().is_some_and(|workspace| self.dir().starts_with(workspace)) {
            refuse!("{MAY_NOT_STEER}");
        }
        loop {
            match Lock::take_unless_running(self.layout()) {
                Ok(lock) => {
                    let mut records = Records::open(self, lock, &Unobserved)?;
                    if steer.is_edit() {
                        records.load_backlog(matches!(steer, Steer::Add(_)))?;
                    }
                    return records.steer(&steer);
                }
                Err(loopdex_journal::Error::Running) => {
                    if workspace.is_some() {
                        refuse!("{MAY_NOT_STEER}");
                    }
                    if let Some(reply) = inbox::post(self.layout(), &steer)? {
                        return Ok(reply);
                    }
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// The backlog's text before and after a request, which is not carried out.
    pub fn preview(&self, steer: &Steer) -> Result<(String, String)> {
        let backlog = self.backlog_or_empty()?;
        let edited = edit(self, &backlog, &History::read(self.layout())?, steer)?;
        Ok((backlog.text().into(), edited.backlog.text().into()))
    }
}
