//! Token counts, offline.

pub const TOKENIZER: &str = "o200k_base";

/// The vocabulary is loaded on the first call. Text that looks like a special token counts as ordinary text.
pub fn count_tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
}
