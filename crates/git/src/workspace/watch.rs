//! Asks the kernel which folders changed, so that a step that changed nothing costs no scan.
//!
//! A watcher that has any doubt says so, and its owner then lists every folder.

/// Something happened to the entry `name` of `folder`.
pub(super) struct Event {
    pub(super) folder: String,
    pub(super) name: String,
}

pub(super) use platform::Watcher;

#[cfg(target_os = "linux")]
mod platform {
    use std::collections::HashMap;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::path::Path;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    use super::Event;
    use crate::path;

    /// File systems on which every change passes through this kernel: ext4, XFS, Btrfs, tmpfs,
    /// overlayfs, ZFS, F2FS and bcachefs.
    const LOCAL: &[u32] = &[
        0xEF53,
        0x5846_5342,
        0x9123_683E,
        0x0102_1994,
        0x794C_7630,
        0x2FC1_2FC1,
        0xF2F5_2010,
        0xCA45_1A4E,
    ];

    pub(in crate::workspace) struct Watcher {
        queue: OwnedFd,
        folders: HashMap<i32, String>,
    }

    impl Watcher {
        pub(in crate::workspace) fn new() -> Option<Watcher> {
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            Some(Watcher { queue, folders: HashMap::new() })
        }

        /// Watches one folder, and says whether its changes will be seen.
        pub(in crate::workspace) fn add(&mut self, location: &Path, folder: &str) -> bool {
            // A write through a memory map shows only as the close of a file opened for writing.
            let flags = WatchFlags::MODIFY
                | WatchFlags::CLOSE_WRITE
                | WatchFlags::ATTRIB
                | WatchFlags::CREATE
                | WatchFlags::DELETE
                | WatchFlags::MOVE
                | WatchFlags::MOVE_SELF
                | WatchFlags::DELETE_SELF
                | WatchFlags::ONLYDIR
                | WatchFlags::DONT_FOLLOW;
            rustix::fs::statfs(location).is_ok_and(|system| LOCAL.contains(&(system.f_type as u32)))
                && inotify::add_watch(&self.queue, location, flags)
                    .map(|watch| self.folders.insert(watch, folder.to_owned()))
                    .is_ok()
        }

        /// Everything since the last call, or `None` if something may have been missed.
        pub(in crate::workspace) fn drain(&mut self) -> Option<Vec<Event>> {
            let mut buffer = [MaybeUninit::uninit(); 8192];
            let mut reader = inotify::Reader::new(&self.queue, &mut buffer);
            let (mut events, mut is_whole) = (Vec::new(), true);
            loop {
                let event = match reader.next() {
                    Ok(event) => event,
                    Err(Errno::AGAIN) => return is_whole.then_some(events),
                    Err(_) => return None,
                };
                let (flags, folder) = (event.events(), self.folders.get(&event.wd()));
                is_whole &= !flags.intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT);
                match (folder, event.file_name()) {
                    (Some(folder), Some(name)) => events.push(Event {
                        folder: folder.clone(),
                        name: path::encode(name.to_bytes()),
                    }),
                    // No parent reports what happens to the root itself.
                    (Some(folder), None) => is_whole &= !folder.is_empty(),
                    (None, _) => {}
                }
                if flags.contains(ReadFlags::IGNORED) {
                    self.folders.remove(&event.wd());
                }
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    pub(in crate::workspace) enum Watcher {}

    impl Watcher {
        pub(in crate::workspace) fn new() -> Option<Watcher> {
            None
        }

        pub(in crate::workspace) fn add(&mut self, _: &std::path::Path, _: &str) -> bool {
            match *self {}
        }

        pub(in crate::workspace) fn drain(&mut self) -> Option<Vec<super::Event>> {
            match *self {}
        }
    }
}
