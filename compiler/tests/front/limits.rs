//! Huge and deep input ends in success or a coded error, on a small stack.

use aego_compiler::limits;

use crate::host::{CLEAN, DEMO, check, codes, workspace};

const MANY: usize = 100_000;

/// Checks and drops the text on the stack that a spawned thread has by default.
fn codes_of(text: String) -> Vec<u16> {
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(move || {
        let checked = check(&text);
        checked
            .diagnostics
            .iter()
            .for_each(|diagnostic| assert!(diagnostic.render(false).len() < 2000));
        codes(&checked)
    });
    thread.unwrap().join().unwrap()
}

fn in_function(body: String) -> String {
    let tree = "type T struct { S []T; N int }\nfunc g(n int) int { return n }";
    format!(
        "{tree}\nfunc f(n int, b bool, s string, t T, xs []int, at NodeRef) {{\n{body}\n}}\nconst After = g"
    )
}

/// Ways to nest: what comes first, opens a level, stands innermost and closes a level, and the levels that each takes.
const NESTINGS: [(&str, &str, &str, &str, usize); 15] = [
    ("n = ", "(", "n", ")", 1),
    ("n = ", "- ", "n", "", 1),
    ("b = ", "!", "b", "", 1),
    ("n = ", "g(", "n", ")", 1),
    ("n = ", "int(", "n", ")", 1),
    ("n = ", "xs[", "n", "]", 1),
    ("n = ", "n + (", "n", ")", 2),
    ("xs = ", "append(", "xs", ", 1)", 1),
    ("t = ", "T{S: []T{", "t", "}}", 2),
    ("at = at", "", "", ".Parent()", 2),
    ("var _ ", "[]", "int", "", 1),
    ("", "{", "", "}", 1),
    ("", "if b {", "", "}", 1),
    ("", "for n = 0; b; n++ {", "", "}", 1),
    ("", "switch n { case 1: ", "", "}", 1),
];

#[test]
fn nesting_is_accepted_up_to_the_limit_and_refused_past_it() {
    for (first, open, inner, close, levels) in NESTINGS {
        let nested = |count: usize| {
            in_function(format!("{first}{}{inner}{}", open.repeat(count), close.repeat(count)))
        };
        let most = limits::NESTING as usize / levels;
        // The last declaration's mistake shows that the rest of the file is still read.
        assert_eq!(codes_of(nested(most - 4)), [2024], "{open}{close}");
        assert_eq!(codes_of(nested(most + 1)), [1109, 2024], "{open}{close}");
        assert_eq!(codes_of(nested(MANY / 5)), [1109, 2024], "{open}{close}");
    }
}

#[test]
fn depth_counts_what_is_wrapped_after_it_was_read() {
    let suffixes = ".S[0]".repeat(100);
    let nested = format!("t = {}t{}", "(".repeat(100), format!("){suffixes}").repeat(100));
    assert_eq!(codes_of(in_function(nested)), [1109, 2024]);
}

#[test]
fn unclosed_and_misplaced_nesting_is_refused() {
    for first in [
        "const A = ",
        "script S { var a int = ",
        "script S { @export(min=",
        "func f() { ",
        "type T struct { A ",
    ] {
        for open in [
            "(",
            "{",
            "[",
            "[]",
            "A<",
            "a.",
            "-",
            "if a {",
            "@a(",
            "a{",
            "else ",
            "else if a {",
            "script S {",
        ] {
            assert!(!codes_of(format!("{first}{}", open.repeat(5000))).is_empty(), "{first}{open}");
        }
    }
}

#[test]
fn long_chains_are_flat() {
    for (first, link) in
        [("n = n", " + n"), ("n = 1", " + 1"), ("s = \"\"", " + \"ab\""), ("b = b", " && b")]
    {
        assert_eq!(
            codes_of(in_function(format!("{first}{}", link.repeat(MANY)))),
            [2024],
            "{link}"
        );
    }
    assert_eq!(codes_of(in_function(format!("if b {{}}{}", " else if b {}".repeat(MANY)))), [2024]);
    assert_eq!(codes_of(in_function(format!("b = n{}", " < n".repeat(MANY)))), [2003, 2024]);
}

fn numbered(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| line(index, index + 1)).collect()
}

#[test]
fn chains_of_declarations_use_no_stack() {
    let constants = numbered(20_000, |this, next| format!("const C{this} = C{next} + 1\n"));
    assert_eq!(codes_of(format!("{constants}const C20000 = 0")), CLEAN);
    assert_eq!(codes_of(format!("{constants}const C20000 = C0")), [2026]);
    let imports = numbered(5000, |this, next| {
        format!(
            "// scripts/p{this}/p.aes\npackage p{this}\nimport \"game/p{next}\"\nconst C = p{next}.C\n"
        )
    });
    assert_eq!(
        codes_of(format!("{imports}// scripts/p5000/p.aes\npackage p5000\nconst C = 1")),
        CLEAN
    );
}

#[test]
fn structs_and_strings_cannot_grow_without_bound() {
    let nested = |depth| {
        numbered(depth, |this, next| format!("type T{next} struct {{ A T{this} }}\n"))
            + "type T0 struct {}"
    };
    assert_eq!(codes_of(nested(limits::STRUCT_DEPTH as usize)), CLEAN);
    assert_eq!(codes_of(nested(limits::STRUCT_DEPTH as usize + 1)), [2033]);
    let doubled = |depth| {
        numbered(depth, |this, next| format!("type T{next} struct {{ A T{this}; B T{this} }}\n"))
    };
    assert_eq!(codes_of(doubled(12) + "type T0 struct { A int }"), CLEAN);
    assert_eq!(codes_of(doubled(13) + "type T0 struct {}"), [2033]);
    let strings = numbered(64, |this, next| format!("const S{next} = S{this} + S{this}\n"));
    assert_eq!(codes_of(strings + "const S0 = \"ab\""), [2012]);
}

#[test]
fn errors_are_capped_and_never_crowded_out_by_warnings() {
    assert_eq!(codes_of("#".repeat(MANY)).len(), limits::DIAGNOSTICS_PER_FILE);
    let unused = numbered(2000, |this, _| format!("{{ v{this} := 1 }}\n"));
    assert!(codes_of(in_function(unused + "n = s")).contains(&2003));
}

#[test]
fn a_file_or_name_over_the_size_limit_is_refused() {
    let named = |length| format!("const {} = 1", "a".repeat(length));
    assert_eq!(codes_of(named(limits::NAME_BYTES)), CLEAN);
    assert_eq!(codes_of(named(limits::NAME_BYTES + 1)), [1009]);
    let mut workspace = workspace("");
    workspace.set_file(DEMO, &vec![b' '; limits::FILE_BYTES + 1]);
    assert_eq!(codes(&workspace.check()), [1009]);
}
