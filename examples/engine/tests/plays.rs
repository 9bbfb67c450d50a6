use std::process::Command;

const LOG: &str = "\
landed at 6,8
landed at 0,0
landed at -30,0
recharging at -30,0
lost a drone at 0,40
landed at 0,0
";

fn stdout(program: &str, args: &str) -> String {
    let output = Command::new(program).args(args.split_whitespace()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_shipped_game_plays_as_its_sources_do() {
    assert_eq!(stdout(env!("CARGO_BIN_EXE_fleet"), ""), LOG);
    assert_eq!(stdout(env!("CARGO_BIN_EXE_fleet-tools"), "run game --frames 600"), LOG);
}

#[test]
fn the_tools_know_the_engines_bindings() {
    let tools = |args| stdout(env!("CARGO_BIN_EXE_fleet-tools"), args);
    assert_eq!(tools("check game"), "check: ok\n");
    assert!(tools("test game").starts_with("ok\t1 tests"));
    assert!(tools("test game --determinism").starts_with("determinism: ok"));
    assert!(tools("manifest --markdown").contains("| `Fly(drone NodeRef, to Vec2) air.Flight` |"));
}
