//! Builders for this crate's tests.

use crate::{AttemptStart, Event, Failure, History, Outcome, Record};

pub(crate) fn attempt(attempt: u64, task: &str, hash: &str, outcome: Outcome) -> Vec<Event> {
    let (task, hash) = (task.into(), hash.into());
    vec![
        Event::AttemptStarted(AttemptStart { attempt, task, hash, ..AttemptStart::default() }),
        Event::AttemptEnded { attempt, outcome, checkpoint: false },
    ]
}

pub(crate) fn failed() -> Outcome {
    Outcome::Failed(Failure { reason: "it broke".into(), ..Failure::default() })
}

pub(crate) fn fold(events: &[Event]) -> History {
    let mut history = History::default();
    events.iter().for_each(|event| history.apply(Record::now(event.clone())));
    history
}
