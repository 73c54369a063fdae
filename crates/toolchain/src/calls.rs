//! Takes a plain command line apart: into its steps, and a runner's call into what it selects.
//!
//! A line with a pipe, a variable or a `cd` is left whole, since its parts would not run alone.

use crate::Files;
use crate::ecosystem::Runner;
use crate::ecosystems::ALL;
use crate::ecosystems::shell::gets_variables_from_make;
use crate::pattern::name_of;

/// How deep one script may call another.
const DEEPEST: usize = 4;
/// Words that only start the program after them.
const STARTERS: &[&str] = &[
    "--frozen",
    "-m",
    "bunx",
    "cross-env",
    "env",
    "exec",
    "npx",
    "pnpm",
    "python",
    "python3",
    "run",
    "yarn",
];
/// Programs that give a runner other packages or measure it, so that passing tests may fail.
const WRAPPERS: &[&str] =
    &["bundle", "c8", "coverage", "hatch", "nyc", "pdm", "pipenv", "poetry", "uv"];
/// Options of either kind of program that take the next word as their value.
const VALUED_OPTIONS: &[&str] = &[
    "--branches",
    "--env-file",
    "--exclude",
    "--extra",
    "--functions",
    "--group",
    "--include",
    "--lines",
    "--python",
    "--reporter",
    "--require",
    "--source",
    "--statements",
    "--with",
    "-W",
    "-X",
    "-r",
];
/// Options that change what is printed, and not what is run.
const DISPLAY_OPTIONS: &[&str] = &["-q", "-qq", "-v", "-vv", "-B", "--quiet", "--verbose"];

/// The simple commands that a line comes to, through `&&`, package scripts and make targets.
pub fn steps_of(command: &str, files: &dyn Files) -> Option<Vec<String>> {
    steps_within(command, files, DEEPEST)
}

/// A command's steps, if each would do the same when it is run by itself.
pub(crate) fn steps_alone(command: &str, files: &dyn Files) -> Option<Vec<String>> {
    steps_of(command, files).filter(|_| !gets_variables_from_make(command, files))
}

fn steps_within(command: &str, files: &dyn Files, depth: usize) -> Option<Vec<String>> {
    let mut steps = Vec::new();
    for step in command.trim().split("&&").map(str::trim) {
        let words = plain_words(step)?;
        let inner = ALL.iter().find_map(|ecosystem| (ecosystem.expand)(&words, files));
        let inner = inner.filter(|_| depth > 0).and_then(|lines| {
            lines
                .iter()
                .map(|line| steps_within(line, files, depth - 1))
                .collect::<Option<Vec<_>>>()
        });
        steps.extend(inner.map_or_else(|| vec![step.to_owned()], |inner| inner.concat()));
    }
    Some(steps)
}

fn plain_words(step: &str) -> Option<Vec<String>> {
    let words = shlex::split(step).filter(|_| !step.contains([';', '|', '&', '<', '>', '\n']))?;
    let changes_shell = ["cd", "export", ".", "source", "set", "!"].contains(&&**words.first()?);
    (!changes_shell && !step.contains(['$', '`', '(', '#'])).then_some(words)
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
    })
}

/// Where the words of `name` are among `words`, if they call that program.
fn find(name: &str, words: &[String]) -> Option<Vec<usize>> {
    let (program, rest) = name.split_once(' ').unwrap_or((name, ""));
    let is_value = |at: usize| at > 0 && VALUED_OPTIONS.contains(&words[at - 1].as_str());
    let start = (0..words.len()).find(|at| name_of(&words[*at]) == program && !is_value(*at))?;
    let only_wraps = |(at, word): (usize, &String)| {
        STARTERS.contains(&word.as_str())
            || WRAPPERS.contains(&word.as_str())
            || name_of(word).starts_with("python")
            || word.starts_with('-')
            || is_assignment(word)
            || is_value(at)
    };
    let (mut places, mut later) = (vec![start], words.iter().enumerate().skip(start + 1));
    for wanted in rest.split_whitespace() {
        let is_aside = |word: &str| word.starts_with(['-', '+']) || word == "clean";
        let (at, word) = later.find(|(_, word)| *word == wanted || !is_aside(word))?;
        places.push((word == wanted).then_some(at)?);
    }
    words[..start].iter().enumerate().all(only_wraps).then_some(places)
}

/// What a program is known to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Job {
    /// It lints, formats or checks types.
    Lint,
    /// It compiles or bundles.
    Build,
    /// It runs tests.
    Test,
}

/// What the program that these words call does, if it is a known one.
pub fn job_of_call(words: &[String]) -> Option<Job> {
    let calls = |name: &&str| find(name, words).is_some();
    ALL.iter().find_map(|ecosystem| {
        let tests = ecosystem.runners.iter().any(|runner| calls(&runner.name));
        (tests.then_some(Job::Test))
            .or_else(|| ecosystem.linters.iter().any(calls).then_some(Job::Lint))
            .or_else(|| ecosystem.builders.iter().any(calls).then_some(Job::Build))
    })
}

pub(crate) fn job_of_step(step: &str) -> Option<Job> {
    job_of_call(&plain_words(step)?)
}

/// The furthest that a command goes, if every step of it is known.
pub fn job_of(command: &str, files: &dyn Files) -> Option<Job> {
    let jobs: Option<Vec<_>> =
        steps_of(command, files)?.iter().map(|step| job_of_step(step)).collect();
    jobs?.into_iter().max()
}

