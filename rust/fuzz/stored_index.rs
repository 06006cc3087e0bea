//! Any bytes, as the pieces of a stored index: nothing panics, hangs or takes memory out of proportion.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    nested_skills_core::fuzz_stored_index(bytes.split(|&byte| byte == b'|').collect());
});
