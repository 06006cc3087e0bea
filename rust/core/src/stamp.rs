//! A stamp tells, without reading a file or directory, that it is as it was.
//!
//! It is a digest of the identity, size and change time. No program can set a change time, so an edit that keeps the
//! size and the modification time still gives a new stamp. There is no stamp, and the caller must read, in two cases:
//! the last change is so recent that another could get the same time, or the file system's times cannot be relied on.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

pub(crate) use platform::Base;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stamp(#[serde(with = "postcard::fixint::le")] pub(crate) u64);

/// Hashes a value alike in every process of one build. It guards against accidents, and is no signature.
pub(crate) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
mod platform {
    use std::cell::Cell;
    use std::ffi::OsStr;
    use std::fs::{File, Metadata};
    use std::io;
    use std::os::fd::{AsFd, OwnedFd};
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::MetadataExt;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, Stat, StatFs};
    use rustix::time::{ClockId, Timespec, clock_gettime};
    use twox_hash::XxHash3_64;

    use super::Stamp;
    use crate::fs::Kind;

    /// The kernel takes file times from this clock.
    #[cfg(target_os = "linux")]
    const FILE_CLOCK: ClockId = ClockId::RealtimeCoarse;
    #[cfg(target_os = "macos")]
    const FILE_CLOCK: ClockId = ClockId::Realtime;

    const SECOND: i128 = 1_000_000_000;
    /// A write sets the time first and the bytes after, so it is given this long to end.
    const SETTLING: i128 = SECOND / 50;

    struct Status {
        device: u64,
        inode: u64,
        size: u64,
        changed: Timespec,
    }

    impl From<Stat> for Status {
        fn from(stat: Stat) -> Self {
            let changed = Timespec { tv_sec: stat.st_ctime as _, tv_nsec: stat.st_ctime_nsec as _ };
            Self { device: stat.st_dev as _, inode: stat.st_ino as _, size: stat.st_size as _, changed }
        }
    }

    impl Status {
        fn stamp(&self) -> Stamp {
            let fields = [self.device, self.inode, self.size, self.changed.tv_sec as u64, self.changed.tv_nsec as u64];
            Stamp(XxHash3_64::oneshot(fields.map(u64::to_le_bytes).as_flattened()))
        }

        fn trusted_stamp(&self, file_system: impl FnOnce() -> Option<StatFs>) -> Option<Stamp> {
            let now = clock_gettime(FILE_CLOCK);
            (has_settled(self.changed, now) && is_reliable(self.device, now, file_system)).then(|| self.stamp())
        }
    }

    impl Stamp {
        pub(crate) fn of_file(file: &File, metadata: &Metadata) -> Option<Self> {
            let changed = Timespec { tv_sec: metadata.ctime(), tv_nsec: metadata.ctime_nsec() as _ };
            Status { device: metadata.dev(), inode: metadata.ino(), size: metadata.size(), changed }
                .trusted_stamp(|| rustix::fs::fstatfs(file).ok())
        }

        pub(crate) fn of_directory(directory: &OwnedFd) -> Option<Self> {
            Status::from(rustix::fs::fstat(directory).ok()?).trusted_stamp(|| rustix::fs::fstatfs(directory).ok())
        }
    }

    /// A base holds a directory open, so that the kernel need not look up its path again for each path below it.
    pub struct Base(Option<(PathBuf, OwnedFd)>);

    impl Base {
        pub fn open(path: &Path) -> Self {
            let opened = rustix::fs::open(path, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty());
            Self(opened.ok().map(|directory| (path.join(""), directory)))
        }

        /// Gives the stamp of any absolute path, however new. It is good only to compare with one that was trusted.
        pub fn present_stamp(&self, path: &Path) -> io::Result<Stamp> {
            Ok(Status::from(self.stat(path, AtFlags::empty())?).stamp())
        }

        pub(crate) fn kind(&self, path: &Path) -> io::Result<Kind> {
            Ok(FileType::from_raw_mode(self.stat(path, AtFlags::SYMLINK_NOFOLLOW)?.st_mode).into())
        }

        fn stat(&self, path: &Path, flags: AtFlags) -> io::Result<Stat> {
            let below = self.0.as_ref().and_then(|(base, directory)| {
                let rest = path.as_os_str().as_bytes().strip_prefix(base.as_os_str().as_bytes())?;
                rest.first().is_some_and(|&byte| byte != b'/').then(|| (directory.as_fd(), OsStr::from_bytes(rest)))
            });
            let (directory, path) = below.unwrap_or((CWD, path.as_os_str()));
            Ok(rustix::fs::statat(directory, path, flags)?)
        }
    }

    fn has_settled(changed: Timespec, now: Timespec) -> bool {
        let nanoseconds = |time: Timespec| i128::from(time.tv_sec) * SECOND + i128::from(time.tv_nsec);
        // Older formats keep whole seconds.
        let tick = if changed.tv_nsec == 0 { SECOND } else { 0 };
        nanoseconds(changed) + tick + SETTLING < nanoseconds(now)
    }

    /// Says whether a device keeps change times. The answer is kept for a second only, because another file system can
    /// be mounted under the same number.
    fn is_reliable(device: u64, now: Timespec, file_system: impl FnOnce() -> Option<StatFs>) -> bool {
        thread_local!(static LAST: Cell<Option<(u64, i64, bool)>> = const { Cell::new(None) });
        let known = LAST.get().filter(|&(last, second, _)| (last, second) == (device, now.tv_sec));
        let answer = known.map_or_else(|| file_system().is_some_and(|found| keeps_change_times(&found)), |last| last.2);
        LAST.set(Some((device, now.tv_sec, answer)));
        answer
    }

    /// Accepts only known local file systems. Network and FUSE ones answer from a cache or another machine's clock, and
    /// FAT has no change time.
    #[cfg(target_os = "linux")]
    fn keeps_change_times(file_system: &StatFs) -> bool {
        const EXT: u32 = 0xEF53;
        const XFS: u32 = 0x5846_5342;
        const BTRFS: u32 = 0x9123_683E;
        const F2FS: u32 = 0xF2F5_2010;
        const ZFS: u32 = 0x2FC1_2FC1;
        const TMPFS: u32 = 0x0102_1994;
        const OVERLAY: u32 = 0x794C_7630;
        matches!(file_system.f_type as u32, EXT | XFS | BTRFS | F2FS | ZFS | TMPFS | OVERLAY)
    }

    #[cfg(target_os = "macos")]
    fn keeps_change_times(file_system: &StatFs) -> bool {
        file_system.f_fstypename.map(|letter| letter as u8).starts_with(b"apfs\0")
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn a_change_as_new_as_the_reading_has_not_settled() {
            let at = |tv_sec, milliseconds: i64| Timespec { tv_sec, tv_nsec: milliseconds * 1_000_000 };
            assert!(has_settled(at(7, 100), at(7, 200)));
            assert!(!has_settled(at(7, 100), at(7, 100)));
            assert!(!has_settled(at(9, 100), at(7, 200)), "the change lies in the future");
            assert!(!has_settled(at(7, 0), at(7, 900)), "the file system may keep whole seconds");
            assert!(has_settled(at(7, 0), at(8, 100)));
        }

        #[test]
        #[cfg(target_os = "linux")]
        #[allow(clippy::disallowed_methods, reason = "no index depends on this file")]
        fn a_file_system_that_is_not_known_gives_no_stamp() {
            let file = File::open("/proc/version").unwrap();
            std::thread::sleep(std::time::Duration::from_millis(50));
            assert_eq!(Stamp::of_file(&file, &file.metadata().unwrap()), None);
        }
    }
}

/// These systems give no stamps: Windows lets a program set a change time, and the others' disks are not known here.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
mod platform {
    use std::fs::{File, Metadata};
    use std::io;
    use std::path::Path;

    use super::Stamp;
    use crate::fs::Kind;

    impl Stamp {
        pub(crate) fn of_file(_: &File, _: &Metadata) -> Option<Self> {
            None
        }
    }

    pub struct Base;

    impl Base {
        pub fn open(_: &Path) -> Self {
            Self
        }

        pub fn present_stamp(&self, _: &Path) -> io::Result<Stamp> {
            Err(io::ErrorKind::Unsupported.into())
        }

        pub(crate) fn kind(&self, _: &Path) -> io::Result<Kind> {
            Err(io::ErrorKind::Unsupported.into())
        }
    }
}
