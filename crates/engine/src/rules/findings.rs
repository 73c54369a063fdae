//! What becomes of an acceptor's claims once their commands have run.

use loopdex_backlog::{Approved, Backlog, Requirement, Standing, Status, Task};
use loopdex_secrets::one_line;
use loopdex_settings::{AutoApprove, Settings};
use loopdex_toolchain::Failure;
use loopdex_verify::{Outcome, Verdict};

use super::approval::Approver;

const LONGEST_TITLE: usize = 72;
const LONGEST_LINE: usize = 400;
/// A claim names an interpreter only to run the product, so a missing one is not a fault.
const INTERPRETERS: [&str; 7] = ["python", "python3", "node", "ruby", "php", "java", "bash"];

/// Something that the acceptor says of a requirement.
#[derive(Debug, Clone, Default)]
pub(crate) struct Claim {
    pub(crate) text: String,
    pub(crate) is_met: bool,
    /// Whether it is a fault, and more than a remark.
    pub(crate) is_serious: bool,
    pub(crate) command: String,
    pub(crate) files: Vec<String>,
    /// The task that is said to cover it.
    pub(crate) task: String,
}

/// A claim, with what its command did or why it was not run.
pub(crate) type Tested = (Claim, Result<Outcome, String>);

/// Why the failure of a claim's command says nothing about the product, if it does not. A program
/// that is missing or hangs is a fault where that is what the claim's `text` or `files` are about.
pub(crate) fn why_void(outcome: &Outcome, text: &str, files: &[String]) -> Option<String> {
    let from_shell = |line: &&str| {
        let line = line.to_lowercase();
        let signs = [
            "not found",
            "syntax error",
            "unexpected eof",
            "cannot open",
            "no such file",
            "permission denied",
        ];
        let source = line.split(':').next().unwrap_or_default();
        (source.ends_with("sh") || source == "timeout" || line.contains(": can't open file "))
            && signs.iter().chain(&["can't open file"]).any(|sign| line.contains(sign))
    };
    let is_claimed = |complaint: &str| {
        let is_in_name = |letter: char| letter.is_alphanumeric() || "/._-".contains(letter);
        let words = |text: &str| -> Vec<String> {
            text.split(|letter| !is_in_name(letter))
                .filter_map(|word| Some(word.trim_end_matches('.').rsplit('/').next()?.to_owned()))
                .collect()
        };
        // The part before the shell's own words names what is missing.
        let subject = complaint
            .rsplit(": ")
            .nth(1)
            .filter(|_| !complaint.contains("syntax error"))
            .unwrap_or_default();
        let name = words(subject).into_iter().rfind(|word| !word.is_empty());
        let name = name.filter(|name| !INTERPRETERS.contains(&name.as_str()));
        files.iter().any(|file| complaint.contains(file))
            || name.is_some_and(|name| words(text).contains(&name))
    };
    let is_own_script = ["<string>", "<stdin>", "[eval]", "[stdin]"]
        .iter()
        .any(|name| outcome.output.contains(name));
    // Node prints that when the missing module is the one that it was started on.
    let lacks_script = outcome.tests.failure == Some(Failure::Absent)
        || outcome.output.contains("requireStack: []");
    match (outcome.output.lines().find(from_shell), outcome.result) {
        (Some(complaint), _) => (!is_claimed(complaint)).then(|| complaint.into()),
        _ if is_own_script && outcome.output.contains("SyntaxError") => {
            Some("its script has a syntax error".into())
        }
        _ if lacks_script && !files.iter().any(|file| outcome.command.contains(file)) => {
            Some("the script or test that it names is not there".into())
        }
        (None, Verdict::Failed(Some(126 | 127)) | Verdict::Cancelled | Verdict::Unprepared) => {
            Some(outcome.summary())
        }
        _ => outcome.sandbox_hint.clone(),
    }
}

