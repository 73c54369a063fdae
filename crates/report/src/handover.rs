//! What to do before using the work, with which a report opens.

use loopdex_journal::Todo;
use loopdex_secrets::one_line;
use serde::Serialize;

use crate::outline::Block;
use crate::report::Landing;
use crate::words::script;

const HEADING: &str = "Before you use it";
const LONGEST_STEP: usize = 700;

/// What all the landed work asks of its owner.
#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct Handover {
    /// A sentence each, in the order in which to see to them.
    steps: Vec<String>,
    /// The commands of all the steps, each once.
    commands: Vec<String>,
}

impl Handover {
    pub(crate) fn of(landed: &[Landing]) -> Self {
        let standing = landed.iter().filter(|landing| !landing.reopened);
        let mut todos: Vec<(&Todo, &String)> = standing
            .flat_map(|landing| landing.work.before_use.iter().map(|todo| (todo, &landing.task)))
            .collect();
        todos.sort_by_key(|(todo, _)| todo.topic);
        let mut handover = Self::default();
        for (todo, task) in todos {
            let step = format!("{} (task {task})", todo.sentence());
            handover.steps.push(one_line(&step, LONGEST_STEP));
            for command in todo.commands.iter().map(|command| script(command)) {
                if !handover.commands.contains(&command) {
                    handover.commands.push(command);
                }
            }
        }
        handover
    }

    pub(crate) fn blocks(&self) -> Vec<Block> {
        if self.steps.is_empty() {
            return Vec::new();
        }
        let commands = (!self.commands.is_empty()).then(|| Block::Script(self.commands.join("\n")));
        let steps = [Block::Heading(HEADING), Block::List(self.steps.clone())];
        steps.into_iter().chain(commands).collect()
    }

    /// For the terminal.
    pub(crate) fn lines(&self) -> Vec<String> {
        let heading = (!self.steps.is_empty()).then(|| format!("\n{HEADING}"));
        let steps = self.steps.iter().map(|step| format!("  {step}"));
        let commands = self.commands.iter().flat_map(|command| command.lines());
        heading.into_iter().chain(steps).chain(commands.map(|line| format!("  $ {line}"))).collect()
    }
}
