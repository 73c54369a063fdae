//! One job's workspace, kept from attempt to attempt.

use loopdex_git::Workspace;

use super::surroundings::Surroundings;
use crate::Result;
use crate::context::Context;
use crate::digest::digest;

pub(crate) struct Slot {
    pub(crate) index: usize,
    pub(crate) workspace: Workspace,
    /// None until the workspace has files.
    pub(super) surroundings: Option<Surroundings>,
    /// Stands for all that decides what gets installed, other than a tree's manifests.
    pub(crate) recipe: String,
    /// Whether `setup` succeeds on the branch, once that is known.
    pub(super) setup_works: Option<bool>,
    pub(super) package_settings: String,
}

impl Slot {
    pub(crate) fn open(context: &Context, index: usize) -> Result<Self> {
        let (settings, area) = (context.settings, context.area()?);
        let workspace = Workspace::open(&area, &format!("job-{index}"))?;
        let setup = (&settings.setup, settings.infers_setup, &settings.env, &settings.sandbox);
        let borrowed = (area.packages_stamp(), super::virtualenvs::stamp(context, &area));
        let recipe = digest(format!("{setup:?}{borrowed:?}").as_bytes());
        let package_settings = super::access::package_settings(context);
        Ok(Self {
            package_settings,
            index,
            workspace,
            surroundings: None,
            recipe,
            setup_works: None,
        })
    }
}
