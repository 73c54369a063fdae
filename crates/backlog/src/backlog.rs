//! A backlog file: its text, and the tasks that it holds.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::diagnostic::{Problems, Severity, quoted};
use crate::read::{read_task, values_in_texts};
use crate::task::Task;
use crate::yaml::{MAX_NODES, Node, Reader, Source, Span, Style, too_many_values};

/// The most tasks that a backlog may hold.
pub const MAX_TASKS: usize = 20_000;
/// The version of the format.
pub(crate) const VERSION: i64 = 1;

const EMPTY: &str = "\
# The tasks that loopdex works through. `loopdex lint` checks this file.
# A task with `status: draft` never runs: `loopdex review` approves it.
version: 1
tasks: []
";

/// A backlog file: its text as it was saved, and its tasks in file order.
#[derive(Debug, Clone)]
pub struct Backlog {
    pub(crate) source: Source,
    pub(crate) tasks: Vec<Task>,
    /// For each task, where its map is, if that text can be edited without a look at the rest.
    pub(crate) places: Vec<Option<Span>>,
    /// The positions of the tasks with each id. More than one is a lint error.
    positions: HashMap<String, Vec<usize>>,
    /// Dropped by a status edit, and parsed again only if it is needed.
    pub(crate) tree: OnceLock<Result<Arc<Tree>, Problems>>,
    /// The dependency graph, if it has a cycle. Kept so that approving every draft stays linear.
    pub(crate) cyclic_graph: OnceLock<Option<Vec<Vec<usize>>>>,
}

/// The parsed text of a backlog.
#[derive(Debug)]
pub(crate) struct Tree {
    pub(crate) root: Node,
    /// The map of each task.
    pub(crate) maps: Vec<Node>,
}

impl Tree {
    fn parse(source: &Source) -> Result<Self, Problems> {
        let mut tree = Self { root: source.parse()?, maps: Vec::new() };
        if let Some(node) = tree.root.get("version").filter(|node| !node.is_blank())
            && Reader::new(source).integer(node, "version") != Some(VERSION)
        {
            let version = node.as_str().map_or_else(|| node.kind().to_owned(), quoted);
            let message = format!("the version is {version}, and this loopdex reads {VERSION}");
            let hint = format!("write `version: {VERSION}`, or upgrade loopdex");
            return Err(source.diagnostic(node.span(), Severity::Error, message, hint).into());
        }
        let items = tree.list().and_then(Node::as_list).unwrap_or_default();
        let maps = || items.iter().filter(|item| item.as_map().is_some());
        if let Some(extra) = maps().nth(MAX_TASKS) {
            let message = format!("the backlog has more than the limit of {MAX_TASKS} tasks");
            let hint = "remove finished tasks, or split the file and choose one with --backlog";
            return Err(source.diagnostic(extra.span(), Severity::Error, message, hint).into());
        }
        let mut values = 0;
        for map in maps() {
            values += values_in_texts(map);
            if values > MAX_NODES {
                return Err(too_many_values(source, map.span()).into());
            }
        }
        tree.maps = maps().cloned().collect();
        Ok(tree)
    }

    /// The value of `tasks`, or the whole file if that is a bare list.
    pub(crate) fn list(&self) -> Option<&Node> {
        if self.root.as_list().is_some() { Some(&self.root) } else { self.root.get("tasks") }
    }

    fn places(&self, text: &str) -> Vec<Option<Span>> {
        let in_block = self.list().is_some_and(|list| list.style == Style::Block);
        let stands_alone = |map: &Node| match map.style {
            _ if map.is_anchored() => false,
            // Whether a tab is allowed in braces depends on the block around them.
            Style::Flow => self.root.style == Style::Flow || !text[map.span()].contains('\t'),
            style => style == Style::Block && in_block,
        };
        self.maps.iter().map(|map| stands_alone(map).then(|| map.span())).collect()
    }
}

