use crate::{Desk, HELLO, script};

const BROKEN: &str = "package demo\nfunc f() int {\n    spare := 1\n    return \"x\"\n}\n";

#[test]
fn check_reports_on_stderr_with_the_path_as_given() {
    let desk = Desk::with(&[("in/a.aes", BROKEN), ("b.aes", &script(HELLO))]);
    let (code, stdout, stderr) = desk.run("check in/a.aes");
    assert_eq!((code, &*stdout), (1, ""));
    assert!(stderr.starts_with("in/a.aes:3:5 AES2031 "), "{stderr}");
    assert!(stderr.contains("\nin/a.aes:4:12 AES2003 "), "{stderr}");
    assert!(stderr.ends_with("scripts: 1 error(s)\ncheck: 1 problem(s)\n"), "{stderr}");
    assert_eq!(desk.ok("check b.aes"), "check: ok\n");
}

#[test]
fn check_gives_json() {
    let (code, stdout, stderr) = Desk::with(&[("a.aes", BROKEN)]).run("check a.aes --json");
    assert_eq!((code, &*stderr), (1, ""));
    let found = &serde_json::from_str::<serde_json::Value>(&stdout).unwrap()["diagnostics"];
    assert_eq!([&found[0]["severity"], &found[1]["code"]], ["warning", "AES2003"]);
    assert_eq!([&found[1]["line"], &found[1]["col"], &found[1]["endCol"]], [4, 12, 15]);
}

#[test]
fn check_explains_a_code_or_those_that_it_finds() {
    let desk = Desk::with(&[("a.aes", BROKEN)]);
    let one = desk.ok("check -explain AES2003");
    assert!(one.starts_with("AES2003: ") && one.contains("Mistake:"), "{one}");
    let found = desk.run("check a.aes --explain").1;
    assert!(found.starts_with(&one) && found.contains("\nAES2031: "), "{found}");
}

const TESTS: &str = r#"package demo
import "aego/testing"
func TestSum() { testing.Equal(1+1, 2) }
func TestWrong() {
    same(1)
}
func TestForever() { for {} }
func TestLast() {}
func Testify() { testing.Fail("not a test") }
func same(n int) {
    testing.Equal(n, 2)
}
"#;

#[test]
fn test_reports_each_failure_and_goes_on() {
    let desk = Desk::with(&[("a_test.aes", TESTS)]);
    let untimed = |args| {
        let (code, stdout, _) = desk.run(args);
        let lines = stdout.lines().map(|line| line.split(" (").next().unwrap());
        (code, Vec::from_iter(lines).join("\n"))
    };
    let report = "--- PASS: game/demo.TestSum\n--- FAIL: game/demo.TestWrong\n    \
                  a_test.aes:11: got 1, want 2 [AES6010]\n        TestWrong a_test.aes:5\n\
                  --- FAIL: game/demo.TestForever\n    \
                  a_test.aes:7: instruction budget exceeded [AES6001]\n\
                  --- PASS: game/demo.TestLast\nFAIL\t2 passed, 2 failed";
    assert_eq!(untimed("test a_test.aes -v -budget 1000"), (1, report.into()));
    assert_eq!(untimed("test a_test.aes -run Sum"), (0, "ok\t1 tests".into()));
    assert_eq!(untimed("test a_test.aes -run=Nothing"), (0, "ok\t0 tests".into()));
}

#[test]
fn dump_shows_code_beside_its_source() {
    let desk = Desk::with(&[("a.aes", &script(HELLO))]);
    let listing = desk.ok("dump script a.aes");
    assert!(listing.contains("; a.aes:3 ") && listing.contains("aego/log"), "{listing}");
    assert!(desk.ok("dump script Main --project a.aes --func Ready").contains("; a.aes:3 "));
    desk.fails("dump script Other --project a.aes", 1, "no package or script named `Other`");
}

#[test]
fn a_bundle_does_not_depend_on_where_it_was_built() {
    let desk = Desk::with(&[("a.aes", &script(HELLO)), ("deep/er/a.aes", &script(HELLO))]);
    desk.ok("build a.aes -o 1.aeb");
    desk.ok("manifest -o own.manifest");
    desk.ok("build deep/er/a.aes -o 2.aeb --manifest own.manifest");
    assert_eq!(desk.read("1.aeb"), desk.read("2.aeb"));
}

#[test]
fn a_bundle_for_another_host_is_refused_by_the_bindings_name() {
    let manifest = include_str!("../../../examples/minimal/bindings.manifest");
    let source = include_str!("../../../examples/minimal/greeter.aes");
    let desk = Desk::with(&[("m", manifest), ("a.aes", source)]);
    desk.fails("check a.aes", 1, "AES4002");
    desk.ok("build a.aes --manifest m -o a.aeb");
    desk.fails("run a.aeb", 1, "AES6009 binding app/screen.Show is missing from this host");
}

#[test]
fn the_script_api_page_is_current() {
    let page = include_str!("../../../docs/script-api.md").replace('\r', "");
    let advice = "run `cargo run -- manifest --markdown -o docs/script-api.md`";
    assert!(Desk::with(&[]).ok("manifest --markdown") == page, "{advice}");
}
