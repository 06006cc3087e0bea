//! A fact is one thing that a piece of work learnt from the disk. Its result can be kept while all its facts hold.
//!
//! Each function in `fs` notes its question and answer here. A `Recording` gathers those of one piece of work, and a
//! `Checker` asks the same questions again. So a rule cannot forget what it depends on, as long as it asks `fs`.

use std::cell::RefCell;
use std::path::Path;

use bstr::{BStr, BString, ByteSlice};
use serde::{Deserialize, Serialize};

use crate::fs;
use crate::stamp::{Base, Stamp, digest};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Question {
    /// This asks for the bytes of a file or the entries of a directory. The answer is its stamp.
    Content,
    Kind,
    Target,
    Identity,
    RealPath,
    LinkText,
}

/// An answer is a digest of what the disk said. It is `None` if it cannot be relied on, as after an error that may
/// pass.
pub(crate) type Answer = Option<Stamp>;

#[derive(Serialize, Deserialize)]
struct Fact<'a> {
    question: Question,
    answer: Answer,
    /// This says whether `path` is only what follows the base that the facts were recorded with.
    follows_base: bool,
    #[serde(borrow)]
    path: &'a BStr,
}

impl Fact<'_> {
    fn append_to(&self, packed: &mut Vec<u8>) {
        postcard::to_io(self, packed).expect("a vector takes any bytes");
    }
}

/// Yields each fact, and ends with one `None` where the bytes are no facts.
fn unpack(mut packed: &[u8]) -> impl Iterator<Item = Option<Fact<'_>>> {
    std::iter::from_fn(move || {
        let next = (!packed.is_empty()).then(|| postcard::take_from_bytes(packed).ok())?;
        packed = next.as_ref().map_or(&[], |(_, rest)| rest);
        Some(next.map(|(fact, _)| fact))
    })
}

/// The facts of one piece of work are packed, because a tree has some for each directory. They are `None` if any is
/// unknown, and the work is then never taken as done.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Facts(Option<BString>);

impl Facts {
    pub fn of_nothing() -> Self {
        Self(Some(BString::default()))
    }

    pub fn packed(&self) -> Option<&BStr> {
        self.0.as_ref().map(|packed| packed.as_bstr())
    }

    /// Gives one stamp for all that was learnt about `base`.
    pub fn stamp(&self, base: &Path) -> Option<Stamp> {
        Some(Stamp(digest((base.as_os_str(), self.0.as_ref()?))))
    }
}

/// The log has the facts of the recordings that are open on this thread, the innermost's last.
struct Log {
    packed: Vec<u8>,
    recordings: usize,
}

thread_local!(static LOG: RefCell<Log> = const { RefCell::new(Log { packed: Vec::new(), recordings: 0 }) });

pub(crate) fn is_recording() -> bool {
    LOG.with_borrow(|log| log.recordings > 0)
}

pub(crate) fn note(question: Question, path: &Path, answer: impl FnOnce() -> Answer) {
    if is_recording() {
        let path = path.as_os_str().as_encoded_bytes().as_bstr();
        let fact = Fact { question, answer: answer(), follows_base: false, path };
        LOG.with_borrow_mut(|log| fact.append_to(&mut log.packed));
    }
}

/// Says that the work depends on something that is not noted, such as the environment, and must be done each time.
pub(crate) fn note_unknown() {
    note(Question::Content, Path::new(""), || None);
}

/// A recording gathers what this thread asks. If it is dropped unfinished, the recording around it gets the facts.
pub(crate) struct Recording {
    start: usize,
}

impl Recording {
    pub fn start() -> Self {
        LOG.with_borrow_mut(|log| {
            log.recordings += 1;
            Self { start: log.packed.len() }
        })
    }

    /// Ends the recording. Paths are kept relative to `base`, so the facts must be checked with the same one.
    pub fn finish(self, base: &Path) -> Facts {
        let base = base.as_os_str().as_encoded_bytes();
        LOG.with_borrow_mut(|log| {
            let mut packed = Vec::with_capacity(64);
            let are_known = unpack(&log.packed[self.start..]).all(|fact| {
                let Some(fact) = fact.filter(|fact| fact.answer.is_some()) else { return false };
                match fact.path.strip_prefix(base) {
                    Some(rest) => Fact { follows_base: true, path: rest.as_bstr(), ..fact }.append_to(&mut packed),
                    None => fact.append_to(&mut packed),
                }
                true
            });
            log.packed.truncate(self.start);
            Facts(are_known.then(|| packed.into()))
        })
    }

    /// Ends the recording of a helping thread, for the thread that it helped.
    pub fn hand_over(self) -> HandedOver {
        HandedOver(LOG.with_borrow_mut(|log| log.packed.split_off(self.start)))
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        LOG.with_borrow_mut(|log| {
            log.recordings -= 1;
            if log.recordings == 0 {
                log.packed.clear();
            }
        });
    }
}

pub(crate) struct HandedOver(Vec<u8>);

impl HandedOver {
    pub fn take_in(mut self) {
        if is_recording() {
            LOG.with_borrow_mut(|log| log.packed.append(&mut self.0));
        }
    }
}

/// A checker asks the disk the same questions again.
pub(crate) struct Checker<'a> {
    near: &'a Base,
    path: Vec<u8>,
}

impl<'a> Checker<'a> {
    /// Paths below `near` are the quickest to ask about.
    pub fn new(near: &'a Base) -> Self {
        Self { near, path: Vec::new() }
    }

    pub fn holds(&mut self, facts: &Facts, base: &Path) -> bool {
        facts.packed().is_some_and(|packed| self.holds_packed(packed, base.as_os_str().as_encoded_bytes()))
    }

    pub fn holds_packed(&mut self, packed: &[u8], base: &[u8]) -> bool {
        unpack(packed).all(|fact| {
            let Some(Fact { question, answer: answer @ Some(_), follows_base, path }) = fact else { return false };
            self.path.clear();
            self.path.extend_from_slice(if follows_base { base } else { &[] });
            self.path.extend_from_slice(path);
            self.path.to_path().is_ok_and(|path| fs::answer(question, path, self.near) == answer)
        })
    }
}
