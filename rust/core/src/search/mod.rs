//! A search finds skills by the words of a task.
//!
//! `words` and `query` turn text into terms. `segment` is the format of postings, `build` fills segments, and
//! `postings` keeps them in step with an index. `rank` scores skills, and `confidence` says whether the best is worth
//! suggesting.

mod build;
mod confidence;
mod postings;
mod query;
mod rank;
mod segment;
mod vocabulary;
mod words;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexSet;
pub(crate) use postings::Latest;
use postings::Postings;
use query::Query;
use rank::{Hits, Place};
use rustc_hash::{FxHashMap, FxHashSet};
use segment::Damaged;
use words::Tokenizer;

use crate::error::{Error, Result};
use crate::index::Index;
use crate::skill::Skill;
use crate::workers::Interrupted;

/// This bounds a query's tokens times the number of skills, which is what its time grows with.
const MAX_WORK: usize = 1_200_000;
const MIN_TOKENS: usize = 24;
const MAX_TOKENS: usize = 400;

const MAX_SUGGESTIONS: usize = 3;
/// A runner-up is suggested too if it has this share of the best score.
const NEARLY_AS_GOOD: f32 = 0.75;
/// A longer message has something pasted into it.
const MAX_TYPED_BYTES: usize = 4 << 10;
const MAX_RANKINGS: usize = 3;
/// The caller's predicate is slow, so a suggestion is given up after it has refused this many skills.
const MAX_REFUSED: usize = 1000;

/// This says whether a skill may be shown, or gives `None` to end the search as interrupted. It is asked only of ranked
/// candidates.
pub type Allowed<'a> = &'a mut dyn FnMut(&Arc<Skill>) -> Option<bool>;

pub struct Match {
    pub skill: Arc<Skill>,
    pub score: f32,
}

enum Stop {
    Damaged,
    Interrupted,
}

impl From<Damaged> for Stop {
    fn from(_: Damaged) -> Self {
        Self::Damaged
    }
}

impl Index {
    /// Gives the best matches first. If `patience` runs out while postings are built, they are among the skills read so
    /// far.
    pub fn search(
        &self,
        text: &str,
        limit: usize,
        allowed: Allowed,
        patience: Option<Duration>,
        interrupted: Interrupted,
    ) -> Result<Vec<Match>> {
        self.with_search(allowed, patience, interrupted, |search| search.matches(text, limit))
    }

    /// Gives up to three skills. It gives none unless the best stands out, or if `patience` runs out.
    pub fn suggest(
        &self,
        message: &str,
        allowed: Allowed,
        patience: Option<Duration>,
        interrupted: Interrupted,
    ) -> Result<Vec<Arc<Skill>>> {
        self.with_search(allowed, patience, interrupted, |search| search.suggestions(message))
    }

    fn with_search<T>(
        &self,
        allowed: Allowed,
        patience: Option<Duration>,
        interrupted: Interrupted,
        ask: impl Fn(&mut Search) -> std::result::Result<T, Stop>,
    ) -> Result<T> {
        // A tenth is left for storing the progress and for the query itself.
        let deadline = patience.and_then(|patience| Instant::now().checked_add(patience - patience / 10));
        let mut postings = Postings::of(self, deadline, interrupted)?;
        loop {
            match ask(&mut Search { index: self, postings: &postings, allowed, verdicts: FxHashMap::default() }) {
                Ok(answer) => return Ok(answer),
                Err(Stop::Interrupted) => return Err(Error::Interrupted),
                Err(Stop::Damaged) => postings = Postings::rebuilt(self, deadline, interrupted)?,
            }
        }
    }
}

struct Search<'a> {
    index: &'a Index,
    postings: &'a Postings,
    allowed: Allowed<'a>,
    /// A skill that was refused has `None` here.
    verdicts: FxHashMap<Place, Option<Arc<Skill>>>,
}

