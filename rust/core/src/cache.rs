//! A `Cache` keeps files in the user's cache folder. They are private, bounded and never needed, so nothing here fails.
//!
//! A file's name is a digest of all that its content depends on besides the disk: the build, the user, the root and the
//! options. A file is a row of pieces, then the end and the checksum of each, then their count. A checksum also covers
//! that digest and the identity of the file itself. So a file that is damaged, copied, unpacked or checked out is not
//! read, even if a project has the cache folder moved into itself.

#![allow(clippy::disallowed_methods, reason = "no index depends on what is found here")]

use std::cmp::Reverse;
use std::fs::{self, File, Metadata};
use std::hash::Hash;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use twox_hash::XxHash3_64;

use crate::options::Options;
use crate::stamp::digest;
use crate::tree::Tree;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_UNUSED: Duration = DAY.saturating_mul(30);
/// A draft that is this old was left by a process that was killed.
const MAX_DRAFT_AGE: Duration = Duration::from_secs(10 * 60);
const MAX_FILES: usize = 256;
const MAX_BYTES: u64 = 512 << 20;
const DRAFT: &str = "draft";
const KEY_DIGITS: usize = 16;
/// A row of the table holds the end of a piece, and its checksum.
const ROW_BYTES: usize = 2 * size_of::<u64>();

pub(crate) struct CacheFile {
    path: PathBuf,
    key: u64,
}

/// A cache is the cache folder, as one user sees it for one tree.
pub(crate) struct Cache {
    folder: PathBuf,
    key: u64,
}

impl Cache {
    /// Gives the tree's cache, unless the option `cache` is off or there is no place for one.
    pub fn of(tree: &Tree) -> Option<Self> {
        let user = tree.options.cache.then(platform::user)??;
        let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let usual = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
        let caches = chosen.or_else(|| Some(std::env::home_dir().filter(|home| home.is_absolute())?.join(usual)))?;
        let options = postcard::to_stdvec(&Options { threads: None, ..tree.options.clone() }).ok()?;
        let key = digest((env!("SOURCE_DIGEST"), user, &tree.root, options));
        Some(Self { folder: caches.join("nested-skills"), key })
    }

    /// Names one file. `kind` is its extension, and `detail` tells apart the files of one kind.
    pub fn file(&self, kind: &str, detail: impl Hash) -> CacheFile {
        let key = digest((self.key, kind, detail));
        CacheFile { path: self.folder.join(format!("{key:0KEY_DIGITS$x}.{kind}")), key }
    }
}

impl CacheFile {
    /// Reads all that `write` last wrote, or nothing.
    pub fn read(&self) -> Option<Vec<u8>> {
        self.pieces()?.get(0)
    }

    /// Opens what `write_pieces` last wrote.
    pub(crate) fn pieces(&self) -> Option<impl Pieces> {
        let (file, status) = self.open()?;
        let table_end = (status.len() as usize).checked_sub(size_of::<u32>())?;
        let count = u32::from_le_bytes(read_at(&file, table_end, size_of::<u32>())?.try_into().ok()?);
        let table_start = table_end.checked_sub((count as usize).checked_mul(ROW_BYTES)?)?;
        let table = read_at(&file, table_start, table_end - table_start)?;
        Some(OpenFile { seed: self.seed(&status), file, table, table_start })
    }

    /// Opens the file for a caller that reads it with `read_at`, and has checksums of its own.
    pub(crate) fn open(&self) -> Option<(File, Metadata)> {
        let file = platform::open(&self.path).ok()?;
        let status = file.metadata().ok().filter(|status| status.is_file() && status.len() <= MAX_BYTES)?;
        if !platform::is_private(&status) {
            return None;
        }
        if age(&status) > DAY {
            // The modification time says when the file was last of use.
            let _ = file.set_modified(SystemTime::now());
        }
        Some((file, status))
    }

    pub(crate) fn remove(&self) {
        let _ = fs::remove_file(&self.path);
    }

    /// Replaces the file at one stroke, if it can, and removes old files.
    pub fn write(&self, content: &[u8]) {
        self.write_pieces(&[content]);
    }

    pub(crate) fn write_pieces(&self, pieces: &[impl AsRef<[u8]>]) {
        let size = pieces.iter().map(|piece| piece.as_ref().len() + ROW_BYTES).sum::<usize>() + size_of::<u32>();
        let Some(folder) = self.path.parent().filter(|_| size as u64 <= MAX_BYTES / 2) else { return };
        if platform::make_private_folder(folder).is_err() {
            return;
        }
        remove_old_files(folder, size as u64);
        let writer = digest((std::process::id(), std::thread::current().id(), SystemTime::now()));
        let draft = self.path.with_extension(format!("{writer:x}.{DRAFT}"));
        let Ok(file) = platform::create(&draft, size as u64) else { return };
        if self.fill(file, pieces).and_then(|()| fs::rename(&draft, &self.path)).is_err() {
            let _ = fs::remove_file(&draft);
        }
    }

    /// Writes the pieces and their table. It needs no `fsync`, because the checksums show what a power cut has lost.
    fn fill(&self, mut file: File, pieces: &[impl AsRef<[u8]>]) -> io::Result<()> {
        let seed = self.seed(&file.metadata()?);
        let (mut table, mut end) = (Vec::new(), 0);
        for (number, piece) in pieces.iter().map(AsRef::as_ref).enumerate() {
            file.write_all(piece)?;
            end += piece.len() as u64;
            table.extend([end, checksum(seed, number, pieces.len(), piece)].map(u64::to_le_bytes).as_flattened());
        }
        table.extend((pieces.len() as u32).to_le_bytes());
        file.write_all(&table)
    }

