//! Any text, as a whole file and as frontmatter: nothing panics, and the reader keeps its promises.

#![no_main]

use nested_skills_core::frontmatter::{ManualOnly, Parts, parse, parse_exactly, split, split_anywhere};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // Decoding leaves no carriage return.
    let text = text.replace('\r', "\n");
    check_fences(&text);
    check_repairs(&format!("{text}\n"));
    let (before, after) = text.split_once('\n').unwrap_or((&text, ""));
    let yaml = format!("description: {before}\ndisable-model-invocation: true\n{after}\n");
    if let Ok(read) = parse(&Parts { yaml: &yaml, first_line: 2, body: "" }) {
        assert_ne!(read.manual_only, ManualOnly::No, "the flag was lost");
    }
});

fn check_fences(text: &str) {
    for parts in split(text).into_iter().chain(split_anywhere(text)) {
        assert!(text.ends_with(parts.body));
        assert!(text.split_inclusive('\n').skip(parts.first_line - 1).collect::<String>().contains(parts.yaml));
        assert!(!parts.yaml.lines().any(|line| line.trim_end() == "---"));
    }
}

fn check_repairs(yaml: &str) {
    let parts = Parts { yaml, first_line: 1, body: "" };
    match (parse_exactly(&parts), parse(&parts)) {
        (Ok((mut exact, _)), read) => {
            let mut read = read.expect("valid YAML was refused");
            if !read.repairs.is_empty() {
                exact.shift_remove("description");
                read.fields.shift_remove("description");
            }
            assert_eq!(exact, read.fields, "valid YAML was changed");
        }
        (Err(_), Ok(read)) => {
            assert!(!read.repairs.is_empty(), "a repair was silent");
            // The parser places an empty key at the next token, which may be the closing fence.
            let lines = 1..=yaml.lines().count() + 1;
            assert!(read.repairs.iter().all(|fault| fault.line.is_some_and(|line| lines.contains(&line))));
        }
        (Err(_), Err(_)) => {}
    }
}
