//! How the work stands against the spec.

use loopdex_backlog::{Requirement, Standing};
use loopdex_journal::{AcceptanceState, AcceptanceView};
use loopdex_secrets::one_line;

use crate::outline::Block;
use crate::words::{count, more, script, spans};

const PENDING: &str =
    "Pending: this code has not been checked against the spec. `loopdex acceptance` does so now.";
const LONGEST_TEXT: usize = 400;
const LINES_SHOWN: usize = 6;

fn how_many(view: &AcceptanceView, standing: Standing) -> usize {
    view.requirements.iter().filter(|requirement| requirement.standing == standing).count()
}

/// For the headline.
pub(crate) fn in_brief(view: &AcceptanceView) -> String {
    match (view.state, how_many(view, Standing::Remark)) {
        (AcceptanceState::Pending, _) => "acceptance pending".into(),
        (AcceptanceState::Accepted, 0) => "accepted".into(),
        (AcceptanceState::Accepted, remarks) => {
            format!("accepted with {}", count(remarks, "remark"))
        }
        (AcceptanceState::Unconfirmed, _) => "acceptance unconfirmed".into(),
        (AcceptanceState::Rejected, _) => {
            format!("{} unmet", count(how_many(view, Standing::Unmet), "requirement"))
        }
    }
}

fn word(requirement: &Requirement) -> String {
    match (requirement.standing, &requirement.task) {
        (Standing::Met, _) => "Met".into(),
        (Standing::Remark, _) => "Remark".into(),
        (Standing::Unconfirmed, _) => "Unconfirmed".into(),
        (Standing::Unmet, None) => "Not met".into(),
        (Standing::Unmet, Some(task)) => format!("Not met (task {task})"),
    }
}

pub(crate) fn blocks(view: &AcceptanceView) -> Vec<Block> {
    let round = view.rounds;
    let sentence = match view.state {
        AcceptanceState::Pending => PENDING.into(),
        AcceptanceState::Accepted => {
            let met = count(how_many(view, Standing::Met), "requirement");
            format!(
                "Accepted in round {round}: no command shows a fault, and {met} shown to be met."
            )
        }
        AcceptanceState::Unconfirmed => match how_many(view, Standing::Unconfirmed) {
            0 => format!("Unconfirmed in round {round}: no command shows a requirement to be met."),
            open => format!(
                "Unconfirmed in round {round}: no command confirms or refutes {}.",
                count(open, "serious finding")
            ),
        },
        AcceptanceState::Rejected => format!("Rejected in round {round}: {}.", in_brief(view)),
    };
    let mut blocks = vec![Block::Heading("Acceptance"), Block::Text(sentence)];
    for requirement @ Requirement { text, command, detail, .. } in &view.requirements {
        let line = |command: &str| {
            one_line(&format!("{}: {text} {command} {detail}", word(requirement)), 3 * LONGEST_TEXT)
        };
        // A command that would not come through a line unchanged gets a block of its own.
        let inline = line(&format!("`{command}`"));
        let is_intact = spans(&inline).contains(&(true, command));
        let item = if is_intact { inline } else { line("") };
        match blocks.last_mut() {
            Some(Block::List(items)) => items.push(item),
            _ => blocks.push(Block::List(vec![item])),
        }
        blocks.extend((!is_intact && !command.is_empty()).then(|| Block::Script(script(command))));
    }
    blocks
}

/// What is not shown to be met, for the terminal.
pub(crate) fn lines(view: &AcceptanceView) -> Vec<String> {
    let open = view.requirements.iter().filter(|requirement| requirement.standing != Standing::Met);
    let line = |requirement: &Requirement| {
        let text = format!("{}: {}", word(requirement), requirement.text);
        format!("  {}", one_line(&text, LONGEST_TEXT))
    };
    let mut lines: Vec<_> = open.clone().take(LINES_SHOWN).map(line).collect();
    lines.extend(more(open.count(), LINES_SHOWN));
    if !lines.is_empty() {
        lines.insert(0, "\nAcceptance".into());
    }
    lines
}
