//! The core by itself. The Python tests cover the rules in full.

use std::fs;
use std::io::Result;
use std::path::Path;

use nested_skills_core::{Error, Index, Options, Tree};

fn add_skill(root: &Path, scope: &str, name: &str) -> Result<()> {
    let folder = root.join(scope).join(".agents").join("skills").join(name);
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("SKILL.md"), format!("---\nname: {name}\ndescription: Does a thing.\n---\n"))
}

fn covering(index: &Index, path: &str) -> Vec<String> {
    index.skills_for(Path::new(path), false).iter().map(|skill| skill.id().display().to_string()).collect()
}

#[test]
fn a_refresh_changes_only_its_own_path_and_copy() -> std::result::Result<(), Error> {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    for (scope, name) in [(".", "lint"), ("a/b", "lint"), ("a/gen", "hidden")] {
        add_skill(root, scope, name).unwrap();
    }
    fs::write(root.join(".gitignore"), "/a/gen/\n").unwrap();
    let index = Index::discover(Tree::new(root, Options::default())?.into(), &mut || false)?;
    assert_eq!([covering(&index, "a/b/x.ts"), covering(&index, "a/gen/x.ts")], [["a/b:lint"], ["lint"]]);
    assert!(index.refresh_paths(&["a/b/x.ts".into(), "a/gen".into()])?.is_none());

    add_skill(root, "a", "new").unwrap();
    add_skill(root, "z", "new").unwrap();
    let fresh = index.refresh_paths(&["a/b/x.ts".into()])?.unwrap();
    assert_eq!(covering(&fresh, "a/b/x.ts"), ["a/b:lint", "a:new"]);
    assert_eq!([covering(&fresh, "z"), covering(&index, "a")], [["lint"], ["lint"]]);
    Ok(())
}
