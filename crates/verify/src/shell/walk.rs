//! Follows the structure of a command: its lists, pipes and compound commands.

use std::collections::BTreeMap;
use std::rc::Rc;

use brush_parser::ast::{
    AndOr, AndOrList, Command, CompoundCommand, CompoundList, CompoundListItem, ExtendedTestExpr,
    Pipeline, SeparatorOperator,
};

use super::parse::{LONGEST, parse, split_if_trivial};
use super::{Hidden, Place, Script, UNKNOWN, Unreadable, Word};

/// Of wrappers, substitutions, shells and compound commands within each other.
const DEEPEST: usize = 24;
/// The bytes that may be parsed, expanded or copied for one command.
const BUDGET: usize = 64 * LONGEST;
/// What any step costs, however short its text.
const STEP: usize = 16;

pub(super) type Result<T> = std::result::Result<T, Unreadable>;

pub(super) fn read(command: &str, pipefail: bool) -> Result<Script> {
    let mut walker = Walker { reads_status: command.contains("$?"), ..Walker::default() };
    walker.shell.pipefail = pipefail;
    walker.script.can_fail =
        walker.subshell(|walker| walker.source(command, &Word::default()))?.can_fail;
    Ok(walker.script)
}

/// What a part of a command comes to.
#[derive(Debug, Clone, Default)]
pub(super) struct Effect {
    pub(super) output: Word,
    pub(super) can_fail: bool,
    /// It is the kind of command whose exit code is the point, such as a test runner.
    pub(super) is_check: bool,
    pub(super) runs_tests: bool,
    /// It reads all of its input, and passes no judgement on it.
    pub(super) is_logger: bool,
    /// It takes its input as code.
    pub(super) runs_input: bool,
}

/// The state that a subshell inherits and cannot change for its parent.
#[derive(Debug, Clone, Default)]
pub(super) struct Shell {
    pub(super) cwd: Place,
    pub(super) variables: BTreeMap<Rc<str>, Rc<Word>>,
    pub(super) errexit: bool,
    pub(super) pipefail: bool,
    /// An `exit` may end it with a failure.
    pub(super) may_exit: bool,
    /// Its output is wanted, rather than its exit code.
    pub(super) is_substitution: bool,
    /// It is another process, which the runner's `pipefail` does not reach.
    pub(super) is_child: bool,
    pub(super) is_piped: bool,
    pub(super) function: Option<Rc<str>>,
}

#[derive(Debug, Default)]
pub(super) struct Walker {
    pub(super) script: Script,
    pub(super) shell: Shell,
    /// Files that were written with text from the network.
    pub(super) downloads: Vec<Place>,
    reads_status: bool,
    depth: usize,
    spent: usize,
}

