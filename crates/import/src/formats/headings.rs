//! Markdown whose tasks are headings, such as `### T001: Parse dates`, with boxes for criteria.

use std::collections::HashSet;
use std::ops::Range;

use loopdex_backlog::Task;
use loopdex_secrets::one_line;

use crate::formats::checklist::{
    entries, ids_after, leading_id, outside, split_boxes, without_suffix,
};
use crate::formats::{bmad, ralphex, spec_kit, state};
use crate::found::{Found, Identity, MAX_TITLE, append, fold, quote, set_title};
use crate::markdown::{self, Kind, Line};
use crate::{Result, left_out};

pub(super) const NAME: &str = "Markdown headings";
const WORDS: [&str; 6] = ["step", "task", "story", "ticket", "issue", "item"];
/// Codes that name a criterion, a requirement, a decision, a version or a quarter.
const OTHER_CODES: [&str; 10] = ["ac", "fr", "nfr", "sc", "req", "adr", "d", "v", "q", "p"];
const CRITERIA: [&str; 6] =
    ["acceptance", "criteria", "definitionofdone", "donewhen", "successcriteria", "exitcriteria"];

/// How plainly an id names a task.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Rank {
    /// `8.`, which chapters have too.
    Number,
    /// `8.1`.
    Dotted,
    /// `Step 1`.
    Word,
    /// `T001` or `US-1`.
    Code,
}

/// A heading that starts with an id, and the lines up to the next that is as high.
struct Section<'a> {
    id: &'a str,
    title: &'a str,
    rank: Rank,
    mark: Option<char>,
    depth: u8,
    span: Range<usize>,
    /// Where the heading above it is.
    parent: Option<usize>,
}

/// The headings of a document that are tasks.
pub(super) struct Outline<'a> {
    lines: &'a [Line<'a>],
    tasks: Vec<Section<'a>>,
}

impl<'a> Outline<'a> {
    pub(super) fn of(lines: &'a [Line<'a>]) -> Self {
        let mut sections = sections(lines);
        sections.retain(|section| !section.groups_numbered_boxes(lines));
        // A task with no criteria yet is told from a chapter by its siblings.
        let family = |section: &Section| (section.parent, section.depth, section.rank);
        let plain = sections.iter().filter(|section| section.reads_as_task(lines));
        let families: HashSet<_> = plain.map(family).collect();
        sections.retain(|section| families.contains(&family(section)));

        let mut tasks: Vec<Section> = Vec::new();
        for section in sections {
            match tasks.last().filter(|outer| outer.span.contains(&section.span.start)) {
                Some(outer) if outer.has_as_detail(&section) => continue,
                Some(_) => drop(tasks.pop()),
                None => {}
            }
            tasks.push(section);
        }
        Self { lines, tasks }
    }

    /// A list of numbered boxes stays that, whatever a few headings beside it are called.
    pub(super) fn has_the_tasks(&self) -> bool {
        let outside = self.gaps().flat_map(|gap| entries(&self.lines[gap]));
        outside.filter(|entry| has_id(entry.text)).count() < self.tasks.len()
    }

    /// Whether most of the tasks are BMAD's stories.
    pub(super) fn has_stories(&self) -> bool {
        let stories = self.tasks.iter().filter(|section| section.is_story(self.lines));
        stories.count() * 2 > self.tasks.len()
    }

    pub(super) fn note_left_out(&self, found: &mut Found) {
        for heading in self.tasks.iter().map(|section| self.lines[section.span.start].text) {
            found.note(format!(
                "the boxes are the tasks, so the heading {} is none",
                quote(heading)
            ));
        }
    }

    /// The lines before each task, and after the last.
    fn gaps(&self) -> impl Iterator<Item = Range<usize>> {
        let starts = [0].into_iter().chain(self.tasks.iter().map(|task| task.span.end));
        let ends = self.tasks.iter().map(|task| task.span.start).chain([self.lines.len()]);
        starts.zip(ends).map(|(start, end)| start..end)
    }

    pub(super) fn read(&self, name: &str) -> Result<Found> {
        let mut found = Found::new(if self.has_stories() { bmad::NAME } else { NAME }, name);
        let plan = markdown::title(self.lines);
        let ids: HashSet<_> = self.tasks.iter().map(|task| task.id.to_lowercase()).collect();
        for (gap, section) in self.gaps().zip(self.tasks.iter().map(Some).chain([None])) {
            for entry in entries(&self.lines[gap]).filter(|entry| !entry.text.is_empty()) {
                let task = entry.task("", entry.text, &mut found);
                found
                    .note_on(&task, "is a box under no task's heading, so it is a task of its own");
                found.push(task, Identity::Title)?;
            }
            let Some(section) = section else { break };
            let mut task = section.task(self.lines, &mut found);
            for line in &self.lines[section.span.clone()] {
                let is_id = |word: &str| ids.contains(&word.to_lowercase());
                task.depends.extend(ids_after(line.text, is_id));
            }
            found.push(task, Identity::TitleIn(plan.clone()))?;
        }
        left_out::note_text(self.gaps().flat_map(|gap| outside(&self.lines[gap])), &mut found);
        Ok(found)
    }
}