impl Search<'_> {
    fn matches(&mut self, text: &str, limit: usize) -> std::result::Result<Vec<Match>, Stop> {
        let query = Query::new(text, self.max_tokens(), &mut Tokenizer::new(), &FxHashSet::default());
        let hits = Hits::read(self.postings, &query)?;
        let (mut ranking, mut matches) = (hits.rank(&[]), Vec::new());
        while let Some((place, score)) = ranking.take().filter(|_| matches.len() < limit) {
            matches.extend(self.if_allowed(place)?.map(|skill| Match { skill, score }));
        }
        Ok(matches)
    }

    fn suggestions(&mut self, message: &str) -> std::result::Result<Vec<Arc<Skill>>, Stop> {
        if !self.postings.is_whole {
            return Ok(Vec::new());
        }
        // What is pasted would drown the request, which is usually the line before it or the line after.
        let (message, mut lines) = (message.trim(), Vec::new());
        if message.len() > MAX_TYPED_BYTES {
            lines.extend(message.split_once('\n').map(|(first, _)| first));
            lines.extend(message.rsplit_once('\n').map(|(_, last)| last));
            lines.retain(|line| line.len() <= MAX_TYPED_BYTES);
        }
        let max_tokens = self.max_tokens() / (lines.len() + 1);
        let mut tokenizer = Tokenizer::new();
        let common = query::terms_of_words(vocabulary::COMMON_WORDS, &mut tokenizer);
        let mut standing_out = |text| self.standing_out(&Query::new(text, max_tokens, &mut tokenizer, &common));
        let by_line = lines.into_iter().map(&mut standing_out).collect::<std::result::Result<Vec<_>, _>>()?;
        // Either line may be the pasted one, so the best of each comes before any runner-up.
        let in_turns = (0..MAX_SUGGESTIONS).flat_map(|rank| by_line.iter().filter_map(move |skills| skills.get(rank)));
        let skills: IndexSet<_> = in_turns.cloned().collect();
        if skills.is_empty() { standing_out(message) } else { Ok(skills.into_iter().take(MAX_SUGGESTIONS).collect()) }
    }

    fn standing_out(&mut self, query: &Query) -> std::result::Result<Vec<Arc<Skill>>, Stop> {
        let hits = Hits::read(self.postings, query)?;
        let mut refused = Vec::new();
        for round in 1..=MAX_RANKINGS {
            let (mut ranking, mut best, refused_before) = (hits.rank(&refused), Vec::new(), refused.len());
            while let Some((place, score)) = ranking.take().filter(|_| best.len() < MAX_SUGGESTIONS) {
                match self.if_allowed(place)? {
                    Some(skill) => best.push((place, score, skill)),
                    None if refused.len() == MAX_REFUSED => return Ok(Vec::new()),
                    None => refused.push(place),
                }
            }
            // Refused skills made the query's words look common, so the others are ranked again without them.
            if refused.len() > refused_before && round < MAX_RANKINGS {
                continue;
            }
            let Some(&(place, top, _)) = best.first() else { break };
            if !confidence::stands_out(query, &ranking, place, best.get(2).map_or(0.0, |(_, score, _)| score / top)) {
                break;
            }
            best.retain(|&(_, score, _)| score >= NEARLY_AS_GOOD * top);
            return Ok(best.into_iter().map(|(_, _, skill)| skill).collect());
        }
        Ok(Vec::new())
    }

    fn max_tokens(&self) -> usize {
        (MAX_WORK / self.postings.skills().max(1)).clamp(MIN_TOKENS, MAX_TOKENS)
    }

    fn if_allowed(&mut self, place: Place) -> std::result::Result<Option<Arc<Skill>>, Stop> {
        if let Some(verdict) = self.verdicts.get(&place) {
            return Ok(verdict.clone());
        }
        let (scope, name) = self.postings.parts[place.part as usize].segment.label(place.skill as usize)?;
        let verdict = match self.index.scope(scope.as_deref().map(Path::new)).and_then(|scope| scope.named(&name)) {
            Some(skill) => (self.allowed)(skill).ok_or(Stop::Interrupted)?.then(|| skill.clone()),
            None => None,
        };
        self.verdicts.insert(place, verdict.clone());
        Ok(verdict)
    }
}
