//! A failure as an agent reported it, and the class that its structure and wording add up to.

use jiff::ZonedDateTime;

use crate::{Class, classify, reset};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Trouble {
    pub(crate) message: String,
    /// Shown after the message. It may quote a tool, so it never decides the class.
    pub(crate) detail: Option<String>,
    /// From a structured field, and so above any wording.
    pub(super) class: Option<Class>,
    /// For when the wording says nothing.
    fallback: Option<Class>,
    pub(crate) status: Option<u16>,
    /// The model gave no answer to the request, for a reason that nothing else may tell.
    is_refusal: bool,
}

impl Trouble {
    pub(crate) fn described(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    pub(crate) fn of(class: Class, message: impl Into<String>) -> Self {
        Self::described(message).certainly(class)
    }

    pub(crate) fn reply_too_long() -> Self {
        Self::of(Class::Crash, "its reply is longer than 8 MB")
    }

    pub(crate) fn cut_short(class: Class, reason: &str) -> Self {
        Self::of(class, format!("the turn stopped before its end: {reason}"))
    }

    /// The model would get a follow-up to a task that it has never seen.
    pub(crate) fn not_resumed() -> Self {
        Self::of(Class::Setup, "it did not resume the conversation")
    }

    pub(crate) fn certainly(self, class: Class) -> Self {
        Self { class: Some(class), ..self }
    }

    pub(crate) fn or_else(self, class: Class) -> Self {
        Self { fallback: self.fallback.or(Some(class)), ..self }
    }

    pub(crate) fn http(self, status: Option<u16>) -> Self {
        Self { status, ..self }
    }

    pub(crate) fn refusal(self) -> Self {
        Self { is_refusal: true, ..self }
    }

    pub(crate) fn saying(self, message: String) -> Self {
        Self { message, ..self }
    }

    pub(crate) fn class(&self, now: &ZonedDateTime) -> Class {
        let message = &self.message;
        let class = (self.class)
            .or_else(|| classify::by_wording(message, now))
            .or_else(|| self.fallback.filter(|class| matches!(class, Class::Limit { .. })))
            .or_else(|| classify::by_status(self.status, message))
            .or(self.fallback)
            .or_else(|| self.is_refusal.then(|| classify::unknown_refusal(message)));
        match class {
            Some(Class::Limit { reset: None }) => Class::Limit { reset: reset::find(message, now) },
            // A login that could not be renewed for lack of a server is not lost.
            Some(Class::Login) if classify::is_outage(message) => Class::Transient,
            class => class.unwrap_or(Class::Crash),
        }
    }
}
