//! Work in a workspace outside any run. It takes no lock and writes no journal.

use std::sync::mpsc::channel;
use std::sync::{Mutex, PoisonError};
use std::thread;

use loopdex_git::{Area, Head, Oid, Snapshot};
use loopdex_journal::Event;
use loopdex_process::Cancel;

use crate::context::Context;
use crate::coordinator::Resources;
use crate::executor::{Executor, Slot};
use crate::link::{Link, Request, Store};
use crate::project::places::Tenure;
use crate::{Error, Observer, Project, Result, RunOptions};

/// A workspace, and what is needed to run commands in it.
pub(super) struct Scratch<'a> {
    pub(super) context: &'a Context<'a>,
    link: &'a Link,
    slot: Slot,
    notes: &'a Mutex<Vec<String>>,
}

impl Scratch<'_> {
    /// What a run would have noted in its journal so far.
    pub(super) fn notes(&self) -> Vec<String> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(super) fn recipe(&self) -> &str {
        &self.slot.recipe
    }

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
        let ((sender, requests), notes) = (channel(), Mutex::default());
        let result = thread::scope(|scope| {
            // No run is under way, so this thread serves the shared resources in its place.
            scope.spawn(|| {
                let mut resources = Resources::new(self.settings());
                for request in requests {
                    match request {
                        Request::Share(request) => resources.serve(request),
                        Request::Store(request) if tenure == Tenure::Check => {
                            self.keep_for_check(request, &notes);
                        }
                        _ => {}
                    }
                }
            });
            let link = &Link::new(0, sender);
            let slot = Slot::open(&context, 0)?;
            work(&mut Scratch { context: &context, link, slot, notes: &notes })
        });
        drop(context);
        throwaway.iter().try_for_each(|folder| Area::remove(folder).map(drop))?;
        result
    }

    fn keep_for_check(&self, request: Store, notes: &Mutex<Vec<String>>) {
        match request {
            Store::Record(event, _reply) => {
                if let Event::Noted { text, .. } = *event {
                    notes.lock().unwrap_or_else(PoisonError::into_inner).push(text);
                }
            }
            Store::Evidence { attempt, name, text, reply } => {
                let file = self.layout().evidence(attempt).path().join(name);
                let written = std::fs::write(&file, &*self.secrets().redact(&text));
                reply.answer(written.map_err(Error::io("write", &file)));
            }
            _ => {}
        }
    }
}
