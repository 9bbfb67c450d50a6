use std::path::Path;

use crate::{aego, write};

const MESSY: &str = "package a\nconst A=1";
const TIDY: &str = "package a\n\nconst A = 1\n";
const BROKEN: &str = "package a\nconst  B=";

fn fmt(root: &Path, args: &[&str]) -> (Option<i32>, String, String) {
    let output = aego(root).arg("fmt").args(args).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap().replace('\\', "/");
    (output.status.code(), text(output.stdout), text(output.stderr))
}

#[test]
fn files_are_rewritten_unless_checked_broken_or_hidden() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let files = [
        ("a/broken.aes", BROKEN),
        ("a/messy.aes", MESSY),
        (".cache/b.aes", MESSY),
        ("notes.txt", MESSY),
    ];
    files.iter().for_each(|(path, text)| write(root, path, text));
    let texts = || files.map(|(path, _)| std::fs::read_to_string(root.join(path)).unwrap());

    assert_eq!(
        fmt(root, &["--check", "a/messy.aes"]),
        (Some(1), "a/messy.aes\n".into(), String::new())
    );
    assert_eq!(texts(), [BROKEN, MESSY, MESSY, MESSY]);

    let (code, _, complaint) = fmt(root, &[]);
    assert!(code == Some(1) && complaint.starts_with("./a/broken.aes:2:10 AES1101"), "{complaint}");
    assert_eq!(texts(), [BROKEN, TIDY, MESSY, MESSY]);
    assert_eq!(fmt(root, &["--check", "a/messy.aes"]), (Some(0), String::new(), String::new()));

    for path in ["notes.txt", "missing.aes"] {
        let (code, _, complaint) = fmt(root, &[path]);
        assert!(code == Some(1) && complaint.contains(path), "{complaint}");
    }
}
