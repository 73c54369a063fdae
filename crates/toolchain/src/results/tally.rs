//! Hands each line of a command's output to every ecosystem's reader, and adds up what they hear.

use std::collections::BTreeMap;

use super::{Counts, Failure, Line, MOST_WORDS, Reader, Roll, Status, Summary, Tests, junit};
use crate::ecosystem::Signs;
use crate::ecosystems::ALL;
use crate::pattern::matches_any;

/// Lines of further packages are read as they are.
const MOST_STREAMS: usize = 256;

/// One command may start several runners, and cargo reports on each target, so counts add up.
pub struct Tally {
    /// The first has no prefix.
    streams: Vec<Stream>,
    /// By ecosystem.
    heard: Vec<Heard>,
    seen: Seen,
}

/// The lines of one package, which pnpm and Turborepo interleave and mark with a prefix.
struct Stream {
    prefix: String,
    /// Each with the index of its ecosystem.
    readers: Vec<(usize, Box<dyn Reader>)>,
    /// The ecosystem that summed up last, and whether its run had a failure.
    last_run: Option<(usize, bool)>,
}

#[derive(Default)]
struct Heard {
    printed: Roll,
    counts: Option<Counts>,
    /// From the runner's own reports, which count each test once.
    reported: BTreeMap<String, Status>,
}

#[derive(Default)]
struct Seen {
    summary: bool,
    uncounted: u64,
    failed_test: bool,
    absent: bool,
    not_built: bool,
    not_loaded: bool,
    code_error: bool,
    lint: bool,
}

impl Default for Tally {
    fn default() -> Self {
        let heard = ALL.iter().map(|_| Heard::default()).collect();
        Self { streams: vec![Stream::new("")], heard, seen: Seen::default() }
    }
}

impl Stream {
    fn new(prefix: &str) -> Self {
        let readers = ALL.iter().enumerate().filter_map(|(at, known)| Some((at, known.reader?())));
        Self { prefix: prefix.into(), readers: readers.collect(), last_run: None }
    }
}

/// The prefix that a line announces, as `packages/a test$ vitest` or `web:test: cache miss` do.
fn announced(line: &str) -> Option<String> {
    let by_pnpm = line.split_once("$ ").filter(|(start, _)| start.matches(' ').count() == 1);
    let (start, _) =
        by_pnpm.or(line.split_once(": cache ").filter(|(start, _)| !start.contains(' ')))?;
    (start.len() < 200).then(|| format!("{start}: "))
}

impl Tally {
    /// Takes in one line, without its colours.
    pub fn read(&mut self, whole: &str) {
        let known = self.streams.iter().rposition(|stream| whole.starts_with(&stream.prefix));
        let known = known.unwrap_or(0);
        if let Some(prefix) = announced(whole).filter(|_| known == 0)
            && self.streams.len() < MOST_STREAMS
        {
            self.streams.push(Stream::new(&prefix));
        }
        let stream = &mut self.streams[known];
        let indented = &whole[stream.prefix.len()..];
        let text = indented.trim();
        let words: Vec<_> = (text.trim_matches(['=', ' ']).split_whitespace().take(MOST_WORDS))
            .map(|word| word.trim_end_matches([',', ';']))
            .collect();
        ALL.iter().for_each(|ecosystem| self.seen.look_for(&ecosystem.signs, text));
        let (line, mut has_summed_up) = (Line { indented, text, words: &words }, false);
        for (ecosystem, reader) in &mut stream.readers {
            let heard = &mut self.heard[*ecosystem];
            let Some(summary) = reader.read(&line, &mut heard.printed) else { continue };
            let is_red = self.seen.sum_up(summary, &mut heard.counts);
            let goes_on =
                !matches!(summary, Summary::Run(_)) && stream.last_run == Some((*ecosystem, true));
            stream.last_run = Some((*ecosystem, is_red || goes_on));
            has_summed_up = true;
        }
        if has_summed_up {
            stream.readers.iter_mut().for_each(|(_, reader)| reader.forget());
        }
    }

    pub(crate) fn read_report(&mut self, ecosystem: usize, report: &str) {
        let mut readers = self.streams[0].readers.iter();
        let Some((_, reader)) = readers.find(|(index, _)| *index == ecosystem) else { return };
        for (class, name, status) in junit::cases(report) {
            match reader.name_in_report(&class, &name) {
                Some(name) => add(&mut self.heard[ecosystem].reported, name, status),
                None => self.seen.not_loaded |= status == Status::Failed,
            }
        }
    }