/// The runner that these words call, and where its name is among them.
fn find_runner(words: &[String]) -> Option<(&'static Runner, Vec<usize>)> {
    let mut runners = ALL.iter().flat_map(|ecosystem| ecosystem.runners);
    runners.find_map(|runner| Some((runner, find(runner.name, words)?)))
}

pub(crate) fn runner_of(step: &str) -> Option<&'static Runner> {
    Some(find_runner(&plain_words(step)?)?.0)
}

/// What an argument is to a runner.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It starts the runner, or changes what is printed.
    Neutral,
    /// It may change how tests behave.
    Setting,
    /// It chooses tests by name.
    Filter,
    /// It chooses a group of tests, which may be more than run without it.
    Group,
    /// It chooses tests by where they are.
    Path,
}

/// One call of a known runner.
pub(crate) struct Call {
    pub(crate) runner: &'static Runner,
    pub(crate) words: Vec<(String, Role)>,
}

impl Call {
    pub(crate) fn read(step: &str, files: &dyn Files) -> Option<Self> {
        let words = plain_words(step)?;
        let (runner, name) = find_runner(&words)?;
        let is_among = |options: &[&str], word: &str| {
            options.contains(&word.split('=').next().unwrap_or(word))
        };
        let role = |(at, word): (usize, &String)| {
            let before = at.checked_sub(1).map_or("", |before| &words[before]);
            let is_path = || {
                word.contains('*') || word.ends_with("...") || files.has(word.trim_end_matches('/'))
            };
            match word.as_str() {
                word if at < name[0] && STARTERS.contains(&word) => Role::Neutral,
                word if name.contains(&at) && !word.contains('/') => Role::Neutral,
                word if at < name[0] && DISPLAY_OPTIONS.contains(&word) => Role::Neutral,
                // As in `python3.9 -m pytest`, `c8 --100 mocha` and `.old/bin/pytest`.
                _ if at <= name[0] => Role::Setting,
                // As in `mvn clean test` and `cargo +nightly test`.
                _ if name.last().is_some_and(|last| at < *last) && !word.starts_with('-') => {
                    Role::Setting
                }
                _ if is_among(runner.filters, word) || runner.filters.contains(&before) => {
                    Role::Filter
                }
                _ if is_among(runner.groups, word) || runner.groups.contains(&before) => {
                    Role::Group
                }
                word if DISPLAY_OPTIONS.contains(&word) || runner.hurry.first() == Some(&word) => {
                    Role::Neutral
                }
                _ if word.starts_with('-') || runner.valued.contains(&before) => Role::Setting,
                _ if is_path() => Role::Path,
                _ if before.starts_with('-') && !DISPLAY_OPTIONS.contains(&before) => Role::Setting,
                _ => Role::Filter,
            }
        };
        let roles: Vec<_> = words.iter().enumerate().map(role).collect();
        Some(Self { runner, words: words.into_iter().zip(roles).collect() })
    }

    pub(crate) fn with(&self, wanted: Role) -> Vec<&str> {
        let found = self.words.iter().filter(|(_, role)| *role == wanted);
        found.map(|(word, _)| word.as_str()).collect()
    }

    /// The words that choose tests by name, each with its option unless it stands alone.
    pub(crate) fn filters(&self) -> impl Iterator<Item = (Option<&str>, &str)> {
        let is_option = |word: &&str| self.runner.filters.contains(word);
        self.words.array_windows().filter_map(move |[(before, _), (word, role)]| {
            let joined = word.split_once('=').filter(|(option, _)| is_option(option));
            match joined {
                _ if *role != Role::Filter || is_option(&word.as_str()) => None,
                Some((option, value)) => Some((Some(option), value)),
                None => Some((Some(before.as_str()).filter(is_option), word.as_str())),
            }
        })
    }

    /// Whether one of the paths that it names takes in this one.
    pub(crate) fn names(&self, path: &str) -> bool {
        let path = path.trim_start_matches("./");
        self.with(Role::Path).iter().any(|named| {
            let is_shallow = self.runner.is_shallow && !named.ends_with("...");
            let named = named.trim_start_matches("./").trim_end_matches(['.', '/']);
            if is_shallow {
                let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
                return path.trim_end_matches('/') == named
                    || crate::is_code(path) && folder == named;
            }
            named.is_empty()
                || crate::pattern::matches(&named.replace("**/", "*"), path)
                || path.strip_prefix(named).is_some_and(|rest| rest.starts_with('/'))
        })
    }

    /// Whether its paths leave the file in.
    pub(crate) fn reaches(&self, path: &str) -> bool {
        self.with(Role::Path).is_empty() || self.names(path)
    }
}

/// Words as a command line. An assignment must stay outside the quotes.
pub(crate) fn join<'w>(words: impl IntoIterator<Item = &'w str>) -> Option<String> {
    let quote = |word: &'w str| {
        let (name, value) = word.split_at(word.find('=').map_or(0, |equals| equals + 1));
        let is_plain = |letter: char| letter.is_alphanumeric() || "_-.=".contains(letter);
        let (name, value) = if name.chars().all(is_plain) { (name, value) } else { ("", word) };
        Some(format!("{name}{}", shlex::try_quote(value).ok()?))
    };
    Some(words.into_iter().map(quote).collect::<Option<Vec<_>>>()?.join(" "))
}
