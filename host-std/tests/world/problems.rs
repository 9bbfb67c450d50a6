//! What is wrong in a project's files is told with its place.

use crate::{Play, build, long_ids, scene_with_main};

/// Checks that the messages are those that begin so, and gives the bundle.
#[track_caller]
fn reports(files: &[(&str, &str)], wanted: &[&str]) -> Option<Vec<u8>> {
    let compiled = build::<()>(files);
    let found = Vec::from_iter(compiled.messages(false));
    let same = found.len() == wanted.len()
        && found.iter().zip(wanted).all(|(found, wanted)| found.starts_with(&long_ids(wanted)));
    assert!(same, "{found:#?}");
    compiled.bundle
}

#[track_caller]
fn refuses(files: &[(&str, &str)], wanted: &str) {
    assert!(reports(files, &[wanted]).is_none());
}

#[test]
fn what_is_unknown_warns_and_the_rest_runs() {
    let script = r#"enum Side { Red }
    script Main {
        @export var N int = 4; @export var Team Side; @export var To NodeRef; @export var P AssetRef<Prefab>
        var hidden int
        func Ready() { log.Info(string(N + hidden) + string(To == nil) + string(P.IsNil())) }
    }"#;
    let others = r#"
node colour=1 {
component "physics.Body" {}
component "gameplay.Health" { current=1 }
component "engine.Tags" { tags=["a b"] }
component "engine.Script" { script "game.main.Lost" {} }
transform3d {}
light {} }
node prefab=asset("$ee") { remove "$01" {} }"#;
    let fields = "\nN=1.5\nhidden=1\nTeam=Green\nTo=node(\"$77\")\nP=asset(\"$a0\")";
    let files = [
        ("main.aes", script),
        ("main.aescene", &scene_with_main(others, fields)),
        ("x.aedata", "data type=\"a.B\" {}"),
    ];
    let bundle = reports(
        &files,
        &[
            "main.aescene:2:6: warning: a node has no `colour`",
            "main.aescene:3:1: warning: unknown component physics.Body",
            "main.aescene:4:31: warning: `current` of gameplay.Health is not a field",
            "main.aescene:5:27: warning: the malformed tag \"a b\"",
            "main.aescene:6:29: warning: unknown script game.main.Lost",
            "main.aescene:7:1: warning: a 2D node takes `transform`",
            "main.aescene:8:1: warning: unknown block `light`",
            "main.aescene:9:1: warning: asset(\"$ee\") is no prefab",
            "main.aescene:10:1: warning: `N` of game.main.Main must be a whole number",
            "main.aescene:11:1: warning: `hidden` of game.main.Main is not a field",
            "main.aescene:12:1: warning: `Team` of game.main.Main has no member `Green`",
            "main.aescene:13:1: warning: `To` of game.main.Main names a node that is not there",
            "main.aescene:14:1: warning: `P` of game.main.Main names main.aescene, which is not a Prefab",
            "x.aedata:1:1: warning: unknown data type a.B",
        ],
    );
    assert_eq!(<Play>::start(bundle.unwrap(), "").unwrap().frames(1), "4truetrue|");
}

#[test]
fn a_prefabs_problem_is_told_once() {
    let scene = format!("scene {{ {} }}", r#"node prefab=asset("$f1") {} "#.repeat(3));
    let files =
        [("a.aeprefab$f1", "prefab { node { component \"x.Y\" {} } }"), ("main.aescene", &scene)];
    assert!(reports(&files, &["a.aeprefab:1:17: warning: unknown component"]).is_some());
}

#[test]
fn malformed_files_are_errors() {
    let long_name = format!("scene {{ node name=\"{}\" {{}} }}", "n".repeat(201));
    for (name, text, wanted) in [
        ("main.aescene", "scene version=2 {}", "1:7: scene version 2 is unknown"),
        ("main.aescene", "prefab {}", "1:1: expected a `scene` block"),
        ("main.aescene", "scene { node enabled=1 {} }", "1:14: `enabled` must be true or false"),
        (
            "main.aescene",
            "scene { node { node space=\"3d\" {} } }",
            "1:16: a 3D node cannot be under",
        ),
        ("main.aescene", &long_name, "1:14: `name` must be a string of at most 200 bytes"),
        ("a.aeprefab", "prefab { node {} node {} }", "1:1: a prefab must hold exactly one node"),
        ("a.png.meta", "meta { id=\"12\" }", "1:8: `id` must be a string of 32 hex digits"),
        ("a.png.meta", "meta { id=\"$a0\" }", "1:8: main.aescene has the same id"),
        ("a.aedata", "data {}", "1:1: the block needs a type"),
        ("project.aego", "project { mainScene=asset(\"$ee\") }", "1:11: `mainScene` must be"),
        ("project.aego", "project { module=3 }", "1:11: `module` must be a string"),
        (
            "project.aego",
            "project { engine { fixedHz=0 } }",
            "1:20: `fixedHz` must be a number from",
        ),
        (
            "project.aego",
            "project { input { action { name=A type=lever } } }",
            "1:35: `type` must be one of",
        ),
        (
            "project.aego",
            "project { input { axes { a {} a {} } } }",
            "1:31: there is already an action `a`",
        ),
    ] {
        refuses(&[(name, text)], &format!("{name}:{wanted}"));
    }
}

#[test]
fn a_prefab_cannot_contain_itself() {
    let placing = |id| format!("prefab {{ node {{\nnode prefab=asset(\"${id}\") {{}} }} }}");
    let (first, second) = (placing("f1"), placing("f2"));
    refuses(
        &[("a.aeprefab$f1", &first)],
        "a.aeprefab:2:1: AES7001 the prefab a.aeprefab contains itself",
    );
    refuses(&[("a.aeprefab$f1", &second), ("b.aeprefab$f2", &first)], "b.aeprefab:2:1: AES7001");
}

/// Prefabs that each place the next `times` times.
fn chain(length: u32, times: usize) -> Vec<(String, String)> {
    let file =
        |n| {
            let inner = format!("node prefab=asset(\"${:02x}\") {{}} ", n + 1)
                .repeat(if n < length { times } else { 0 });
            (format!("p{n:03}.aeprefab${n:02x}"), format!("prefab {{ node {{ {inner} }} }}"))
        };
    (1..=length).map(file).collect()
}

#[test]
fn prefabs_may_nest_deeply_but_not_multiply_without_bound() {
    for (times, wanted) in [(1, None), (2, Some("AES7002"))] {
        let files = chain(150, times);
        let compiled =
            build::<()>(&Vec::from_iter(files.iter().map(|(name, text)| (&name[..], &text[..]))));
        assert_eq!(compiled.problems.first().map(|problem| &problem.cause.message[..7]), wanted);
        assert_eq!(compiled.bundle.is_some(), wanted.is_none());
    }
}
