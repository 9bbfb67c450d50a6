use std::process::Command;

#[test]
fn plays_natively() {
    let output = Command::new(env!("CARGO_BIN_EXE_native-game")).output().unwrap();
    // Running interpreted would print a warning.
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "day 1: 16 picked\nday 2: 40 picked\nday 3: 62 picked\n"
    );
}
