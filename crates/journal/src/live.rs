//! What the jobs of a live run are doing. It changes too often for the journal, and is worth
//! nothing once the run is over.

use std::collections::{BTreeMap, VecDeque};
use std::fs;

use serde::{Deserialize, Serialize};

use crate::Layout;

const FILE: &str = "live.json";
const LINES_KEPT: usize = 40;

/// The latest output of each job, by the number of its attempt.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Live {
    /// The attempts that are under way. Work outside any attempt has the number 0.
    pub jobs: BTreeMap<u64, LiveJob>,
    /// What the user has asked of the run.
    #[serde(default)]
    pub asked: Option<Asked>,
}

/// A request that a run carries out once its attempts have ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Asked {
    /// `pause`.
    Pause,
    /// `stop`.
    Stop,
    /// `stop --now`.
    StopNow,
}

/// The latest output of one job.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LiveJob {
    /// Redacted and printable, oldest first.
    pub lines: VecDeque<String>,
}

impl Live {
    /// What the run last published, or nothing.
    pub fn read(layout: &Layout) -> Self {
        let bytes = fs::read(layout.vault().join(FILE)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// Adds a line to a job's output.
    pub fn push(&mut self, attempt: u64, line: String) {
        let lines = &mut self.jobs.entry(attempt).or_default().lines;
        if lines.len() == LINES_KEPT {
            lines.pop_front();
        }
        lines.push_back(line);
    }

    /// Shows it to other processes. A failure only leaves their view stale.
    pub fn publish(&self, layout: &Layout) {
        if let Ok(bytes) = serde_json::to_vec(self) {
            let _ = crate::mirror::replace(&layout.vault().join(FILE), &bytes);
        }
    }
}
