//! Works out what one command sees of the file system, for any backend.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::host::{create_folder, join, links_on_the_way, real};
use super::places::Places;
use super::programs::Needs;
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

const HIDE: Rule = Rule::Set(Mode::Hidden);
const WRITE: Rule = Rule::Set(Mode::Write);

impl Rule {
    fn apply(self, mode: Mode) -> Mode {
        match self {
            Self::Set(mode) => mode,
            Self::Protect => mode.min(Mode::Read),
            Self::Reveal => mode.max(Mode::Read),
        }
    }
}

/// The one description of what is open, which each backend enforces in its own way.
#[derive(Debug, Default)]
pub(super) struct View {
    /// Existing real paths, parents first. The deepest entry above a file decides.
    pub(super) modes: BTreeMap<PathBuf, Mode>,
    /// The links in hidden folders that lead to what is open.
    pub(super) links: BTreeSet<PathBuf>,
}

impl View {
    pub(super) fn mode_of(&self, path: &Path) -> Option<Mode> {
        path.ancestors().find_map(|above| self.modes.get(above).copied())
    }

    /// Gives an entry to each writable folder above a protected path. As a mount point it cannot be
    /// renamed, which would let a look-alike take the protected path's place.
    fn pin(&mut self, wanted: impl Fn(&Path) -> bool) {
        let protected = self.modes.iter().filter(|(_, mode)| **mode != Mode::Write);
        let movable: Vec<PathBuf> = protected
            .flat_map(|(path, _)| path.ancestors().skip(1))
            .filter(|folder| wanted(folder) && self.mode_of(folder) == Some(Mode::Write))
            .map(PathBuf::from)
            .collect();
        self.modes.extend(movable.into_iter().map(|folder| (folder, Mode::Write)));
    }
}

/// Rules for the same path apply in the order they were added.
#[derive(Default)]
struct Rules {
    by_path: BTreeMap<PathBuf, Vec<Rule>>,
    links: BTreeSet<PathBuf>,
}

impl Rules {
    fn add(&mut self, rule: Rule, paths: impl IntoIterator<Item = impl Into<PathBuf>>) {
        for path in paths {
            self.by_path.entry(path.into()).or_default().push(rule);
        }
    }

    /// For what these paths lead to, and so that they still do.
    fn follow(&mut self, rule: Rule, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        for path in paths {
            let (path, target) = (path.as_ref(), real(path.as_ref()));
            if target != path {
                self.links.extend(links_on_the_way(path));
            }
            self.add(rule, [target]);
        }
    }

    /// Opens these for reading, but for those that are or lie in a store of credentials.
    fn reveal_harmless(
        &mut self,
        places: &Places,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) {
        let is_harmless =
            |path: &Path| !real(path).ancestors().any(|above| places.credentials.contains(above));
        self.follow(Rule::Reveal, paths.into_iter().filter(|path| is_harmless(path.as_ref())));
    }

    fn add_standing(&mut self, places: &Places, grantable: impl Fn(&PathBuf) -> bool) {
        self.add(WRITE, places.temp.iter().filter(|path| grantable(path)));
        self.add(HIDE, places.home.iter().chain(&places.credentials));
        self.reveal_harmless(places, places.toolchains.iter().chain(&places.programs));
    }

    fn resolve(self, elsewhere: Mode) -> View {
        let mut view = View::default();
        for (path, rules) in self.by_path {
            let inherited = view.mode_of(&path).unwrap_or(elsewhere);
            let mode = rules.iter().fold(inherited, |mode, rule| rule.apply(mode));
            // A path that has become a link would carry its grant somewhere else.
            if mode != inherited && path.canonicalize().is_ok_and(|real| real == path) {
                view.modes.insert(path, mode);
            }
        }
        let is_hidden = |link: &PathBuf| view.mode_of(link) == Some(Mode::Hidden);
        view.links = self.links.into_iter().filter(is_hidden).collect();
        view
    }
}

/// The part of a view that is the same for all commands on the host. Creates nothing.
pub(super) fn standing(places: &Places) -> View {
    let mut rules = Rules::default();
    rules.add_standing(places, |_| true);
    rules.resolve(Mode::Read)
}

