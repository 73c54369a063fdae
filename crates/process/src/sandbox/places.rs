//! What this machine has that a command may need, and what it must not reach. It is all found
//! before any confined command has had the chance to plant a link.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use loopdex_secrets::without_credentials;
use loopdex_toolchain::places;

use super::host::{Host, children, create_folder, real};
use super::known::{AUTHORITY_ENDINGS, CREDENTIALS, OWN};
use super::programs::Needs;
use super::sockets::{self, Service};
use super::{Access, Door, Kind, SandboxConfig};

/// A settings line with one of these names a folder that is only read. Others may name a project.
const NAMES_FOLDER: &[&str] =
    &["hookspath", "templatedir", "capath", "find-links", "local-registry"];
const DEEPEST_INCLUDE: usize = 3;
/// The variables that name the socket of a database.
const DATABASE_SOCKETS: &[&str] = &["PGHOST", "MYSQL_UNIX_PORT"];

pub(super) struct Places {
    pub(super) host: Host,
    /// The real path of the home folder, if it is closed.
    pub(super) home: Option<PathBuf>,
    pub(super) temp: Vec<PathBuf>,
    /// Read by every command, and linked from its own home.
    pub(super) toolchains: BTreeSet<PathBuf>,
    /// Read by every command, which knows them by their full paths.
    pub(super) programs: BTreeSet<PathBuf>,
    pub(super) settings: Vec<SettingsFile>,
    pub(super) package_logins: BTreeSet<PathBuf>,
    /// Real paths of all that holds a credential.
    pub(super) credentials: BTreeSet<PathBuf>,
    pub(super) sockets: BTreeMap<PathBuf, Service>,
    pub(super) own: BTreeSet<PathBuf>,
    /// From the settings; a relative path stays relative.
    pub(super) writable: Vec<PathBuf>,
    pub(super) readable: Vec<PathBuf>,
}

/// One of the user's files of settings.
pub(super) struct SettingsFile {
    pub(super) path: PathBuf,
    pub(super) whole: String,
    /// Without its credentials.
    pub(super) plain: String,
}

impl SettingsFile {
    fn read(host: &Host, path: PathBuf) -> Option<Self> {
        let whole = with_includes(host, &path, DEEPEST_INCLUDE)?;
        let plain = without_credentials(&path.file_name()?.to_string_lossy(), &whole);
        Some(Self { path, whole, plain })
    }
}

/// A file's text, in which git's includes give way to what they name, since that may hold tokens too.
/// A conditional one is dropped: a workspace has its outcome in its own configuration.
fn with_includes(host: &Host, file: &Path, depth: usize) -> Option<String> {
    let bytes = std::fs::read(file.is_file().then_some(file)?).ok()?;
    let mut section = String::new();
    let expand = |line: &str| {
        if line.trim_start().starts_with('[') {
            section = line.trim().to_lowercase();
        }
        let is_include =
            |(key, _): &(&str, &str)| section.starts_with("[include") && key.trim() == "path";
        let Some((_, name)) = line.split_once('=').filter(is_include) else {
            return line.to_owned();
        };
        let name = name.trim().trim_matches('"');
        let included = host.expand(name).unwrap_or_else(|| file.with_file_name(name));
        let text = (section == "[include]" && depth > 0)
            .then(|| with_includes(host, &included, depth - 1));
        text.flatten().map(|text| text + "\n[include]\n").unwrap_or_default()
    };
    Some(String::from_utf8_lossy(&bytes).split_inclusive('\n').map(expand).collect())
}

/// The files that settings name, such as a list of authorities, and a few kinds of folder.
fn named_by(host: &Host, settings: &str) -> Vec<PathBuf> {
    let in_line = |line: &str| {
        let names_folder = NAMES_FOLDER.iter().any(|key| line.to_lowercase().contains(key));
        host.named_in(line).into_iter().filter(move |path| names_folder || path.is_file())
    };
    settings.lines().flat_map(in_line).collect()
}