    /// Names are redacted last, since a redacted line may no longer read as a runner's.
    pub fn finish(mut self, redact: impl Fn(&str) -> String) -> Tests {
        let (mut named, mut counts, mut ends_red) = (BTreeMap::new(), None::<Counts>, false);
        for stream in &mut self.streams {
            ends_red |= stream.last_run.is_some_and(|(_, is_red)| is_red);
            for (ecosystem, reader) in &mut stream.readers {
                reader.finish(&mut self.heard[*ecosystem].printed);
            }
        }
        for heard in self.heard {
            ends_red |= heard.reported.values().any(|status| *status == Status::Failed);
            self.seen.summary |= !heard.reported.is_empty();
            let (own_counts, own_names) = heard.settle();
            counts = counts.into_iter().chain(own_counts).reduce(Counts::plus);
            own_names.into_iter().for_each(|(name, status)| add(&mut named, redact(&name), status));
        }
        self.seen.failed_test |= named.values().any(|status| *status == Status::Failed);
        let Seen { summary: reported, uncounted, .. } = self.seen;
        let failure = self.seen.failure();
        // A runner that crashed has named tests that it never counted.
        let was_seen = || named.values().any(|status| *status != Status::Skipped);
        let ran_some = counts.map_or_else(was_seen, |counts| counts.ran() > 0)
            || uncounted > 0
            || matches!(failure, Some(Failure::Build | Failure::Load | Failure::Test));
        let ran_none = reported && !ran_some;
        Tests { reported, ran_none, ends_red, counts, uncounted, named: named.into(), failure }
    }
}

fn add(named: &mut BTreeMap<String, Status>, name: String, status: Status) {
    let worst = named.entry(name).or_insert(status);
    *worst = status.max(*worst);
}

impl Heard {
    /// A report overrules what was printed, unless the runner ran again and wrote over it.
    fn settle(self) -> (Option<Counts>, Vec<(String, Status)>) {
        let each = self.reported.values().map(|status| Counts::of(*status, 1));
        let Some(reported) = each.reduce(Counts::plus) else {
            return (self.counts, self.printed.named);
        };
        // One test that fails in its teardown is printed as passed too.
        match self.counts.filter(|printed| printed.passed > reported.ran()) {
            Some(printed) => {
                (Some(printed), self.reported.into_iter().chain(self.printed.named).collect())
            }
            None => (Some(reported), self.reported.into_iter().collect()),
        }
    }
}

impl Seen {
    fn look_for(&mut self, signs: &Signs, line: &str) {
        for (is_seen, patterns) in [
            (&mut self.summary, signs.no_tests),
            (&mut self.absent, signs.absent),
            (&mut self.not_built, signs.not_built),
            (&mut self.not_loaded, signs.not_loaded),
            (&mut self.code_error, signs.code_errors),
            (&mut self.lint, signs.lint),
        ] {
            *is_seen = *is_seen || matches_any(patterns, line);
        }
    }

    /// Whether the summary tells of a failure.
    fn sum_up(&mut self, summary: Summary, sum: &mut Option<Counts>) -> bool {
        let is_red = match summary {
            Summary::Run(counts) | Summary::More(counts) => {
                *sum = Some(sum.unwrap_or_default().plus(counts));
                counts.failed > 0
            }
            Summary::Uncounted(status) => {
                self.uncounted += 1;
                status == Status::Failed
            }
            Summary::Empty => false,
            Summary::NotLoaded | Summary::Crashed => true,
        };
        self.summary |= !matches!(summary, Summary::NotLoaded | Summary::Crashed);
        self.not_loaded |= matches!(summary, Summary::NotLoaded);
        self.failed_test |= is_red;
        is_red
    }

    fn failure(&self) -> Option<Failure> {
        let causes = [
            (self.not_built || self.not_loaded && self.code_error, Failure::Build),
            (self.not_loaded, Failure::Load),
            (self.failed_test, Failure::Test),
            (self.code_error, Failure::Build),
            (self.lint, Failure::Lint),
            (self.absent, Failure::Absent),
        ];
        causes.into_iter().find_map(|(is_seen, failure)| is_seen.then_some(failure))
    }
}
