//! `aego run --stats` and `aego size`.

use crate::{Desk, script};

/// Ten calls deep, with three coroutines and a hundred strings of which few are live.
fn busy() -> Desk {
    let members = "
        var last string
        func Ready() { log.Info(string(Down(8))); start Nap(); start Nap(); start Nap() }
        func Update(dt float) { last = string(dt) + \" seconds\" }
        func Nap() coroutine { yield wait(9) }
        func Down(n int) int { if n == 0 { return 0 }; return Down(n-1) + 1 }";
    Desk::with(&[("busy.aes", &script(members))])
}

fn after<'a>(text: &'a str, label: &str) -> &'a str {
    text.split_once(label).unwrap().1.lines().next().unwrap()
}

#[test]
fn the_printed_capacities_hold_the_run_and_are_tight() {
    let desk = busy();
    let (code, stdout, stats) = desk.run("run busy.aes --opt none --stats");
    assert_eq!((code, &*stdout), (0, "8\n"));
    let flags = after(&stats, "capacities for this run:");
    assert_eq!(desk.ok(&format!("run busy.aes --opt none {flags}")), stdout);
    let heap: u32 = after(flags, "--heap ").split(' ').next().unwrap().parse().unwrap();
    assert!(heap < 512, "{flags}");
    for (used, less, fault) in
        [("--depth 10", "--depth 9", "AES6003"), ("--coroutines 3", "--coroutines 2", "AES6011")]
    {
        let (_, _, stderr) =
            desk.run(&format!("run busy.aes --opt none {}", flags.replace(used, less)));
        assert!(stderr.contains(fault), "{flags}: {stderr}");
    }
}

#[test]
fn size_agrees_with_the_file_and_with_the_run() {
    let desk = busy();
    desk.ok("build busy.aes -o busy.aeb");
    let (_, _, stats) = desk.run("run busy.aeb --stats");
    let size = desk.ok(&format!("size busy.aeb {}", after(&stats, "capacities for this run:")));
    assert_eq!(after(&size, "flash: "), format!("{} bytes", desk.read("busy.aeb").len()));
    assert_eq!(after(&size, "block for the VM: "), after(&stats, "block for the VM: "));
    desk.fails("size busy.aes", 1, "AES6100");
}