    fn seed(&self, file: &Metadata) -> u64 {
        digest((self.key, platform::inode(file), file.created().ok()))
    }
}

fn checksum(seed: u64, number: usize, count: usize, piece: &[u8]) -> u64 {
    XxHash3_64::oneshot_with_seed(digest((seed, number, count)), piece)
}

/// The pieces of a file can be read by several threads at once, and none need hold them all.
pub(crate) trait Pieces: Sync {
    fn count(&self) -> usize;
    /// Reads one piece, unless it is missing or damaged.
    fn get(&self, number: usize) -> Option<Vec<u8>>;
}

struct OpenFile {
    file: File,
    seed: u64,
    table: Vec<u8>,
    table_start: usize,
}

impl Pieces for OpenFile {
    fn count(&self) -> usize {
        self.table.len() / ROW_BYTES
    }

    fn get(&self, number: usize) -> Option<Vec<u8>> {
        let field = |at: usize| self.table.as_chunks().0.get(at).copied().map(u64::from_le_bytes);
        let start = if number == 0 { 0 } else { field(2 * (number - 1))? };
        let end = field(2 * number).filter(|&end| end <= self.table_start as u64)?;
        let piece = read_at(&self.file, start as usize, end.checked_sub(start)? as usize)?;
        (field(2 * number + 1)? == checksum(self.seed, number, self.count(), &piece)).then_some(piece)
    }
}

pub(crate) fn read_at(file: &File, start: usize, length: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length];
    platform::read_at(file, &mut bytes, start as u64).ok().map(|()| bytes)
}

fn age(file: &Metadata) -> Duration {
    file.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

/// Keeps the files that were used last, and leaves room for one more of `needed` bytes.
fn remove_old_files(folder: &Path, needed: u64) {
    let is_ours = |name: &str| {
        name.split_once('.').is_some_and(|(key, _)| key.len() == KEY_DIGITS && u64::from_str_radix(key, 16).is_ok())
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let ours = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_ours));
    let mut files: Vec<_> = ours.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))).collect();
    files.sort_by_key(|(_, status)| Reverse(status.modified().ok()));
    let (mut count, mut bytes) = (1, needed);
    for (path, status) in files {
        let max_age = if path.extension().is_some_and(|kind| kind == DRAFT) { MAX_DRAFT_AGE } else { MAX_UNUSED };
        if age(&status) > max_age || count == MAX_FILES || bytes + status.len() > MAX_BYTES {
            let _ = fs::remove_file(path);
        } else {
            (count, bytes) = (count + 1, bytes + status.len());
        }
    }
}

#[cfg(unix)]
mod platform {
    use std::fs::{DirBuilder, File, Metadata, Permissions};
    use std::io;
    use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, PermissionsExt};
    use std::path::Path;

    use rustix::fs::{Mode, OFlags};
    use rustix::process::{getegid, geteuid, getgroups};

    /// Lists the ids of the process, because they decide what it may read.
    pub fn user() -> Option<Vec<u32>> {
        let groups = getgroups().ok()?.into_iter().chain([getegid()]).map(|group| group.as_raw());
        Some(groups.chain([geteuid().as_raw()]).collect())
    }

    pub fn is_private(status: &Metadata) -> bool {
        status.uid() == geteuid().as_raw() && status.mode() & 0o077 == 0
    }

    pub fn inode(status: &Metadata) -> u64 {
        status.ino()
    }

    pub fn open(path: &Path) -> io::Result<File> {
        // Opening a pipe would otherwise wait for a writer.
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
    }

    pub fn read_at(file: &File, bytes: &mut [u8], start: u64) -> io::Result<()> {
        file.read_exact_at(bytes, start)
    }

    pub fn create(path: &Path, _size: u64) -> io::Result<File> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let file = rustix::fs::open(path, flags, Mode::RUSR | Mode::WUSR)?;
        // Before ext4 lets a file replace another, it writes out the blocks that it has not yet allocated.
        #[cfg(target_os = "linux")]
        let _ = rustix::fs::fallocate(&file, rustix::fs::FallocateFlags::KEEP_SIZE, 0, _size);
        Ok(file.into())
    }

    pub fn make_private_folder(folder: &Path) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let status = folder.symlink_metadata()?;
        if !status.is_dir() || status.uid() != geteuid().as_raw() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        if is_private(&status) {
            Ok(())
        } else {
            std::fs::set_permissions(folder, Permissions::from_mode(status.mode() & 0o700))
        }
    }
}

/// These systems have no cache, because without stamps nothing that is stored could be checked.
#[cfg(not(unix))]
mod platform {
    use std::fs::{File, Metadata};
    use std::io::{self, ErrorKind::Unsupported};
    use std::path::Path;

    pub fn user() -> Option<Vec<u32>> {
        None
    }

    pub fn is_private(_: &Metadata) -> bool {
        false
    }

    pub fn inode(_: &Metadata) -> u64 {
        0
    }

    pub fn open(_: &Path) -> io::Result<File> {
        Err(Unsupported.into())
    }

    pub fn read_at(_: &File, _: &mut [u8], _: u64) -> io::Result<()> {
        Err(Unsupported.into())
    }

    pub fn create(_: &Path, _: u64) -> io::Result<File> {
        Err(Unsupported.into())
    }

    pub fn make_private_folder(_: &Path) -> io::Result<()> {
        Err(Unsupported.into())
    }
}
