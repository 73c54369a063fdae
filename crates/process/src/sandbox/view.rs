//! Works out what one command sees of the file system, for any backend.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::places::{Places, create_folder, join, real};
use crate::Access;

/// What may be done with a path and all beneath it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    Hidden,
    Read,
    Write,
}

#[derive(Clone, Copy)]
enum Rule {
    Set(Mode),
    /// Takes writing away, and never uncovers what is hidden.
    Protect,
    /// Uncovers, and never takes writing away.
    Reveal,
}

impl Rule {
    fn apply(self, mode: Mode) -> Mode {
        match self {
            Self::Set(mode) => mode,
            Self::Protect => mode.min(Mode::Read),
            Self::Reveal => mode.max(Mode::Read),
        }
    }
}

/// Existing real paths, parents first. The deepest entry above a file decides.
pub(super) type View = BTreeMap<PathBuf, Mode>;

/// Rules for the same path apply in the order they were added.
#[derive(Default)]
struct Rules(BTreeMap<PathBuf, Vec<Rule>>);

impl Rules {
    fn add(&mut self, rule: Rule, paths: impl IntoIterator<Item = impl Into<PathBuf>>) {
        for path in paths {
            self.0.entry(path.into()).or_default().push(rule);
        }
    }

    fn add_standing(&mut self, places: &Places, grantable: impl Fn(&PathBuf) -> bool) {
        let open = places.temp.iter().chain(&places.caches);
        self.add(Rule::Set(Mode::Write), open.filter(|path| grantable(path)));
        // A store may be a link to `/dev/null`, or may have become a link during the run.
        let stores = places.hidden.iter().filter(|store| store.is_dir() || store.is_file());
        self.add(Rule::Set(Mode::Hidden), stores.flat_map(|store| store.canonicalize()));
    }

    fn resolve(self, elsewhere: Mode) -> View {
        let mut view = View::new();
        for (path, rules) in self.0 {
            let inherited = mode_of(&view, &path).unwrap_or(elsewhere);
            let mode = rules.iter().fold(inherited, |mode, rule| rule.apply(mode));
            // A path that has become a link would carry its grant somewhere else.
            if mode != inherited && path.canonicalize().is_ok_and(|real| real == path) {
                view.insert(path, mode);
            }
        }
        view
    }
}

/// The part of a view that is the same for all commands on the host. Creates nothing.
pub(super) fn standing(places: &Places) -> View {
    let mut rules = Rules::default();
    rules.add_standing(places, |_| true);
    rules.resolve(Mode::Read)
}

/// The view of a command in `workspace`, a real path. `elsewhere` is the mode of all that no rule
/// names: `Read` on the host, `Hidden` in a container, which also gets none of the host's caches.
pub(super) fn of(places: &Places, access: &Access, workspace: &Path, elsewhere: Mode) -> View {
    let wide = places.is_wide(workspace);
    let sealed = !access.write_workspace && !wide;
    let grantable = |path: &PathBuf| {
        !(sealed && path.starts_with(workspace)
            || places.own.iter().any(|own| path.starts_with(own)))
    };
    let state: Vec<_> = access.writable.iter().map(|path| real(path)).filter(grantable).collect();
    let widened: Vec<_> =
        places.writable.iter().map(|path| join(workspace, path)).filter(grantable).collect();
    let mut rules = Rules::default();
    let write = Rule::Set(Mode::Write);
    if elsewhere == Mode::Read {
        rules.add_standing(places, grantable);
        rules.add(write, &state);
    }
    rules.add(Rule::Protect, access.read_only.iter().map(|path| real(path)));
    rules.add(Rule::Reveal, access.borrowed.iter().map(|path| real(path)));
    rules.add(if access.write_workspace { write } else { Rule::Set(Mode::Read) }, [workspace]);
    rules.add(write, &widened);
    rules.add(Rule::Reveal, places.readable.iter().map(|path| join(workspace, path)));
    rules.add(Rule::Protect, &places.own);

    for path in state.iter().chain(&widened) {
        // A name with an extension is taken for a file, whose content cannot be guessed.
        if !path.exists() && path.extension().is_none() && !path.starts_with(workspace) {
            create_folder(path);
        }
    }
    // What is missing cannot be protected, and the command could then create it.
    let exposed = |own: &&PathBuf| {
        let open = places.temp.iter().chain(&places.caches).chain(&state).chain(&widened);
        open.map(PathBuf::as_path).chain([workspace]).any(|path| own.starts_with(path))
    };
    places.own.iter().filter(exposed).for_each(|own| create_folder(own));

    let mut view = rules.resolve(elsewhere);
    pin(&mut view, |folder| {
        wide || !folder.parent().is_some_and(|parent| parent.starts_with(workspace))
    });
    view
}

/// Gives an entry to each writable folder above a protected path. As a mount point it cannot be
/// renamed, which would let a look-alike take the protected path's place.
fn pin(view: &mut View, wanted: impl Fn(&Path) -> bool) {
    let protected = view.iter().filter(|(_, mode)| **mode != Mode::Write);
    let movable: Vec<PathBuf> = protected
        .flat_map(|(path, _)| path.ancestors().skip(1))
        .filter(|folder| wanted(folder) && mode_of(view, folder) == Some(Mode::Write))
        .map(PathBuf::from)
        .collect();
    view.extend(movable.into_iter().map(|folder| (folder, Mode::Write)));
}

fn mode_of(view: &View, path: &Path) -> Option<Mode> {
    path.ancestors().find_map(|above| view.get(above).copied())
}