impl Walker {
    pub(super) fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent += STEP + bytes;
        if self.spent > BUDGET { Err(Unreadable::TooComplex) } else { Ok(()) }
    }

    /// Every recursion passes through here.
    pub(super) fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == DEEPEST {
            return Err(Unreadable::TooComplex);
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    pub(super) fn subshell(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<Effect>,
    ) -> Result<Effect> {
        self.spend(self.shell.variables.len() + self.shell.cwd.len())?;
        let parent = self.shell.clone();
        self.shell.may_exit = false;
        let effect = work(self);
        let may_exit = std::mem::replace(&mut self.shell, parent).may_exit;
        effect.map(|effect| Effect { can_fail: effect.can_fail || may_exit, ..effect })
    }

    /// Reads `text` as commands of the current shell.
    pub(super) fn source(&mut self, text: &str, input: &Word) -> Result<Effect> {
        // Parsing a byte costs far more than copying one.
        self.spend(8 * text.len().min(LONGEST))?;
        if let Some(words) = split_if_trivial(text) {
            return self.call(&words.map(Word::new).collect::<Vec<_>>(), input);
        }
        let program = parse(text)?;
        self.items(program.complete_commands.iter().flat_map(|list| &list.0), input)
    }

    pub(super) fn list(&mut self, list: &CompoundList, input: &Word) -> Result<Effect> {
        self.items(list.0.iter(), input)
    }

    fn items<'a>(
        &mut self,
        items: impl Iterator<Item = &'a CompoundListItem>,
        input: &Word,
    ) -> Result<Effect> {
        self.nested(|walker| {
            let mut all = Effect::default();
            for CompoundListItem(chain, separator) in items {
                if all.can_fail && walker.shell.errexit {
                    walker.shell.may_exit = true;
                } else if all.can_fail && all.is_check && !walker.reads_status {
                    walker.hide(Hidden::BySequence);
                }
                let mut effect = walker.chain(chain, input)?;
                effect.can_fail &= matches!(separator, SeparatorOperator::Sequence);
                all = Effect { output: concatenate(all.output, effect.output), ..effect };
            }
            Ok(all)
        })
    }

    fn hide(&mut self, how: Hidden) {
        if !self.shell.is_substitution {
            self.script.hidden.get_or_insert(how);
        }
    }

    fn chain(&mut self, chain: &AndOrList, input: &Word) -> Result<Effect> {
        let mut all = self.pipeline(&chain.first, input)?;
        for link in &chain.additional {
            let (AndOr::And(pipeline) | AndOr::Or(pipeline)) = link;
            let next = self.pipeline(pipeline, input)?;
            let (before, after) = (all.can_fail, next.can_fail);
            all = either(all, next);
            all.can_fail =
                if matches!(link, AndOr::And(_)) { before || after } else { before && after };
        }
        Ok(all)
    }

    fn pipeline(&mut self, pipeline: &Pipeline, input: &Word) -> Result<Effect> {
        let mut effect = match &pipeline.seq[..] {
            [command] => self.command(command, input)?,
            stages => self.pipe(stages, input)?,
        };
        effect.can_fail |= pipeline.bang;
        self.script.may_expect_failure |= pipeline.bang || self.reads_status;
        Ok(effect)
    }

    fn pipe(&mut self, stages: &[Command], input: &Word) -> Result<Effect> {
        let mut last = Effect { output: input.clone(), ..Effect::default() };
        let (mut writers_can_fail, mut runs_tests, mut only_logs) = (false, false, true);
        for (position, stage) in stages.iter().enumerate() {
            writers_can_fail |= last.can_fail;
            runs_tests |= last.runs_tests;
            last = self.subshell(|walker| {
                walker.shell.is_piped = true;
                walker.command(stage, &last.output)
            })?;
            only_logs &= position == 0 || last.is_logger;
        }
        if !self.shell.is_child {
            self.script.has_logging_pipe |= only_logs && !self.shell.is_substitution;
            self.script.has_other_pipe |= !only_logs;
        }
        if self.shell.pipefail {
            last.can_fail |= writers_can_fail;
            last.is_check |= runs_tests;
        } else if writers_can_fail && (runs_tests || !last.can_fail) && !self.reads_status {
            self.hide(Hidden::ByPipe);
        }
        Ok(last)
    }

    fn command(&mut self, command: &Command, input: &Word) -> Result<Effect> {
        self.spend(input.text.len())?;
        match command {
            Command::Simple(simple) => self.simple(simple, input),
            Command::Compound(compound, redirects) => {
                let redirects = redirects.iter().flat_map(|list| &list.0);
                self.redirected(redirects, input, |walker, input| walker.compound(compound, input))
            }
            Command::ExtendedTest(test, redirects) => {
                let redirects = redirects.iter().flat_map(|list| &list.0);
                self.redirected(redirects, input, |walker, input| walker.test(&test.expr, input))
            }
            Command::Function(function) => {
                let redirects = function.body.1.iter().flat_map(|list| &list.0);
                let body = self.subshell(|walker| {
                    walker.shell.function = Some(function.fname.value.as_str().into());
                    walker.shell.is_piped = false;
                    walker.redirected(redirects, input, |walker, input| {
                        walker.compound(&function.body.0, input)
                    })
                });
                body.map(|_| Effect::default())
            }
        }
    }

    fn compound(&mut self, compound: &CompoundCommand, input: &Word) -> Result<Effect> {
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(&group.list, input),
            CompoundCommand::Subshell(inner) => {
                self.subshell(|walker| walker.list(&inner.list, input))
            }
            CompoundCommand::Coprocess(job) => {
                self.nested(|walker| walker.command(&job.body, input))
            }
            CompoundCommand::Arithmetic(sum) => {
                // The parser takes `( (a) )`, which is two subshells, for arithmetic too.
                self.source_if_it_parses(&sum.expr.value, input)?;
                self.document(&sum.expr.value, input)?;
                Ok(Effect { can_fail: true, ..Effect::default() })
            }
            CompoundCommand::ArithmeticForClause(each) => {
                for sum in [&each.initializer, &each.condition, &each.updater].into_iter().flatten()
                {
                    self.document(&sum.value, input)?;
                }
                self.list(&each.body.list, input)
            }
            CompoundCommand::ForClause(each) => {
                let mut values = Vec::new();
                for word in each.values.iter().flatten() {
                    values.extend(self.fields(&word.value, input)?);
                }
                let value = Word { text: UNKNOWN.to_owned(), ..Word::join(&values) };
                self.assign(&each.variable_name, value);
                self.list(&each.body.list, input)
            }
            CompoundCommand::WhileClause(repeat) | CompoundCommand::UntilClause(repeat) => {
                self.branches([&repeat.0], [&repeat.1.list], input)
            }
            CompoundCommand::IfClause(choice) => {
                let elses = || choice.elses.iter().flatten();
                let conditions = elses().filter_map(|other| other.condition.as_ref());
                self.branches(
                    std::iter::once(&choice.condition).chain(conditions),
                    std::iter::once(&choice.then).chain(elses().map(|other| &other.body)),
                    input,
                )
            }
            CompoundCommand::CaseClause(choice) => {
                let patterns = choice.cases.iter().flat_map(|case| &case.patterns);
                for word in std::iter::once(&choice.value).chain(patterns) {
                    self.fields(&word.value, input)?;
                }
                self.branches([], choice.cases.iter().filter_map(|case| case.cmd.as_ref()), input)
            }
        }
    }

    /// For text that may be commands, or something else.
    fn source_if_it_parses(&mut self, text: &str, input: &Word) -> Result<()> {
        match self.subshell(|walker| walker.source(text, input)) {
            Ok(_) | Err(Unreadable::Syntax(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn branches<'a>(
        &mut self,
        conditions: impl IntoIterator<Item = &'a CompoundList>,
        bodies: impl IntoIterator<Item = &'a CompoundList>,
        input: &Word,
    ) -> Result<Effect> {
        for condition in conditions {
            self.list(condition, input)?;
        }
        let mut bodies = bodies.into_iter();
        bodies.try_fold(Effect::default(), |all, body| Ok(either(all, self.list(body, input)?)))
    }

    fn test(&mut self, test: &ExtendedTestExpr, input: &Word) -> Result<Effect> {
        let (mut pending, mut words) = (vec![test], Vec::new());
        while let Some(test) = pending.pop() {
            match test {
                ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                    pending.extend([&**left, &**right]);
                }
                ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                    pending.push(inner);
                }
                ExtendedTestExpr::UnaryTest(_, word) => words.push(word),
                ExtendedTestExpr::BinaryTest(_, left, right) => words.extend([left, right]),
            }
        }
        let mut call = vec![Word::new("test")];
        for word in words {
            call.push(self.text(&word.value, input)?);
        }
        self.call(&call, input)
    }
}

fn either(first: Effect, second: Effect) -> Effect {
    Effect {
        output: concatenate(first.output, second.output),
        can_fail: first.can_fail || second.can_fail,
        is_check: first.is_check || second.is_check,
        runs_tests: first.runs_tests || second.runs_tests,
        ..Effect::default()
    }
}

fn concatenate(mut first: Word, second: Word) -> Word {
    if !first.text.is_empty() && !second.text.is_empty() {
        first.text.push('\n');
    }
    first.text.push_str(&second.text);
    first.downloaded |= second.downloaded;
    first
}
