use std::process::Command;

fn player(args: &[&str]) -> (Option<i32>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_aego-player")).args(args).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn it_runs_a_bundle_and_refuses_source() {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/patrol.aes");
    let compiler = aego::Compiler::open(source, aego::manifest::of::<aego::Standard>().unwrap());
    let bytes = compiler.unwrap().build(Default::default()).unwrap().into_bundle().unwrap();
    let bundle = concat!(env!("CARGO_TARGET_TMPDIR"), "/patrol.aeb");
    std::fs::write(bundle, bytes).unwrap();
    assert_eq!(player(&[bundle, "-frames", "40"]), (Some(0), "all quiet at the gate\n".into()));
    let (code, message) = player(&[source]);
    assert!(code == Some(1) && message.contains("not an Aego bundle"), "{message}");
}
