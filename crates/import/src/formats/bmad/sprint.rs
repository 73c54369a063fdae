//! BMAD's `sprint-status.yaml`, which lists the stories and their states. Their text is in other
//! files.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use loopdex_backlog::Task;
use serde_json::Value;

use crate::folder::{Budget, markdown_files};
use crate::formats::{bmad, headings, read_markdown};
use crate::found::{Found, Identity, Item, append, fold, quote};
use crate::record::{Record, get, members};
use crate::{Result, left_out, markdown};

pub(crate) const NAME: &str = "BMAD sprint";
/// The key of the list, spelt as by [`fold`].
pub(crate) const KEY: &str = "developmentstatus";

pub(crate) fn recognises(root: &Value) -> bool {
    get(root, &[KEY]).is_some_and(Value::is_object)
}

pub(crate) fn read(root: Value, name: &str) -> Result<Found> {
    let mut found = Found::new(NAME, name);
    let (lists, others): (Vec<_>, Vec<_>) =
        members(root).into_iter().partition(|(key, _)| fold(key) == KEY);
    found.keys_left_out.extend(others.into_iter().map(|(key, _)| key));
    let (groups, stories): (Vec<_>, Vec<_>) =
        lists.into_iter().flat_map(|(_, list)| members(list)).partition(|(key, _)| is_group(key));
    if !groups.is_empty() {
        found.note(format!("left out the lines of epics and retrospectives ({})", groups.len()));
    }
    for (key, value) in stories {
        let (id, title) = id_and_title(&key);
        let fields = match value {
            Value::Object(fields) => Vec::from_iter(fields),
            status => vec![("status".to_owned(), status)],
        };
        let named = [("id".to_owned(), id.into()), ("title".to_owned(), title.into())];
        let task = Record::of(fields.into_iter().chain(named)).into_task(&mut found);
        found.push(task, Identity::Key(key))?;
    }
    Ok(found)
}

/// `epic-2`, or `epic-2-retrospective`.
fn is_group(key: &str) -> bool {
    let number = key.strip_prefix("epic-").map(|rest| rest.trim_end_matches("-retrospective"));
    number.is_some_and(|number| !number.contains('-'))
}

/// `2.1` and `lend a packet`, for `2-1-lend-a-packet`.
fn id_and_title(key: &str) -> (String, String) {
    let words: Vec<&str> = key.trim_start_matches("story-").split(['-', '.']).collect();
    let is_number = |word: &str| word.starts_with(|first: char| first.is_ascii_digit());
    match words[..] {
        [epic, story, ref title @ ..] if is_number(epic) && is_number(story) => {
            (format!("{epic}.{story}"), title.join(" "))
        }
        _ => (key.to_owned(), words.join(" ")),
    }
}

/// Gives each story the text of its own file, or else of its epic. `folder` holds the sprint's file.
pub(crate) fn add_texts(mut sprint: Found, folder: &Path) -> Result<Found> {
    let Stories { mut by_file, planned } = Stories::around(folder, &mut sprint)?;
    let listed = std::mem::take(&mut sprint.items);
    // A file is named as its key, so those are settled before any is matched by its id alone.
    let named = Vec::from_iter(listed.iter().map(|item| match &item.identity {
        Identity::Key(key) => by_file.remove(key),
        _ => None,
    }));
    let dotted = |id: &str| id.replace('-', ".");
    let files = by_file.iter().rev().map(|(file, story)| (dotted(&story.task.id), file.clone()));
    let files: HashMap<_, _> = files.collect();
    let mut plans: HashMap<_, _> =
        planned.iter().rev().map(|story| (dotted(&story.id), story)).collect();
    for (Item { mut task, identity }, named) in listed.into_iter().zip(named) {
        let own = named.or_else(|| by_file.remove(files.get(&task.id)?));
        let plan = plans.remove(&task.id);
        if let Some(story) = &own
            && story.task.status != task.status
        {
            sprint.note_on(&task, "has another state in its file; the sprint's counts");
        }
        match own.map(|story| story.task).or_else(|| plan.cloned()) {
            Some(story) => task = with_text(task, story),
            None => sprint.note_on(&task, "is in no story file or epic, so it has only a title"),
        }
        sprint.push(task, identity)?;
    }
    for (file, Item { mut task, identity }) in by_file {
        if task.id.is_empty() {
            task.id = file;
        }
        sprint.note_on(&task, "has a file, though the sprint does not list it");
        sprint.push(task, identity)?;
    }
    let ids: HashSet<_> = sprint.items.iter().map(|item| dotted(&item.task.id)).collect();
    for story in planned.iter().filter(|story| !ids.contains(&dotted(&story.id))) {
        sprint.note_on(story, "left out, because only an epic has it, and the sprint does not");
    }
    Ok(sprint)
}

fn with_text(mut listed: Task, story: Task) -> Task {
    listed.title = story.title;
    append(&mut listed.description, "", &story.description);
    append(&mut listed.notes, "", &story.notes);
    listed.criteria.extend(story.criteria);
    listed.depends.extend(story.depends);
    listed.verify.extend(story.verify);
    Task { priority: listed.priority.or(story.priority), ..listed }
}

/// The stories in the places where BMAD's versions keep them.
#[derive(Default)]
struct Stories {
    /// Those with a file of their own, by its name without `.md`.
    by_file: BTreeMap<String, Item>,
    /// Those in the files of epics.
    planned: Vec<Task>,
}

impl Stories {
    fn around(folder: &Path, sprint: &mut Found) -> Result<Self> {
        let name = sprint.name.clone();
        let (mut stories, mut budget) = (Self::default(), Budget::new(&name));
        let files_in = |place: &str| markdown_files(&folder.join(place));
        let mut files = [files_in(".")?, files_in("stories")?].concat();
        for place in ["..", "../planning-artifacts"] {
            files
                .extend(files_in(place)?.into_iter().filter(|path| stem(path).starts_with("epic")));
        }
        files.extend(files_in("../planning-artifacts/epics")?);
        let (mut epics, mut others) = (Vec::new(), Vec::new());
        for path in files {
            let document = budget.read(&path)?;
            let found = read_markdown(&document)?;
            let is_story = bmad::is_story(&markdown::body(&document)?);
            match found.format {
                _ if is_story && !stories.by_file.contains_key(&stem(&path)) => {
                    stories.by_file.extend(found.items.into_iter().map(|item| (stem(&path), item)));
                }
                bmad::NAME | headings::NAME if !is_story => {
                    epics.push(quote(&stem(&path)));
                    let with_ids = found.items.into_iter().filter(|item| !item.task.id.is_empty());
                    stories.planned.extend(with_ids.map(|item| item.task));
                }
                _ => others.push(quote(&stem(&path))),
            }
        }
        left_out::note_all("read only the stories of", &epics, sprint);
        left_out::note_all("left out the files", &others, sprint);
        Ok(stories)
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