fn requirement((claim, outcome): &Tested) -> Requirement {
    let said = if claim.is_met { "said to be met" } else { "said to be unmet" };
    let unsettled = if claim.is_serious { Standing::Unconfirmed } else { Standing::Remark };
    let (standing, detail) = match outcome {
        Err(why) => (unsettled, format!("{said}, but {why}")),
        Ok(outcome) if outcome.passed() && claim.is_met => (Standing::Met, String::new()),
        Ok(outcome) if outcome.passed() => {
            (Standing::Remark, format!("{said}, but its command passes"))
        }
        Ok(outcome) => match why_void(outcome, &claim.text, &claim.files) {
            Some(why) => (unsettled, format!("{said}, but its command could not run: {why}")),
            None if outcome.result == Verdict::TimedOut => (Standing::Unmet, outcome.summary()),
            None => (Standing::Unmet, outcome.excerpt()),
        },
    };
    let [text, detail] = [&claim.text, &detail].map(|text| one_line(text, LONGEST_LINE));
    Requirement { text, standing, command: claim.command.clone(), detail, task: None }
}

/// The requirements, the unmet ones first, and the backlog with a task for each that had none.
/// `is_sound` says whether lint accepts a backlog.
pub(crate) fn settle(
    tested: &[Tested],
    mut backlog: Backlog,
    settings: &Settings,
    is_done: impl Fn(&str) -> bool,
    is_sound: impl Fn(&Backlog) -> bool,
) -> (Vec<Requirement>, Backlog) {
    let mut requirements = Vec::new();
    for one in tested {
        let (claim, mut requirement) = (&one.0, requirement(one));
        if requirement.standing == Standing::Unmet {
            requirement.task = covering(claim, &backlog, &is_done).or_else(|| {
                let (fix, mut longer) = (fix_for(claim, &backlog, settings), backlog.clone());
                longer.append(std::slice::from_ref(&fix)).ok().filter(|()| is_sound(&longer))?;
                backlog = longer;
                Some(fix.id)
            });
        }
        requirements.push(requirement);
    }
    requirements.sort_by_key(|requirement| requirement.standing);
    (requirements, backlog)
}

fn title(claim: &Claim) -> String {
    let line = claim.text.lines().next().unwrap_or_default();
    one_line(line.split(". ").next().unwrap_or(line).trim_end_matches('.'), LONGEST_TITLE)
}

/// A skipped task counts too: the user has decided against that work.
fn covering(claim: &Claim, backlog: &Backlog, is_done: impl Fn(&str) -> bool) -> Option<String> {
    let is_same =
        |command: &String| command.split_whitespace().eq(claim.command.split_whitespace());
    let mut open = backlog.tasks().iter().filter(|task| !is_done(&task.id));
    let found = open.find(|task| {
        task.id == claim.task || task.verify.iter().any(is_same) || task.title == title(claim)
    });
    found.map(|task| task.id.clone())
}

fn fix_for(claim: &Claim, backlog: &Backlog, settings: &Settings) -> Task {
    let mut ids = (1..).map(|number: u32| format!("fix-{number}"));
    let title = title(claim);
    let mut fix = Task {
        id: ids.find(|id| backlog.task(id).is_none()).unwrap_or_default(),
        description: format!(
            "The work falls short of {}: {}",
            backlog.spec().join(", "),
            claim.text
        ),
        title: if title.is_empty() { "Meet the spec".into() } else { title },
        files: claim.files.clone(),
        verify: vec![claim.command.clone()],
        status: Status::Draft,
        ..Task::default()
    };
    let approver = Approver { settings, backlog };
    let is_guarded = fix.files.iter().any(|entry| approver.is_guarded(&fix, entry));
    if settings.auto_approve.contains(&AutoApprove::Fix) && !is_guarded {
        let approvals = fix.files.iter().map(|entry| Approved::Scope(entry)).chain([Approved::Fix]);
        fix.auto_approved = approvals.map(|approved| approved.to_string()).collect();
        fix.status = Status::Pending;
    }
    fix
}
