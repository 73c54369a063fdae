//! Looks into, compares and edits trees, at a cost that follows the change and not the repository.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use git2::ObjectType;

use super::Objects;
use crate::repo::lock;
use crate::{Change, Entry, Error, Kind, Oid, Result, path};

const FOLDER: u32 = 0o40_000;
/// No file system takes a longer path, and this bounds the depth of recursion.
const LONGEST_PATH: usize = 4096;
const DEEPEST_PATH: usize = 512;
/// A few small trees that name each other over and over can spell billions of paths.
const MOST_PATHS: usize = 5_000_000;
const MOST_CACHED: usize = 100_000;

/// What each path should become; `None` deletes.
pub(crate) type Edits = BTreeMap<String, Option<Entry>>;

type Tree = BTreeMap<String, Node>;

/// Parsed trees. Without them, reading each file of one folder would cost the square of its size.
#[derive(Default)]
pub(super) struct Cache {
    trees: HashMap<git2::Oid, Arc<Tree>>,
    nodes: usize,
}

impl Cache {
    fn keep(&mut self, id: git2::Oid, tree: Tree) -> Arc<Tree> {
        // Starting afresh keeps memory from growing with the length of a run.
        if self.nodes > MOST_CACHED.max(8 * tree.len()) {
            *self = Cache::default();
        }
        self.nodes += tree.len();
        self.trees.entry(id).or_insert(Arc::new(tree)).clone()
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Node {
    mode: u32,
    id: git2::Oid,
}

impl Node {
    fn entry(&self) -> Option<Entry> {
        Some(Entry { kind: Kind::from_mode(self.mode)?, oid: Oid::from_raw(self.id) })
    }

    fn folder(&self) -> Option<git2::Oid> {
        (self.mode == FOLDER).then_some(self.id)
    }
}

/// The new sides of changes.
pub(crate) fn edits_of<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Edits {
    changes.into_iter().map(|change| (change.path.clone(), change.new.clone())).collect()
}

/// Their old sides.
pub(crate) fn old_sides(changes: &[Change]) -> Edits {
    changes.iter().map(|change| (change.path.clone(), change.old.clone())).collect()
}

fn parse(mut bytes: &[u8]) -> Option<Tree> {
    let mut tree = Tree::new();
    while !bytes.is_empty() {
        let (head, rest) = bytes.split_at(bytes.iter().position(|byte| *byte == 0)?);
        let (mode, name) = head.split_at(head.iter().position(|byte| *byte == b' ')?);
        let mode = u32::from_str_radix(str::from_utf8(mode).ok()?, 8).ok()?;
        let (name, id) = (path::encode(&name[1..]), git2::Oid::from_bytes(rest.get(1..21)?).ok()?);
        if !path::is_valid_name(&name) || tree.insert(name, Node { mode, id }).is_some() {
            return None;
        }
        bytes = &rest[21..];
    }
    Some(tree)
}

fn serialize(tree: &Tree) -> Vec<u8> {
    let mut nodes: Vec<_> = tree.iter().map(|(name, node)| (path::decode(name), node)).collect();
    nodes.sort_by_cached_key(|(name, node)| {
        [name.as_slice(), if node.mode == FOLDER { b"/" } else { b"" }].concat()
    });
    let mut bytes = Vec::new();
    for (name, node) in nodes {
        bytes.extend(format!("{:o} ", node.mode).bytes().chain(name).chain([0]));
        bytes.extend(node.id.as_bytes());
    }
    bytes
}

fn check_path(path: &str) -> Result<()> {
    let mut names = path.split('/');
    if path.len() <= LONGEST_PATH
        && names.by_ref().take(DEEPEST_PATH).all(path::is_valid_name)
        && names.next().is_none()
    {
        return Ok(());
    }
    let shown: String = path.chars().take(100).collect();
    Err(Error::refused(format!("git cannot store the path {shown:?}"), "rename or shorten it"))
}

impl Objects {
    fn tree(&self, id: Option<git2::Oid>) -> Result<Arc<Tree>> {
        let Some(id) = id else { return Ok(Arc::default()) };
        if let Some(tree) = lock(&self.trees).trees.get(&id) {
            return Ok(tree.clone());
        }
        let tree = parse(&self.read(id, ObjectType::Tree)?)
            .ok_or_else(|| Error::Object(format!("the tree {id} is malformed")))?;
        Ok(lock(&self.trees).keep(id, tree))
    }

    fn node(&self, tree: &Oid, path: &str) -> Result<Option<Node>> {
        let mut node = Node { mode: FOLDER, id: tree.raw() };
        for name in path.split('/').filter(|name| !name.is_empty()) {
            let Some(next) = self.tree(node.folder())?.get(name).copied() else { return Ok(None) };
            node = next;
        }
        Ok(Some(node))
    }

    /// The file, link or submodule at a path.
    pub(crate) fn entry(&self, tree: &Oid, path: &str) -> Result<Option<Entry>> {
        Ok(self.node(tree, path)?.and_then(|node| node.entry()))
    }

    pub(crate) fn has_folder(&self, tree: &Oid, path: &str) -> Result<bool> {
        Ok(self.node(tree, path)?.is_some_and(|node| node.mode == FOLDER))
    }

    /// Everything in a tree, as additions.
    pub(crate) fn listing(&self, tree: &Oid) -> Result<Vec<Change>> {
        self.compare(None, Some(tree.raw()))
    }

    /// What differs between two trees, in order of path.
    pub(crate) fn changes(&self, from: &Oid, to: &Oid) -> Result<Vec<Change>> {
        self.compare(Some(from.raw()), Some(to.raw()))
    }

    fn compare(&self, from: Option<git2::Oid>, to: Option<git2::Oid>) -> Result<Vec<Change>> {
        let (mut changes, mut todo, mut seen) = (Vec::new(), vec![(String::new(), from, to)], 0);
        while let Some((folder, from, to)) = todo.pop() {
            if from == to {
                continue;
            }
            let (from, to) = (self.tree(from)?, self.tree(to)?);
            for name in from.keys().chain(to.keys().filter(|name| !from.contains_key(*name))) {
                let (old, new) = (from.get(name), to.get(name));
                if old == new {
                    continue;
                }
                let path = path::join(&folder, name);
                seen += 1;
                if seen > MOST_PATHS || path.len() > LONGEST_PATH {
                    let cause = "a tree holds too many paths, or too long a path";
                    return Err(Error::refused(cause, "make the change smaller"));
                }
                todo.push((path.clone(), old.and_then(Node::folder), new.and_then(Node::folder)));
                let (old, new) = (old.and_then(Node::entry), new.and_then(Node::entry));
                changes.extend((old != new).then_some(Change { path, old, new }));
            }
        }
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(changes)
    }

    /// A tree with edits. A new file replaces a folder of its name, and the other way round.
    pub(crate) fn edit(&self, tree: &Oid, edits: &Edits) -> Result<Oid> {
        if edits.is_empty() {
            return Ok(tree.clone());
        }
        let edits: Vec<_> = edits.iter().map(|(path, new)| (path.as_str(), new.as_ref())).collect();
        edits.iter().filter(|(_, new)| new.is_some()).try_for_each(|(path, _)| check_path(path))?;
        match self.edit_folder(Some(tree.raw()), &edits)? {
            Some(id) => Ok(Oid::from_raw(id)),
            None => self.tree_of(None),
        }
    }

    fn edit_folder(
        &self,
        id: Option<git2::Oid>,
        edits: &[(&str, Option<&Entry>)],
    ) -> Result<Option<git2::Oid>> {
        if id.is_none() && edits.iter().all(|(_, new)| new.is_none()) {
            return Ok(None);
        }
        let before = self.tree(id)?;
        let mut tree = Tree::clone(&before);
        let mut inner: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        let mut here = Vec::new();
        for &(path, new) in edits {
            match path.split_once('/') {
                Some((folder, rest)) => inner.entry(folder).or_default().push((rest, new)),
                None => here.push((path, new)),
            }
        }
        for (name, edits) in inner {
            let old = tree.get(name).and_then(Node::folder);
            match self.edit_folder(old, &edits)? {
                Some(id) => drop(tree.insert(name.to_owned(), Node { mode: FOLDER, id })),
                None if old.is_some() => drop(tree.remove(name)),
                None => {}
            }
        }
        for (name, new) in here {
            if let Some(Entry { kind, oid }) = new {
                tree.insert(name.to_owned(), Node { mode: kind.mode(), id: oid.raw() });
            } else if tree.get(name).is_some_and(|node| node.mode != FOLDER) {
                tree.remove(name);
            }
        }
        if tree.is_empty() || tree == *before {
            return Ok(id.filter(|_| !tree.is_empty()));
        }
        let id = self.write(ObjectType::Tree, &serialize(&tree))?;
        lock(&self.trees).keep(id, tree);
        Ok(Some(id))
    }
}
