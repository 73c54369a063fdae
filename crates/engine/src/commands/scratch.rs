//! Work in a workspace outside any run. It takes no lock and leaves no record.

use std::sync::mpsc::channel;
use std::thread;

use loopdex_git::{Area, Head, Oid, Snapshot};
use loopdex_process::Cancel;

use crate::context::Context;
use crate::coordinator::Resources;
use crate::executor::{Executor, Slot};
use crate::link::{Link, Request};
use crate::project::places::Tenure;
use crate::{Observer, Project, Result, RunOptions};

/// A workspace, and what is needed to run commands in it.
pub(super) struct Scratch<'a> {
    pub(super) context: &'a Context<'a>,
    link: &'a Link,
    slot: Slot,
}

impl Scratch<'_> {
    /// With `tree` checked out, on top of `commit`.
    pub(super) fn at(&mut self, commit: Option<&Oid>, tree: Oid) -> Result<Executor<'_>> {
        let head = Head { branch: self.context.branch.clone(), commit: commit.cloned() };
        Executor::at(self.context, self.link, &mut self.slot, Snapshot { attempt: 0, head, tree })
    }
}

impl Project {
    /// A workspace that is not kept starts from nothing, and is deleted afterwards.
    pub(super) fn in_workspace<T>(
        &self,
        tenure: Tenure,
        observer: &dyn Observer,
        cancel: &Cancel,
        work: impl FnOnce(&mut Scratch) -> Result<T>,
    ) -> Result<T> {
        let (options, repo) = (RunOptions::default(), self.repo()?);
        let throwaway =
            (tenure == Tenure::Scratch).then(|| self.workspaces(&repo, tenure)).transpose()?;
        throwaway.iter().try_for_each(|folder| Area::remove(folder).map(drop))?;
        let mut context = Context::new(self, repo, &options, observer, cancel)?;
        context.tenure = tenure;
        let (sender, requests) = channel();
        let result = thread::scope(|scope| {
            // With no run, only what jobs share is served.
            scope.spawn(|| {
                let mut resources = Resources::new(self.settings());
                for request in requests {
                    if let Request::Share(request) = request {
                        resources.serve(request);
                    }
                }
            });
            let link = &Link::new(0, sender);
            work(&mut Scratch { context: &context, link, slot: Slot::open(&context, 0)? })
        });
        drop(context);
        throwaway.iter().try_for_each(|folder| Area::remove(folder).map(drop))?;
        result
    }
}