impl Backlog {
    /// Where a project's backlog may be, in order of preference.
    pub const CANDIDATES: &[&str] =
        &["backlog.yaml", "backlog.yml", ".loop-agent/backlog.yaml", ".loop-agent/backlog.yml"];

    /// The first of [`Backlog::CANDIDATES`] that exists.
    pub fn locate(project: &Path) -> Option<PathBuf> {
        Self::CANDIDATES.iter().map(|name| project.join(name)).find(|path| path.exists())
    }

    /// Reads a file. Only bad syntax, a limit or an unknown version is an error here; see
    /// [`Backlog::lint`] for the rest.
    pub fn read(path: &Path) -> Result<Self, Problems> {
        Self::from_source(Source::read(path)?)
    }

    /// Like [`Backlog::read`], for a file's bytes. `name` is what diagnostics call it.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Problems> {
        Self::from_source(Source::decode(name, bytes)?)
    }

    /// A new file: a short comment, the version, and no tasks.
    pub fn empty(name: &str) -> Self {
        Self {
            source: Source::new(name, EMPTY),
            tasks: Vec::new(),
            places: Vec::new(),
            positions: HashMap::new(),
            tree: OnceLock::new(),
            cyclic_graph: OnceLock::new(),
        }
    }

    pub(crate) fn from_source(source: Source) -> Result<Self, Problems> {
        let tree = Tree::parse(&source)?;
        let mut reader = Reader::quiet(&source);
        let tasks: Vec<Task> = tree.maps.iter().map(|map| read_task(&mut reader, map).0).collect();
        let mut positions = HashMap::<_, Vec<_>>::with_capacity(tasks.len());
        for (at, task) in tasks.iter().enumerate().filter(|(_, task)| !task.id.is_empty()) {
            positions.entry(task.id.clone()).or_default().push(at);
        }
        let places = tree.places(source.text());
        let tree = OnceLock::from(Ok(Arc::new(tree)));
        Ok(Self { source, tasks, places, positions, tree, cyclic_graph: OnceLock::new() })
    }

    /// Every task, in file order. One whose status cannot be read counts as blocked.
    pub fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    /// The first task with this id.
    pub fn task(&self, id: &str) -> Option<&Task> {
        self.positions(id).first().map(|&at| &self.tasks[at])
    }

    /// The file's content, in the encoding and line ends that it had.
    pub fn bytes(&self) -> Vec<u8> {
        self.source.to_bytes()
    }

    /// The decoded text, with the line ends that it had.
    pub fn text(&self) -> &str {
        self.source.text()
    }

    /// An unused id that continues the numbering of the last numbered task: `1.10` after `1.9`.
    pub fn next_id(&self) -> String {
        let numbered = || self.tasks.iter().filter_map(|task| split_number(&task.id));
        let (prefix, _, width) = numbered().next_back().unwrap_or(("", 0, 1));
        let highest = numbered().filter(|id| id.0 == prefix).map(|id| id.1).max().unwrap_or(0);
        (u64::from(highest) + 1..)
            .map(|number| format!("{prefix}{number:0width$}"))
            .find(|id| self.task(id).is_none())
            .unwrap_or_default()
    }

    pub(crate) fn positions(&self, id: &str) -> &[usize] {
        self.positions.get(id).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn tree(&self) -> Result<&Tree, Problems> {
        let tree = self.tree.get_or_init(|| Tree::parse(&self.source).map(Arc::new));
        tree.as_deref().map_err(Problems::clone)
    }
}

/// An id's prefix, the number that ends it, and that number's width.
fn split_number(id: &str) -> Option<(&str, u32, usize)> {
    /// Longer runs of digits are hashes or dates, and not a numbering.
    const MAX_DIGITS: usize = 9;
    let prefix = id.trim_end_matches(|c: char| c.is_ascii_digit());
    let digits = Some(&id[prefix.len()..]).filter(|digits| digits.len() <= MAX_DIGITS)?;
    Some((prefix, digits.parse().ok()?, digits.len()))
}