/// What becomes of a path that no rule names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ground {
    /// It can be read, and what is hidden seems not to be there.
    Mounts,
    /// It can be read, and what is hidden can be seen but not opened.
    Grants,
    /// It is not there, and neither are the host's tools.
    Container,
}

/// The view of a command in `workspace`, a real path.
pub(super) fn of(places: &Places, access: &Access, workspace: &Path, ground: Ground) -> View {
    let wide = places.is_wide(workspace);
    let sealed = !access.write_workspace && !wide;
    let grantable = |path: &PathBuf| {
        !(sealed && path.starts_with(workspace)
            || places.own.iter().any(|own| path.starts_with(own)))
    };
    let is_grantable = |path: &&PathBuf| grantable(&real(path));
    let state: Vec<_> = access.writable.iter().chain(&access.home).filter(is_grantable).collect();
    let (full, relative): (Vec<_>, Vec<_>) =
        places.writable.iter().partition(|path| path.is_absolute());
    let full: Vec<_> = full.into_iter().filter(is_grantable).collect();
    let relative: Vec<_> =
        relative.into_iter().map(|path| join(workspace, path)).filter(grantable).collect();
    let granted: Vec<_> =
        state.iter().chain(&full).map(|path| real(path)).chain(relative.clone()).collect();
    // A name with an extension is taken for a file, whose content cannot be guessed.
    let is_missing = |path: &&PathBuf| {
        !path.exists() && path.extension().is_none() && !path.starts_with(workspace)
    };
    granted.iter().filter(is_missing).for_each(|path| create_folder(path));
    // What is missing cannot be protected, and the command could then create it.
    let is_exposed = |own: &&PathBuf| {
        let is_closed = places.home.as_ref().is_some_and(|home| own.starts_with(home));
        let open =
            places.temp.iter().filter(|_| !is_closed || ground == Ground::Grants).chain(&granted);
        open.map(PathBuf::as_path).chain([workspace]).any(|path| own.starts_with(path))
    };
    places.own.iter().filter(is_exposed).for_each(|own| create_folder(own));

    let mut rules = Rules::default();
    if ground != Ground::Container {
        rules.add_standing(places, grantable);
        add_for_the_host(&mut rules, places, access, ground);
        rules.follow(WRITE, state);
    }
    rules.add(Rule::Protect, access.read_only.iter().map(|path| real(path)));
    rules.follow(Rule::Reveal, &access.borrowed);
    rules.add(if access.write_workspace { WRITE } else { Rule::Set(Mode::Read) }, [workspace]);
    rules.follow(WRITE, full);
    rules.add(WRITE, relative);
    rules.follow(Rule::Reveal, places.readable.iter().filter(|path| path.is_absolute()));
    rules.add(Rule::Reveal, places.readable.iter().map(|path| join(workspace, path)));
    rules.add(Rule::Protect, &places.own);

    let mut view =
        rules.resolve(if ground == Ground::Container { Mode::Hidden } else { Mode::Read });
    view.pin(|folder| wide || !folder.parent().is_some_and(|parent| parent.starts_with(workspace)));
    view
}

fn add_for_the_host(rules: &mut Rules, places: &Places, access: &Access, ground: Ground) {
    let closed = access.closed.iter().map(|path| real(path));
    rules.add(
        HIDE,
        closed.filter(|path| !places.is_wide(path) || places.home.as_ref() == Some(path)),
    );
    rules.reveal_harmless(places, &access.needed);
    if let Some(home) = &places.home {
        let mut needs = Needs::new(&places.host, home);
        access.needed.iter().for_each(|folder| needs.add_base_of_virtualenv(folder));
        access.programs.iter().for_each(|program| needs.add_program(program));
        rules.reveal_harmless(places, needs.found);
    }
    rules.reveal_harmless(places, &access.programs);
    if ground == Ground::Grants {
        rules.reveal_harmless(places, places.found_from_below());
    }
    rules.follow(Rule::Reveal, places.opened_for(access));
    let (open, closed): (Vec<_>, Vec<_>) =
        places.sockets.keys().partition(|socket| places.may_reach(socket, access));
    rules.add(HIDE, closed.into_iter().map(|socket| real(socket)));
    rules.follow(Rule::Reveal, open);
    let named = access.opened.iter().filter_map(|door| match door {
        super::Door::Socket(socket) => Some(socket),
        _ => None,
    });
    rules.follow(Rule::Reveal, named);
}
