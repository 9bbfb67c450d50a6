//! The formatter's style. The conformance suite checks that it is stable and keeps every program's meaning.

use aego_compiler::format;

fn formatted(text: &str) -> String {
    format("a.aes", text.as_bytes()).unwrap_or_else(|errors| panic!("{}", errors[0].render(false)))
}

#[test]
fn messy_text_comes_out_in_the_one_style() {
    let wanted = include_str!("cases/tidy.txt").replace('\r', "");
    assert_eq!(formatted(&include_str!("cases/messy.txt").replace('\r', "")), wanted);
    assert_eq!(formatted(&wanted), wanted);
}

#[test]
fn a_byte_order_mark_and_crlf_are_kept() {
    let text = "\u{feff}package a\r\n\r\n/* one\r\n two */\r\nconst A = \"é\" // note\r\n";
    assert_eq!(formatted(&text.replace("A = ", "A=")), text);
}

#[test]
fn text_that_cannot_be_read_whole_is_refused() {
    let code = |bytes: &[u8]| format("a.aes", bytes).unwrap_err()[0].code.0;
    assert_eq!(code(b"package a\nfunc f( {}"), 1101);
    assert_eq!(code(b"package a // \xff\n"), 1007);
    assert_eq!(code(b""), 1102);
}

/// The text without white space and the punctuation that the formatter may drop.
fn essence(text: &str) -> String {
    text.replace([' ', '\t', '\r', '\n', ';', ','], "")
}

#[test]
fn comments_and_breaks_anywhere_survive_and_settle() {
    let tidy = include_str!("cases/tidy.txt").replace('\r', "");
    let mut accepted = 0;
    for (at, _) in tidy.match_indices(|c: char| !c.is_alphanumeric()) {
        for extra in ["/* c */", " // c\n", "\n", "\n\n// c\n\n", "/* c\n */", ";"] {
            let text = format!("{}{extra}{}", &tidy[..at], &tidy[at..]);
            if let Ok(once) = format("a.aes", text.as_bytes()) {
                assert_eq!(essence(&once), essence(&text));
                assert_eq!(formatted(&once), once, "from:\n{text}");
                accepted += 1;
            }
        }
    }
    assert!(accepted > 1000);
}