fn sections<'a>(lines: &'a [Line<'a>]) -> Vec<Section<'a>> {
    let (mut sections, mut above) = (Vec::new(), Vec::<(u8, usize)>::new());
    for (at, line) in lines.iter().enumerate() {
        let Kind::Heading(depth) = line.kind else { continue };
        above.retain(|(higher, _)| *higher < depth);
        let parent = above.last().map(|(_, at)| *at);
        above.push((depth, at));
        let (mark, text) = marked(line.text);
        let Some((id, rank, title)) = id_and_title(text) else { continue };
        let (inner_mark, title) = marked(title);
        let is_inside = |line: &&Line| !matches!(line.kind, Kind::Heading(other) if other <= depth);
        let span = at..at + 1 + lines[at + 1..].iter().take_while(is_inside).count();
        sections.push(Section { id, title, rank, mark: mark.or(inner_mark), depth, span, parent });
    }
    sections
}

/// A heading's checkbox or tick, and its text without that.
fn marked(text: &str) -> (Option<char>, &str) {
    let text = text.trim();
    let ticked = ["✅", "✓", "✔", "[x]", "[X]", "(done)", "(DONE)"];
    let is_box = |(mark, _): &(char, &str)| *mark != 'P';
    if let Some((mark, rest)) = markdown::checkbox(text).filter(is_box) {
        return (Some(mark), rest.trim());
    }
    match ticked.iter().find_map(|tick| text.strip_prefix(tick).or(text.strip_suffix(tick))) {
        Some(rest) => (Some('x'), rest.trim()),
        None => (None, text),
    }
}

fn id_and_title(text: &str) -> Option<(&str, Rank, &str)> {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (first, rest) = text.split_once(char::is_whitespace)?;
    let has_word = WORDS.contains(&&*fold(first));
    let (word, title) = match has_word {
        true => rest.trim_start().split_once(char::is_whitespace)?,
        false => (first, rest),
    };
    let id = word.trim_matches(['*', '[', ']', ':', '.', ')', '#', '`']);
    let stem = without_suffix(id);
    let number = stem.trim_start_matches(|c: char| c.is_ascii_alphabetic()).trim_start_matches('-');
    let code = stem[..stem.len() - number.len()].trim_end_matches('-');
    let digits = number.strip_suffix(|c: char| c.is_ascii_lowercase()).unwrap_or(number);
    let is_separator = |sign| sign == '.' || sign == '-' && has_word;
    if !digits.split(is_separator).all(|part| part.parse::<u32>().is_ok()) {
        return None;
    }
    let is_code = code.chars().all(|c| c.is_ascii_uppercase())
        && !OTHER_CODES.contains(&&*code.to_lowercase())
        // `S3 storage` and `UTF-8 names` are plain headings.
        && (digits.len() > 2 || word.trim_end_matches('*').ends_with([':', ']', '.']));
    let rank = match code.is_empty() {
        true if has_word => Rank::Word,
        true if digits.contains('.') => Rank::Dotted,
        true => Rank::Number,
        false if is_code || has_word => Rank::Code,
        false => return None,
    };
    let title = title.trim_start_matches([' ', '-', '–', '—', ':']);
    let title = if title.matches("**").count() == 1 { title.trim_end_matches('*') } else { title };
    Some((id, rank, title))
}

/// Whether a heading is plainly a task's, wherever it stands.
pub(crate) fn names_task(heading: &Line) -> bool {
    ralphex::task_heading(heading).is_some()
        || id_and_title(marked(heading.text).1).is_some_and(|(_, rank, _)| rank >= Rank::Word)
}

fn has_id(text: &str) -> bool {
    spec_kit::starts_with_id(text) || leading_id(text).is_some()
}

impl Section<'_> {
    fn body<'l>(&self, lines: &'l [Line<'l>]) -> &'l [Line<'l>] {
        &lines[self.span.start + 1..self.span.end]
    }

    fn is_story(&self, lines: &[Line]) -> bool {
        bmad::is_story_section(&lines[self.span.clone()])
    }

    fn names_criteria(&self, lines: &[Line]) -> bool {
        let mut labels = self.body(lines).iter().filter(|line| !line.is_checkbox());
        labels.any(|line| {
            let label = fold(line.text.split(':').next().unwrap_or_default());
            label.len() < 30 && CRITERIA.iter().any(|name| label.starts_with(name))
        })
    }

    /// As in `## 1. Setup` over `- [ ] 1.1 Install`, where each box is a task.
    fn groups_numbered_boxes(&self, lines: &[Line]) -> bool {
        let is_own_step = |text: &str| {
            let text = text.trim_start_matches(['*', '[']);
            text.starts_with("AC") || self.rank == Rank::Code && text.starts_with(self.id)
        };
        let boxes = || entries(self.body(lines));
        let numbered = boxes().filter(|entry| has_id(entry.text) && !is_own_step(entry.text));
        let is_told = self.names_criteria(lines) && self.rank > Rank::Number;
        numbered.count() * 2 > boxes().count()
            && (!is_told || boxes().any(|entry| spec_kit::starts_with_id(entry.text)))
    }

    fn reads_as_task(&self, lines: &[Line]) -> bool {
        let body = self.body(lines);
        let own = || body.iter().take_while(|line| !line.is_heading());
        let has_boxes = own().any(|line| line.is_checkbox());
        let is_described = own().find(|line| line.kind != Kind::Blank);
        let is_described = is_described.is_some_and(|line| !line.is_checkbox());
        self.rank >= Rank::Word
            || self.mark.is_some()
            || self.names_criteria(lines) && entries(body).next().is_some()
            || self.rank == Rank::Dotted && is_described && has_boxes
    }

    /// Otherwise this heading only groups tasks such as the inner one.
    fn has_as_detail(&self, inner: &Section) -> bool {
        inner.rank < self.rank && (self.rank, inner.rank) != (Rank::Word, Rank::Dotted)
    }

    fn task(&self, lines: &[Line], found: &mut Found) -> Task {
        let body = self.body(lines);
        let mut task = Task { id: self.id.to_owned(), ..Task::default() };
        state::read(self.mark, body, &mut task, found);
        if self.is_story(lines) {
            bmad::read_text(body, &mut task);
        } else {
            let (steps, rest) = split_boxes(body);
            task.description = markdown::prose(rest).trim_end_matches("\n---").to_owned();
            ralphex::add_steps(&mut task, steps, found);
        }
        set_title(&mut task, self.title.trim_start_matches("[P]"));
        if let Some(parent) = self.parent {
            append(&mut task.description, "Section", &one_line(lines[parent].text, MAX_TITLE));
        }
        task
    }
}
