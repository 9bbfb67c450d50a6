//! Huge and deep code compiles on a small stack, or is refused with AES2029.

use aego_compiler::limits::NESTING;

use crate::{MODES, build, host};

/// The errors of a build in each mode, which must agree. Debug builds also verify the bundle.
fn errors(text: String) -> Vec<u16> {
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(move || {
        let [none, size, speed] = MODES.map(|mode| {
            let built = build(&text, mode);
            assert_eq!(built.bundle.is_none(), built.checked.has_errors());
            Vec::from_iter(host::codes(&built.checked).into_iter().filter(|&code| code != 2031))
        });
        assert!(none == size && size == speed);
        speed
    });
    thread.unwrap().join().unwrap()
}

fn in_function(body: &str) -> String {
    let helpers = "type T struct { S []T; N int }\nfunc g(n int) int { return n }\nfunc h(b bool) bool { return !b }";
    format!(
        "{helpers}\nfunc f(n int, b bool, s string, t T, xs []int) int {{\n{body}\nreturn n + len(s) }}"
    )
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn the_deepest_trees_compile() {
    for (first, open, inner, close, levels) in [
        ("n = ", "- ", "n", "", 1),
        ("n = ", "g(", "n", ")", 1),
        ("b = ", "h(", "b", ")", 1),
        ("n = ", "xs[", "n", "]", 1),
        ("n = ", "n + (", "n", ")", 2),
        ("b = ", "b == (b || ", "b", ")", 3),
        ("xs = ", "append(", "xs", ", 1)", 1),
        ("s = ", "string(len(", "s", "))", 2),
        ("t = ", "T{S: []T{", "t", "}}", 2),
        ("", "if b {", "n++", "}", 1),
        ("", "for i := 0; i < n; i++ {", "xs[0]++", "}", 1),
        ("", "for i := 0; i < 2; i++ {", "n++", "}", 1),
        ("", "switch n { case 1: ", "n++", "}", 1),
    ] {
        let count = NESTING as usize / levels - 6;
        let body = format!("{first}{}{inner}{}", open.repeat(count), close.repeat(count));
        assert_eq!(errors(in_function(&body)), host::CLEAN, "{open}{close}");
    }
}

#[test]
fn long_code_reuses_its_registers() {
    // More values than a frame could hold at once.
    const MANY: usize = 9000;
    for body in [
        format!("n = n{}", numbered(MANY, |k| format!(" + xs[{k}]"))),
        format!("s = s{}", " + string(g(n))".repeat(MANY)),
        format!("xs = []int{{{}}}", numbered(MANY, |k| format!("n * {k},"))),
        format!("if b {{}}{}", numbered(MANY, |k| format!(" else if n < {k} {{ n = {k} }}"))),
        format!("for b {{ {} }}", numbered(MANY, |k| format!("xs[{k}] = n * {k}\n"))),
    ] {
        assert_eq!(errors(in_function(&body)), host::CLEAN, "{}", &body[..20]);
    }
}

#[test]
fn more_than_a_frame_or_an_instance_holds_is_refused() {
    let types = numbered(12, |k| format!("type T{} struct {{ A T{k}; B T{k} }}\n", k + 1));
    let with = |text: &str| errors(format!("type T0 struct {{ N int }}\n{types}{text}"));
    assert_eq!(with("func f(a T12) T12 { a.A = a.A; return a }"), host::CLEAN);
    assert_eq!(with("func f(a T12, b T12) {}"), [2029]);
    assert_eq!(with("func f(a T12, b T11) T12 { return f(f(a, b), a.A) }"), [2029]);
    let comparing =
        |count| format!("func f(a T12) bool {{ return true{} }}", " && a == a".repeat(count));
    assert_eq!(with(&comparing(2)), host::CLEAN);
    assert_eq!(with(&comparing(10_000)), [2029]);
    assert_eq!(with("script S { var a T12; var b T11 }"), host::CLEAN);
    assert_eq!(with("script S { var a T12; var b T12 }"), [2029]);
}
