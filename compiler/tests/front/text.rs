//! Encodings, positions and the printed forms of diagnostics.

use crate::host::{DEMO, check, workspace};

fn first_lines(bytes: &[u8]) -> Vec<String> {
    let mut workspace = workspace("");
    workspace.set_file(DEMO, bytes);
    workspace
        .check()
        .diagnostics
        .iter()
        .map(|diagnostic| diagnostic.to_string()[DEMO.len()..].to_owned())
        .collect()
}

#[test]
fn byte_order_marks_and_crlf_change_nothing() {
    let clean = "package wrong // note\nconst A = \"Привет😀\" + gone\nconst B = \"open\nfunc f(a int\n) {}";
    let wanted = first_lines(clean.as_bytes());
    assert_eq!(
        wanted.iter().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>(),
        [":1:9", ":2:23", ":3:11", ":4:13"]
    );
    assert_eq!(
        first_lines(format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n")).as_bytes()),
        wanted
    );
}

#[test]
fn invalid_utf8_is_reported_outside_comments() {
    let found = first_lines(b"package demo // \xff\nconst A = \"\xe9\xff\"\nconst B = \xc3\n");
    assert_eq!(
        found,
        [
            ":2:12 AES1007 invalid UTF-8",
            ":2:13 AES1007 invalid UTF-8",
            ":3:11 AES1007 invalid UTF-8"
        ]
    );
}

#[test]
fn a_diagnostic_shows_its_line_and_a_note() {
    let checked = check("\nfunc f(speed float) float {\n    return sped * 2\n}");
    let wanted = "\
scripts/demo/demo.aes:3:12 AES2001 `sped` is not declared
  |
3 |     return sped * 2
  |            ^^^^
  |
  = note: did you mean `speed`?
";
    assert_eq!(checked.diagnostics[0].render(false), wanted);
    let wanted = serde_json::json!({
        "file": "demo/demo.aes", "line": 3, "col": 12, "endLine": 3, "endCol": 16, "code": "AES2001",
        "severity": "error", "message": "`sped` is not declared", "notes": ["did you mean `speed`?"],
    });
    assert_eq!(checked.diagnostics[0].to_json(), wanted);
}

#[test]
fn control_characters_in_source_never_reach_the_terminal() {
    let checked = check(
        "const A = '\u{1b}[2J'\nconst B = \"\u{1b}[2J\" + gone\nconst C int = 1\nfunc f() { \"\u{7}\" }",
    );
    assert_eq!(checked.diagnostics.len(), 3);
    for diagnostic in checked.diagnostics {
        assert!(!diagnostic.render(false).contains(['\u{1b}', '\u{7}']));
    }
}
