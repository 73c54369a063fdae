//! The `tasks.md` of spec-kit.

use loopdex_backlog::Status;
use loopdex_secrets::one_line;

use crate::formats::checklist::{Entry, entries, ids_after};
use crate::found::{Found, Identity, MAX_TITLE, append, fold, quote};
use crate::markdown::{self, Kind, Line};
use crate::{Result, left_out};

/// The most tasks that one is made to wait for by its place alone.
const MAX_IMPLIED: usize = 50;
/// The most characters of a phase's goal that are copied into each of its tasks.
const MAX_GOAL: usize = 400;
/// This many ids are no chance, however many other boxes a file has.
const ENOUGH_IDS: usize = 3;

pub(super) fn recognises(lines: &[Line]) -> bool {
    let numbered = entries(lines).filter(|entry| starts_with_id(entry.text)).count();
    numbered >= ENOUGH_IDS || numbered > 0 && numbered * 2 >= entries(lines).count()
}

pub(super) fn read(lines: &[Line], name: &str) -> Result<Found> {
    let mut found = Found::new("spec-kit", name);
    let feature = markdown::title(lines);
    let (mut order, mut phase, mut read_up_to) = (Order::default(), Phase::default(), 0);
    let mut unread = Vec::new();
    for entry in entries(lines) {
        unread.extend(lines[read_up_to..entry.at].iter().filter(|line| !phase.take(line)));
        read_up_to = entry.at + 1 + entry.below.len();
        let mut label = Label::of(entry.text);
        if entry.mark == 'P' && label.id.is_empty() {
            found.note(format!("left out {}, which explains a mark", quote(lines[entry.at].raw)));
            continue;
        }
        label.is_parallel |= entry.mark == 'P';
        let mut task = Entry { heading: "", ..entry }.task(label.id, label.title, &mut found);
        append(&mut task.description, "", &format!("{feature}\n{}", phase.text));
        if std::mem::take(&mut phase.is_new) {
            order.start_phase(label.is_story);
        }
        if matches!(task.status, Status::Pending | Status::Draft) && !task.id.is_empty() {
            task.depends = order.add(&task.id, label.is_parallel);
        }
        for text in [label.title].into_iter().chain(entry.below.iter().map(|line| line.text)) {
            for word in ids_after(text, |word| word.split('–').all(is_id)) {
                task.depends.extend(expand_range(&word));
            }
        }
        found.push(task, Identity::TitleIn(feature.clone()))?;
    }
    left_out::note_text(unread.into_iter().chain(&lines[read_up_to..]), &mut found);
    found.note("dependencies follow the order of phases and tasks; prose about them was not read");
    Ok(found)
}

pub(super) fn starts_with_id(text: &str) -> bool {
    !Label::of(text).id.is_empty()
}

/// `T012`, with any suffix: `T012a`, `T012.1`, `T012-MIN`.
fn is_id(word: &str) -> bool {
    let number = word.strip_prefix('T').unwrap_or_default();
    number.bytes().take_while(u8::is_ascii_digit).count() >= 2
        && number.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
}

/// `T003-T005` is three ids, and `T003-MIN` one.
fn expand_range(word: &str) -> Vec<String> {
    let ends: Vec<&str> = word.split(['-', '–']).collect();
    if !ends.iter().all(|end| is_id(end)) {
        return vec![word.to_owned()];
    }
    let numbers: Vec<usize> = ends.iter().filter_map(|id| id.get(1..)?.parse().ok()).collect();
    match numbers[..] {
        [first, last]
            if ends.len() == 2
                && first < last
                && last - first <= MAX_IMPLIED
                && ends[0].len() < 10 =>
        {
            (first..=last).map(|number| format!("T{number:00$}", ends[0].len() - 1)).collect()
        }
        _ => ends.into_iter().map(str::to_owned).collect(),
    }
}

/// The parts of `T001 [P] [US1] title`.
#[derive(Default)]
struct Label<'a> {
    id: &'a str,
    is_parallel: bool,
    is_story: bool,
    title: &'a str,
}

impl<'a> Label<'a> {
    fn of(text: &'a str) -> Self {
        let mut label = Self { title: text, ..Self::default() };
        while let Some(word) = label.title.split_whitespace().next() {
            match word.trim_matches(['*', ':', '`']) {
                bare if label.id.is_empty() && is_id(bare.trim_matches(['[', ']'])) => {
                    label.id = bare.trim_matches(['[', ']']);
                }
                "[P]" => label.is_parallel = true,
                bare if (bare.starts_with("[US") || bare.starts_with("[P][US"))
                    && bare.ends_with(']') =>
                {
                    label.is_parallel |= bare.starts_with("[P]");
                    label.is_story = true;
                }
                _ => break,
            }
            label.title = label.title[word.len()..].trim_start();
        }
        label
    }
}

/// The heading and goal that the tasks below them share.
#[derive(Default)]
struct Phase {
    text: String,
    is_new: bool,
    goals: usize,
}

impl Phase {
    /// Returns whether the line is a goal, and the tasks get all of it.
    fn take(&mut self, line: &Line) -> bool {
        let starts_phase = line.is_heading() && fold(line.text).starts_with("phase");
        if starts_phase || line.kind == Kind::Heading(2) {
            *self = Self { text: one_line(line.text, MAX_TITLE), is_new: true, goals: 0 };
        } else if let Some((label, text)) = markdown::labelled(line.text)
            && matches!(&*fold(label), "goal" | "purpose" | "independenttest")
            && line.kind == Kind::Text
            && self.goals < 3
        {
            self.goals += 1;
            let goal = format!("{label} of the phase: {text}");
            self.text += &format!("\n{}", one_line(&goal, MAX_GOAL));
            return goal.chars().count() <= MAX_GOAL;
        }
        false
    }
}

/// spec-kit's order among open tasks: one after another, except that neighbours marked `[P]` run
/// side by side, and that user stories do not wait for each other.
#[derive(Default)]
struct Order {
    /// What the current step waits for.
    before: Vec<String>,
    /// One task, or a run of parallel ones.
    step: Vec<String>,
    step_is_parallel: bool,
    /// While among the stories: what they all wait for, and how the earlier ones ended.
    stories: Option<(Vec<String>, Vec<String>)>,
}

impl Order {
    fn start_phase(&mut self, is_story: bool) {
        let mut end = std::mem::take(&mut self.step);
        self.before = match (self.stories.take(), is_story) {
            (None, _) => {
                let end = if end.is_empty() { std::mem::take(&mut self.before) } else { end };
                self.stories = is_story.then(|| (end.clone(), Vec::new()));
                end
            }
            (Some((start, mut ends)), true) => {
                ends.append(&mut end);
                self.stories = Some((start.clone(), ends));
                start
            }
            (Some((start, mut ends)), false) => {
                ends.append(&mut end);
                if ends.is_empty() { start } else { ends }
            }
        };
        self.keep_the_latest();
    }

    /// Returns what the task waits for.
    fn add(&mut self, id: &str, is_parallel: bool) -> Vec<String> {
        if !(self.step.is_empty() || is_parallel && self.step_is_parallel) {
            self.before = std::mem::take(&mut self.step);
            self.keep_the_latest();
        }
        self.step.push(id.to_owned());
        self.step_is_parallel = is_parallel;
        self.before.clone()
    }

    fn keep_the_latest(&mut self) {
        let shared = self.stories.as_mut().map(|(start, _)| start);
        for ids in [&mut self.before].into_iter().chain(shared) {
            ids.drain(..ids.len().saturating_sub(MAX_IMPLIED));
        }
    }
}
