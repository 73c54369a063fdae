//! Lets an author go on in its own conversation, where its CLI can resume one.

use std::ops::Add;
use std::path::{Path, PathBuf};

use crate::{Agent, Answer, Call, Class, Conditions, Result, Role, Usage};

/// What an implementer remembers of the work now in its folder. Start each attempt with the
/// default, and go back to it whenever the files are put back to an earlier state.
#[derive(Clone, Debug, Default)]
pub struct Conversation(Option<Thread>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Thread {
    agent: Agent,
    role: Role,
    project: PathBuf,
    id: String,
    used: Usage,
}

/// What a call does with the CLI's record of conversations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum History<'a> {
    Discard,
    Keep,
    Resume(&'a Thread),
}

impl<'a> History<'a> {
    pub(crate) fn id(self) -> Option<&'a str> {
        self.thread().map(|thread| thread.id.as_str())
    }

    pub(crate) fn used(self) -> Usage {
        self.thread().map(|thread| thread.used).unwrap_or_default()
    }

    fn thread(self) -> Option<&'a Thread> {
        match self {
            Self::Resume(thread) => Some(thread),
            Self::Discard | Self::Keep => None,
        }
    }
}

impl Conversation {
    /// Whether [`Agent::converse`] would try a follow-up: the same agent, model, role and folder.
    pub fn goes_on_with(&self, agent: &Agent, role: Role, project: &Path) -> bool {
        self.0.as_ref().is_some_and(|thread| {
            thread.agent == *agent && thread.role == role && thread.project == project
        })
    }
}

impl Agent {
    /// Like [`Agent::call`], but sends only `follow_up` if `conversation` can go on. If resuming
    /// fails, the call's whole prompt is sent to a fresh process, and the answer counts both.
    ///
    /// A role that does not write neither resumes a conversation nor leaves one.
    pub fn converse(
        &self,
        conditions: &Conditions,
        call: &Call<'_>,
        conversation: &mut Conversation,
        follow_up: Option<&str>,
        activity: &mut dyn FnMut(&str),
    ) -> Result<Answer> {
        if !call.role.writes() {
            return self.call(conditions, call, activity);
        }
        let goes_on = conversation.goes_on_with(self, call.role, call.project);
        // Taken, since a failed call leaves a memory of work that will be undone.
        let earlier = conversation.0.take().filter(|_| goes_on);
        if !self.adapter().is_some_and(|adapter| adapter.can_resume) {
            return self.call(conditions, call, activity);
        }
        let mut remember = |id: Option<String>, answer: &Answer, before: Usage| {
            conversation.0 = id.filter(|_| answer.result.is_ok()).map(|id| Thread {
                agent: self.clone(),
                role: call.role,
                project: call.project.into(),
                id,
                used: before.plus(answer.usage.unwrap_or_default()),
            });
        };
        let mut failed = None;
        if let Some((thread, prompt)) = earlier.as_ref().zip(follow_up) {
            let call = Call { prompt, ..call.clone() };
            let made = self.call_with(conditions, &call, History::Resume(thread), activity)?;
            if !is_worth_a_fresh_start(&made.answer, made.has_spoken) {
                remember(made.thread, &made.answer, thread.used);
                return Ok(Answer { resumed: true, ..made.answer });
            }
            activity("could not resume its conversation, so it starts afresh");
            failed = Some(made.answer);
        }
        let spent = failed.as_ref().map(|answer| answer.elapsed).unwrap_or_default();
        let call = Call { timeout: call.timeout.saturating_sub(spent), ..call.clone() };
        let made = self.call_with(conditions, &call, History::Keep, activity)?;
        remember(made.thread, &made.answer, Usage::default());
        Ok(match failed {
            Some(first) => counting_both(first, made.answer),
            None => made.answer,
        })
    }
}

/// Whether the failure may lie in the old conversation, and not in the work or the account.
fn is_worth_a_fresh_start(answer: &Answer, has_spoken: bool) -> bool {
    answer.result.as_ref().is_err_and(|failure| match failure.class {
        Class::Context => true,
        Class::Cancelled | Class::Timeout | Class::Login | Class::Billing => false,
        Class::Limit { reset: Some(_) } => false,
        _ => !has_spoken,
    })
}

fn counting_both(first: Answer, second: Answer) -> Answer {
    Answer {
        usage: first.usage.into_iter().chain(second.usage).reduce(Usage::plus),
        cost_usd: first.cost_usd.into_iter().chain(second.cost_usd).reduce(Add::add),
        elapsed: first.elapsed + second.elapsed,
        log: format!("{}\n--- started afresh ---\n{}", first.log, second.log),
        ..second
    }
}
