use std::process::Command;

#[test]
fn a_replay_is_exact_and_other_input_changes_the_outcome() {
    let output = Command::new(env!("CARGO_BIN_EXE_rewind")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let stdout = String::from_utf8(output.stdout).unwrap();
    let [first, replayed, repaired] = Vec::from_iter(stdout.split("<< "))[..] else {
        panic!("{stdout}")
    };
    let (_, replayed) = replayed.split_once('\n').unwrap();
    let replayed = replayed.strip_suffix("the state is the same\n").unwrap();
    assert!(
        first.ends_with(replayed) && replayed.ends_with("the keep has 3 of 12 left\n"),
        "{stdout}"
    );
    assert!(repaired.contains("the keep has 5 of 12 left\n"), "{stdout}");
}
