//! A stamp tells, without reading a file or directory, that it is as it was.
//!
//! It is a digest of the identity, size and change time. No program can set a change time, so an edit that keeps the
//! size and the modification time still gives a new stamp. There is no stamp, and the caller must read, in two cases:
//! the last change is so recent that another could get the same time, or the file system's times cannot be relied on.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp(#[serde(with = "postcard::fixint::le")] pub(crate) u64);

impl Stamp {
    /// The stamp of what `path` leads to. Take it before reading: an equal one later then vouches for what was read.
    pub fn of(path: &Path) -> Option<Self> {
        platform::of_path(path)
    }
}

/// The same in every process of one build. It guards against accidents, and is no signature.
pub(crate) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
mod platform {
    use std::cell::Cell;
    use std::path::Path;

    use rustix::fs::{Stat, StatFs};
    use rustix::time::{ClockId, Timespec, clock_gettime};
    use twox_hash::XxHash3_64;

    use super::Stamp;

    /// The clock that the kernel takes file times from.
    #[cfg(target_os = "linux")]
    const FILE_CLOCK: ClockId = ClockId::RealtimeCoarse;
    #[cfg(target_os = "macos")]
    const FILE_CLOCK: ClockId = ClockId::Realtime;

    const SECOND: i128 = 1_000_000_000;
    /// A write sets the time first and the bytes after, so it is given this long to end.
    const SETTLING: i128 = SECOND / 50;

    pub fn of_path(path: &Path) -> Option<Stamp> {
        Stamp::trusted(&rustix::fs::stat(path).ok()?, || rustix::fs::statfs(path).ok())
    }

    impl Stamp {
        /// Good only to compare with a stamp that was trusted.
        pub(crate) fn of_status(status: &Stat) -> Self {
            #[allow(clippy::unnecessary_cast, reason = "the types differ between platforms")]
            let fields = [
                status.st_dev as u64,
                status.st_ino as u64,
                status.st_size as u64,
                status.st_ctime as u64,
                status.st_ctime_nsec as u64,
            ];
            Self(XxHash3_64::oneshot(fields.map(u64::to_le_bytes).as_flattened()))
        }

        fn trusted(status: &Stat, file_system: impl FnOnce() -> Option<StatFs>) -> Option<Self> {
            let now = clock_gettime(FILE_CLOCK);
            let changed = Timespec { tv_sec: status.st_ctime as _, tv_nsec: status.st_ctime_nsec as _ };
            (has_settled(changed, now) && is_reliable(status.st_dev as _, now, file_system))
                .then(|| Self::of_status(status))
        }
    }

    fn has_settled(changed: Timespec, now: Timespec) -> bool {
        let nanoseconds = |time: Timespec| i128::from(time.tv_sec) * SECOND + i128::from(time.tv_nsec);
        // Older formats keep whole seconds.
        let tick = if changed.tv_nsec == 0 { SECOND } else { 0 };
        nanoseconds(changed) + tick + SETTLING < nanoseconds(now)
    }

    /// The answer is kept for a second only, because another file system can be mounted under the same number.
    fn is_reliable(device: u64, now: Timespec, file_system: impl FnOnce() -> Option<StatFs>) -> bool {
        thread_local!(static LAST: Cell<Option<(u64, i64, bool)>> = const { Cell::new(None) });
        let known = LAST.get().filter(|&(last, second, _)| (last, second) == (device, now.tv_sec));
        let answer = known.map_or_else(|| file_system().is_some_and(|found| keeps_change_times(&found)), |last| last.2);
        LAST.set(Some((device, now.tv_sec, answer)));
        answer
    }

    /// Network and FUSE file systems answer from a cache or another machine's clock, and FAT has no change time.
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
        fn a_file_system_that_is_not_known_gives_no_stamp() {
            Stamp::of(Path::new("/proc/version"));
            std::thread::sleep(std::time::Duration::from_millis(50));
            assert_eq!(Stamp::of(Path::new("/proc/version")), None);
        }
    }
}

/// Windows lets a program set a file's change time, and other systems' file systems are not known here.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
mod platform {
    pub fn of_path(_: &std::path::Path) -> Option<super::Stamp> {
        None
    }
}
