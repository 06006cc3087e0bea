//! This module counts tokens, exactly and offline.
//!
//! The vocabulary is part of the library. It is loaded on the first call, so only a program that counts pays for it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::workers::Workers;

pub const TOKENIZER: &str = "o200k_base";

const TEXTS_IN_A_BATCH: usize = 1024;

/// Counts the tokens of `text`. What looks like a special token counts as ordinary text.
pub fn count_tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
}

/// Counts the tokens of each text, on all cores. Skills repeat their words, so a batch encodes each word only once.
pub fn count_tokens_of_each(texts: &[&str]) -> Vec<usize> {
    let count_batch = |batch: Range<usize>| {
        let mut known = FxHashMap::default();
        let mut count = |word| *known.entry(word).or_insert_with(|| count_tokens(word));
        texts[batch].iter().map(|text| words(text).map(&mut count).sum()).collect::<Vec<usize>>()
    };
    Workers::new(None).batches(texts.len(), TEXTS_IN_A_BATCH, count_batch).concat()
}

/// Cuts `text` into parts whose counts add up to its own.
fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut characters = text.char_indices();
        let (_, mut before) = characters.next()?;
        let end = characters.find(|&(_, next)| always_parts(std::mem::replace(&mut before, next), next));
        let word;
        (word, text) = text.split_at(end.map_or(text.len(), |(at, _)| at));
        Some(word)
    })
}

/// Says whether no token can span two characters. o200k cuts text by a pattern before it merges bytes. That pattern
/// always cuts before a space that follows a word, and before punctuation that follows a letter or digit, save the
/// apostrophe of "it's".
fn always_parts(before: char, next: char) -> bool {
    match next {
        ' ' => !before.is_whitespace(),
        '\'' => false,
        _ => before.is_ascii_alphanumeric() && (next == '\n' || next.is_ascii_punctuation()),
    }
}
