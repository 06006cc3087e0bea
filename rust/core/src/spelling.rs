//! Each place has one identity: its path with every name spelled as the disk stores it.
//!
//! Many disks find `packages/api` when they are asked for `Packages/API`, or for a name in another Unicode form.
//! Windows also has several ways to write a drive. Paths are respelled here as they come in, and then compared as plain
//! text.

#![allow(clippy::disallowed_methods, reason = "`fs` notes the real paths that come of these questions")]

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

/// The `realpath` of these systems gives the stored names, and their usual disks ignore case. Linux keeps what it was
/// given, also on a disk that it shares with a Mac or with Windows.
pub(crate) const SYSTEM_RESPELLS: bool = cfg!(any(target_os = "macos", windows));

/// Linux follows this many in one path.
const MAX_LINKS: usize = 40;

/// Gives a form that is the same for all texts that differ only in letter case and Unicode form.
pub fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.nfd().flat_map(char::to_lowercase).flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
}

/// Gives the real path of something that exists.
pub(crate) fn canonicalize(path: &Path) -> io::Result<PathBuf> {
    let real = without_verbatim_prefix(&path.canonicalize()?).into_owned();
    Ok(if !SYSTEM_RESPELLS && takes_other_spellings(&real) { as_stored(&real) } else { real })
}

/// Gives the real path of anything. A part that does not exist keeps its spelling, and a link that leads nowhere is
/// followed.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    canonicalize(path).or_else(|_| {
        let (mut reached, mut links_left) = (PathBuf::new(), MAX_LINKS);
        follow(&without_verbatim_prefix(&std::path::absolute(path)?), &mut reached, &mut links_left);
        let existing = reached.ancestors().find_map(|above| Some((canonicalize(above).ok()?, above.iter().count())));
        let Some((mut real, length)) = existing else { return Ok(reached) };
        real.extend(reached.iter().skip(length));
        Ok(real)
    })
}

fn follow(path: &Path, reached: &mut PathBuf, links_left: &mut usize) {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = reached.pop(),
            _ => {
                reached.push(part);
                if let Some(target) = reached.read_link().ok().filter(|_| *links_left > 0) {
                    *links_left -= 1;
                    reached.pop();
                    follow(&without_verbatim_prefix(&target), reached, links_left);
                }
            }
        }
    }
}

/// Respells each name that exists in an absolute path as it is stored. Links stay links.
pub fn as_stored(path: &Path) -> PathBuf {
    let path = without_verbatim_prefix(path);
    let mut stored = PathBuf::new();
    let mut exists = true;
    for part in path.components() {
        match part {
            Component::Normal(name) if exists => {
                let found = stored_name(&stored, name);
                exists = found.is_some();
                stored.push(found.as_deref().unwrap_or(name));
            }
            // A drive letter may stand for a share, or for a folder of another drive.
            Component::RootDir if cfg!(windows) => {
                stored.push(part);
                stored = canonicalize(&stored).unwrap_or(stored);
            }
            _ => {
                exists |= part == Component::ParentDir;
                stored.push(part);
            }
        }
    }
    stored
}

/// Gives the name of the entry that `directory` answers with when it is asked for `name`, if there is one.
pub(crate) fn stored_name(directory: &Path, name: &OsStr) -> Option<OsString> {
    let path = directory.join(name);
    let is_link = path.symlink_metadata().ok()?.is_symlink();
    let stored = if SYSTEM_RESPELLS && !is_link {
        path.canonicalize().ok().and_then(|real| Some(real.file_name()?.to_owned()))
    } else {
        answers_to_another_name(&path).filter(|&answers| answers).and_then(|_| listed_name(directory, name))
    };
    Some(stored.unwrap_or_else(|| name.to_owned()))
}

fn listed_name(directory: &Path, name: &OsStr) -> Option<OsString> {
    let wanted = folded(name.to_str()?);
    let mut alike = None;
    for entry in directory.read_dir().ok()?.flatten().map(|entry| entry.file_name()) {
        if entry == name {
            return Some(entry);
        }
        if entry.to_str().is_some_and(|entry| folded(entry) == wanted) {
            alike = Some(entry);
        }
    }
    alike
}

/// Says whether something is found under another spelling of the last name. It gives `None` if the name has no other,
/// like `2024`.
pub(crate) fn answers_to_another_name(path: &Path) -> Option<bool> {
    let name = path.file_name()?.to_str()?;
    // Disks agree on the case of ASCII letters, and not on that of all others.
    let cases = [name.to_ascii_uppercase(), name.to_ascii_lowercase(), name.to_uppercase(), name.to_lowercase()];
    let forms = if name.is_ascii() { Vec::new() } else { vec![name.nfc().collect(), name.nfd().collect()] };
    let others = [cases.iter(), forms.iter()].into_iter().filter_map(|mut each| each.find(|&other| other != name));
    others.map(|other| path.with_file_name(other).symlink_metadata().is_ok()).reduce(|one, other| one || other)
}

/// Says whether the disk on which `path` exists may take several spellings for one name.
pub(crate) fn takes_other_spellings(path: &Path) -> bool {
    path.ancestors().find_map(answers_to_another_name).unwrap_or(false)
}

/// Gives the usual form of a Windows path that starts with `\\?\`. Rust adds the prefix again where a long path needs
/// it.
pub(crate) fn without_verbatim_prefix(path: &Path) -> Cow<'_, Path> {
    let usual = cfg!(windows).then(|| usual_windows_form(path.to_str()?)).flatten();
    usual.map_or(Cow::Borrowed(path), |usual| Cow::Owned(usual.into()))
}

fn usual_windows_form(path: &str) -> Option<String> {
    let path = path.replace('/', r"\");
    let rest = path.strip_prefix(r"\\?\").or_else(|| path.strip_prefix(r"\\.\"))?;
    // Without the prefix, Windows would drop such an ending, and find something else.
    if rest.split('\\').any(|name| name.ends_with(['.', ' ']) && name != "." && name != "..") {
        return None;
    }
    if rest.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(r"UNC\")) {
        // No server says how it spells its own name, or a share's.
        let mut names = rest[4..].splitn(3, '\\');
        let (server, share) = (names.next()?.to_lowercase(), names.next()?.to_lowercase());
        return Some(format!(r"\\{server}\{share}\{}", names.next().unwrap_or_default()));
    }
    let (drive, below) = rest.split_once(r":\").filter(|(drive, _)| drive.len() == 1)?;
    Some(format!(r"{}:\{below}", drive.to_ascii_uppercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drive_and_a_share_have_one_form() {
        for (given, usual) in [
            (r"\\?\c:\Repo\api", Some(r"C:\Repo\api")),
            ("//?/C:/Repo", Some(r"C:\Repo")),
            (r"\\.\C:\", Some(r"C:\")),
            (r"\\?\UNC\Server\Share\Repo", Some(r"\\server\share\Repo")),
            (r"\\?\UNC\Server\Share", Some(r"\\server\share\")),
            (r"\\?\C:\ends.\api", None),
            (r"\\?\Volume{1}\Repo", None),
            (r"C:\Repo", None),
        ] {
            assert_eq!(usual_windows_form(given).as_deref(), usual, "{given}");
        }
    }

    #[test]
    fn folding_hides_case_and_form_but_not_accents() {
        assert_eq!(folded("CAFE\u{301}/Stra\u{df}e/\u{3a3}"), folded("caf\u{e9}/STRASSE/\u{3c2}"));
        assert_ne!(folded("caf\u{e9}"), folded("cafe"));
    }
}
