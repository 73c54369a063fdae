//! Reads the verdict that ends a reply. Whatever is in doubt is not a pass.

mod closing;
mod mentions;
mod object;
#[cfg(test)]
mod tests;

use loopdex_agent::Prompt;

use self::closing::Closing;
use self::mentions::{Word, values_of, verdicts};
use crate::review::{Review, Verdict, is_grave, words};

/// Why a reply cannot be used. It holds none of the reply's own words, so a prompt may repeat it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unusable(pub String);

impl Unusable {
    fn new(why: &str) -> Self {
        Self(why.to_owned())
    }
}

/// A critic's review. A pass beside an unmet criterion or a critical or high finding is a fail.
pub fn read_review(reply: &str, prompt: &str) -> Result<Review, Unusable> {
    if Prompt::is_echo(reply, prompt) {
        return Err(Unusable::new("the reply repeats the prompt"));
    }
    let closing = Closing::find(reply)?;
    let mut review = closing.review()?;
    if review.verdict == Verdict::Pass
        && let Some(obstacle) = review.obstacle()
    {
        review.verdict = Verdict::Fail;
        review.reason = format!("The critic's own review rules out its pass: {obstacle}");
    }
    // Only a pass is held to what its own strings say: a fail may well quote the pass that it
    // objects to, and its feedback is worth keeping.
    let passes = review.verdict == Verdict::Pass;
    if verdicts(if passes { reply } else { closing.before }).any(|word| word != closing.word) {
        return Err(Unusable::new("the reply holds verdicts that disagree"));
    }
    if passes {
        check_pass(&closing, prompt)?;
    }
    Ok(review)
}

/// The `blocked` or proposal that ends a planner's or implementer's reply, if one does.
pub fn read_way_out(reply: &str, prompt: &str) -> Option<Review> {
    let closing = Closing::find(reply).ok()?;
    if matches!(closing.word, Word::Pass | Word::Fail) || Prompt::is_echo(reply, prompt) {
        return None;
    }
    closing.review().ok()
}

/// A list of texts, such as `notes`, in the object with which an implementer's reply ends.
pub fn read_list(key: &str, reply: &str, prompt: &str) -> Vec<String> {
    let found = closing::split_off_object(reply).filter(|_| !Prompt::is_echo(reply, prompt));
    let object = found.and_then(|(_, text)| object::Object::parse(text).ok());
    object.unwrap_or_default().texts(key)
}

/// Refuses a pass that the rest of the reply speaks against.
fn check_pass(closing: &Closing, prompt: &str) -> Result<(), Unusable> {
    let before = closing.before.to_ascii_lowercase();
    if values_of(&before, "met").any(|value| matches!(value, "false" | "no"))
        || values_of(&before, "severity").any(is_grave)
    {
        return Err(Unusable::new("the reply approves beside an unmet criterion or grave finding"));
    }
    // A pass that the prompt holds word for word may be the critic's own or a quotation from the
    // diff. It is taken as the critic's own only if nothing before it sounds like an objection.
    let objects = |word| matches!(word, "not" | "cannot") || Word::hinted(word) == Some(Word::Fail);
    let bare = |text: &str| words(text).collect::<String>();
    let says_fail = |line| words(line).find(|word| !word.is_empty()) == Some("FAIL");
    if closing.before.lines().any(says_fail)
        || (words(&before).any(objects) && bare(prompt).contains(&bare(closing.text)))
    {
        return Err(Unusable::new("the reply's last verdict may be a quotation"));
    }
    Ok(())
}
