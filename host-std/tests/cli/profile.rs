use crate::Desk;

const GAME: &str = r#"package demo

import "aego/log"

func fib(n int) int {
    if n < 2 {
        return n
    }
    return fib(n - 1) + fib(n - 2)
}

script Busy {
    var label string

    func Ready() {
        log.Info(string(fib(22)))
    }

    func Update(dt float) {
        label = "12345678" + string(len(label) > 0)
    }
}
"#;

/// The calls and the bytes of the row of that name.
fn counts<'a>(report: &'a str, name: &str) -> Vec<&'a str> {
    let row = report.lines().find(|line| line.ends_with(&format!("  {name}")));
    row.unwrap_or_else(|| panic!("no {name} in\n{report}"))
        .split_whitespace()
        .skip(2)
        .take(2)
        .collect()
}

#[test]
fn a_profile_counts_calls_and_allocation_and_changes_no_output() {
    let desk = Desk::with(&[("game.aes", GAME)]);
    let (code, stdout, report) =
        desk.run("run --profile game.aes --frames 10 --opt size --collect-always");
    assert_eq!((code, stdout.as_str()), (0, "17711\n"));
    assert_eq!(counts(&report, "fib (game.aes)"), ["57313", "0"]);
    assert_eq!(counts(&report, "Busy.Update (game.aes)"), ["10", "160"]);
    assert_eq!(counts(&report, "game.aes:20"), ["-", "160"]);
    assert_eq!(counts(&report, "Busy")[0], "11");
    assert!(
        report.contains("\ncollections: 11 in ") && report.contains("\nreloads: 0 in "),
        "{report}"
    );
}

#[test]
fn a_trace_holds_folded_stacks_whatever_the_file_is_called() {
    let desk = Desk::with(&[("a;b.aes", GAME)]);
    assert_eq!(desk.run("run a;b.aes --trace stacks.txt"), (0, "17711\n".into(), String::new()));
    let stacks = String::from_utf8(desk.read("stacks.txt")).unwrap();
    assert!(stacks.contains("Busy.Ready (a_b.aes);fib (a_b.aes)"), "{stacks}");
    assert!(stacks.lines().all(|line| line.rsplit(' ').next().unwrap().parse::<u64>().is_ok()));
}
