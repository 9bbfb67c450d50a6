use std::io::Read;
use std::process::Stdio;

use crate::{Desk, script};

#[test]
fn flags_take_one_dash_or_two() {
    let members = "func Update(dt float) { log.Info(node.Name() + string(rand.Seed())) }";
    let desk = Desk::with(&[("a.aes", &script(members))]);
    assert_eq!(desk.ok("run a.aes"), "Main1\n".repeat(120));
    assert_eq!(desk.ok("run a.aes --frames 1 --seed=7 --copies 2"), "Main7\nMain27\n");
    assert_eq!(desk.ok("run -frames=1 -seed -3 a.aes -opt none -loop-dispatcher"), "Main-3\n");
}

#[test]
fn only_info_goes_to_stdout_and_the_streams_stay_in_order() {
    let members = r#"func Ready() { log.Info("a"); log.Warn("b"); log.Info("c"); log.Debug("d") }"#;
    let desk = Desk::with(&[("a.aes", &script(members))]);
    assert_eq!(desk.run("run a.aes"), (0, "a\nc\n".into(), "warning: b\ndebug: d\n".into()));
    let both = std::fs::File::create(desk.path("both")).unwrap();
    desk.command("run a.aes").stdout(both.try_clone().unwrap()).stderr(both).status().unwrap();
    assert_eq!(desk.read("both"), b"a\nwarning: b\nc\ndebug: d\n");
}

#[test]
fn a_fault_gives_its_code_place_stack_and_node() {
    let members = "func Ready() {\npick(3)\n}\nfunc pick(n int) int {\nreturn []int{1}[n]\n}";
    let desk = Desk::with(&[("in/a.aes", &script(members))]);
    let report = "a.aes:7 AES6005 index 3 is out of range for length 1\n  at Main.pick (a.aes:7)\n  \
                  at Main.Ready (a.aes:4)\n  stopped game.demo.Main on /Main\n";
    assert_eq!(desk.run("run in/a.aes"), (1, String::new(), report.into()));
    desk.ok("build in/a.aes -o a.aeb");
    assert_eq!(desk.run("run a.aeb").2, report);
    desk.ok("build in/a.aes -o a.aeb --strip");
    let stripped = desk.run("run a.aeb").2;
    assert!(stripped.starts_with("AES6005 index 3") && !stripped.contains("a.aes"), "{stripped}");
}

#[test]
fn a_long_stack_is_cut_in_the_middle() {
    let members = "func Ready() { dive() }\nfunc dive() { dive(); dive() }";
    let (_, _, report) = Desk::with(&[("a.aes", &script(members))]).run("run a.aes");
    assert!(report.contains("... 236 more calls") && report.contains("at Main.Ready"), "{report}");
    assert_eq!(report.lines().count(), 23);
}

#[test]
fn a_full_capacity_names_its_flag() {
    let members = r#"func Ready() { s := "ab"; for i := 0; i < 14; i++ { s += s }; log.Info(string(len(s))) }"#;
    let desk = Desk::with(&[("a.aes", &script(members))]);
    desk.fails("run a.aes --heap 16K", 1, "AES6011 out of memory: raise the capacity `heap`");
    assert_eq!(desk.ok("run a.aes --heap 1M"), "32768\n");
    desk.fails("run a.aes --copies 3 --instances 2", 1, "`instances`");
    desk.fails("run a.aes --copies 3 --nodes 2", 1, "`nodes`");
    desk.fails("run a.aes --budget 5", 1, "AES6001");
}

#[test]
fn no_capacity_makes_it_crash() {
    let desk = Desk::with(&[("a.aes", include_str!("../../../examples/patrol.aes"))]);
    desk.ok("build a.aes -o a.aeb");
    let help = desk.ok("run -h");
    let capacities = help.split_once("Capacities:").unwrap().1.split_whitespace();
    for flag in capacities.filter(|word| word.starts_with("--")) {
        for value in ["0", "1", "2047M"] {
            let (code, _, stderr) = desk.run(&format!("run a.aeb {flag} {value}"));
            let is_explained = stderr.contains("AES60") || stderr.contains("these capacities");
            assert!(code == 0 || code == 1 && is_explained, "{flag} {value}: {stderr}");
        }
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let desk = Desk::with(&[("a.aes", &script(r#"func Update(dt float) { log.Info("line") }"#))]);
    let mut command = desk.command("run a.aes --frames 99999999999");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 5]).unwrap();
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(0), Vec::new()));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let desk = Desk::with(&[("a.aes", &script(crate::HELLO))]);
    for args in ["run a.aes", "check a.aes", "dump script a.aes"] {
        let full = std::fs::OpenOptions::new().write(true).open("/dev/full").unwrap();
        let ended = desk.command(args).stdout(full).output().unwrap();
        assert_eq!(ended.status.code(), Some(1), "{args}");
        assert!(ended.stderr.starts_with(b"aego: cannot write to stdout"), "{args}");
    }
}

#[test]
fn recorded_input_arrives_on_its_frames() {
    let members = r#"func Update(dt float) {
        log.Info(string(input.Down(input.KeyA)) + " " + string(input.MouseDown(input.MouseLeft)) + " " +
            string(input.MousePos().Y) + " " + string(input.Pressed("Jump")) + " " + string(input.Axis2("Move").X))
    }"#;
    let recording = r#"recording {
        frame at=3 { up=[A] action "Move" value=[-1, 0] {} }
        frame at=2 { down=[A, MouseLeft] pointer=[1, 2.5] action "Jump" value=true {} }
    }"#;
    let desk = Desk::with(&[("a.aes", &script(members)), ("keys", recording)]);
    let log = "false false 0 false 0\ntrue true 2.5 true 0\nfalse true 2.5 false -1\n";
    assert_eq!(desk.ok("run a.aes --frames 3 --input keys"), log);
    for (frame, cause) in [
        ("frame at=1 { down=[Any] }", "keys:2:14: there is no key Any"),
        ("frame at=0 {}", "keys:2:1: expected `frame at=N"),
        ("frame at=1 { pointer=1 }", "keys:2:14: expected [x, y]"),
        ("frame at=1 { action \"Jump\" {} }", "keys:2:14: expected `action"),
    ] {
        desk.write("keys", format!("recording {{\n{frame} }}"));
        desk.fails("run a.aes --input keys", 1, cause);
    }
}