impl Places {
    pub(super) fn new(host: Host, config: &SandboxConfig) -> Self {
        let configured = |paths: &[PathBuf]| -> Vec<_> {
            let expand = |path: &PathBuf| match path.to_str() {
                Some(pattern) if pattern.starts_with(['~', '$']) => host.expand(pattern),
                _ => Some(path.clone()),
            };
            paths.iter().filter_map(expand).collect()
        };
        let (writable, readable) = (configured(&config.writable), configured(&config.readable));
        let whole_home = host.home.as_deref().map(real);
        // A variable that points at the home folder must not open all of it.
        let narrow =
            |path: &PathBuf| !whole_home.as_ref().is_some_and(|home| home.starts_with(path));
        let temp = host.temp.iter().map(|path| real(path));
        let temp: Vec<_> =
            temp.chain(host.expand("$TMPDIR").map(|path| real(&path)).filter(narrow)).collect();
        let can_close = |home: &PathBuf| {
            let mut needed = host.temp.iter().map(|path| real(path)).chain(["/usr".into()]);
            home.is_dir()
                && !needed.any(|needed| needed.starts_with(home))
                && !writable.iter().any(|open| open.is_absolute() && home.starts_with(real(open)))
        };
        let home = whole_home.clone().filter(can_close);

        let files = host
            .existing(&places(|known| known.settings))
            .into_iter()
            .flat_map(|path| if path.is_dir() { children(&path) } else { vec![path] });
        let settings: Vec<_> = files.filter_map(|path| SettingsFile::read(&host, path)).collect();
        let mut package_logins = host.existing(&places(|known| known.logins));
        let with_logins = settings.iter().filter(|file| file.plain != file.whole);
        let credentials = host.existing(CREDENTIALS).into_iter().chain(package_logins.clone());
        let credentials =
            credentials.chain(with_logins.map(|file| file.path.clone())).map(|path| real(&path));
        // A store may be a link to `/dev/null`.
        let credentials = credentials.filter(|path| path.is_dir() || path.is_file()).collect();
        let mut toolchains = host.existing(&places(|known| known.toolchains));
        toolchains.extend(settings.iter().flat_map(|file| named_by(&host, &file.plain)));
        package_logins.extend(settings.iter().flat_map(|file| named_by(&host, &file.whole)));
        if settings.iter().any(|file| file.whole.contains("gh auth git-credential")) {
            package_logins.extend(host.existing(&["$XDG_CONFIG_HOME/gh"]));
        }
        Self {
            programs: home.as_deref().map(|home| programs(&host, home)).unwrap_or_default(),
            sockets: sockets::find(&host),
            own: OWN.iter().filter_map(|pattern| Some(real(&host.expand(pattern)?))).collect(),
            toolchains,
            settings,
            package_logins,
            credentials,
            temp,
            writable,
            readable,
            home,
            host,
        }
    }

    /// What a tool may come across on its way up from a workspace, and has no credential.
    pub(super) fn found_from_below(&self) -> impl Iterator<Item = PathBuf> {
        let plain = self.settings.iter().filter(|file| file.plain == file.whole);
        self.host
            .existing(&places(|known| known.found_from_below))
            .into_iter()
            .chain(plain.map(|file| file.path.clone()))
    }

    /// What a command may read though it is closed to others, and finds a link to in its home.
    pub(super) fn opened_for(&self, access: &Access) -> Vec<PathBuf> {
        let doors = access.opened.iter().filter_map(|door| match door {
            Door::Path(path) => Some(path),
            _ => None,
        });
        let logins = self.package_logins.iter().filter(|_| access.kind == Kind::Setup);
        self.readable
            .iter()
            .filter(|path| path.is_absolute())
            .chain(doors)
            .chain(logins)
            .cloned()
            .collect()
    }

    /// Whether a command may connect to one of the [`sockets`](Self::sockets).
    pub(super) fn may_reach(&self, socket: &Path, access: &Access) -> bool {
        let service = self.sockets.get(socket).copied();
        let is_listed = |open: &PathBuf| open.is_absolute() && real(socket).starts_with(real(open));
        let opens_it = |door: &Door| match door {
            Door::Socket(opened) => real(opened) == real(socket),
            Door::Service(opened) => Some(*opened) == service,
            _ => false,
        };
        self.writable.iter().any(is_listed)
            || access.opened.iter().any(opens_it)
            || access.kind == Kind::Setup && service == Some(Service::SshAgent)
    }

    /// The user's caches that a build writes. The missing ones of installed tools are created.
    pub(super) fn caches(&self) -> Vec<PathBuf> {
        let used = places(|known| known.caches)
            .into_iter()
            .filter(|(_, program)| self.host.find(program).is_some());
        let caches: Vec<_> = used.filter_map(|(pattern, _)| self.host.expand(pattern)).collect();
        caches
            .iter()
            .filter(|cache| !cache.ends_with("Library/Caches"))
            .for_each(|cache| create_folder(cache));
        caches
    }

    /// Whether the folder holds the home folder or a temporary one, which commands must write to.
    pub(super) fn is_wide(&self, folder: &Path) -> bool {
        let home = self.host.home.as_deref().map(real);
        home.iter().chain(&self.temp).any(|needed| needed.starts_with(folder))
    }
}

fn programs(host: &Host, home: &Path) -> BTreeSet<PathBuf> {
    let mut needs = Needs::new(host, home);
    host.listed_in("PATH").for_each(|folder| needs.add_programs_in(&folder));
    let is_authorities = |name: &&str| {
        AUTHORITY_ENDINGS.iter().any(|ending| name.to_ascii_uppercase().ends_with(ending))
    };
    let authorities = host.text_variables().map(|(name, _)| name).filter(is_authorities);
    let names = places(|known| known.search_paths)
        .into_iter()
        .chain(DATABASE_SOCKETS.iter().copied())
        .chain(authorities);
    for path in names.flat_map(|name| host.listed_in(name)) {
        needs.add(&path);
        needs.add_base_of_virtualenv(&path);
    }
    for path in places(|known| known.downloads)
        .iter()
        .filter_map(|downloads| host.expand(downloads.pattern))
    {
        needs.add(&path);
    }
    needs.found
}
