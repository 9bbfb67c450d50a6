use crate::Desk;

fn project() -> Desk {
    let desk = Desk::with(&[]);
    desk.ok("new game");
    desk
}

#[test]
fn a_new_project_checks_tests_runs_and_builds() {
    let desk = Desk::with(&[]);
    for name in ["Pong-2", "aego", "игра", "deep/er"] {
        desk.ok(&format!("new {name}"));
        assert_eq!(desk.ok(&format!("check {name}")), "check: ok\n");
        assert!(desk.ok(&format!("test {name}/scripts/main")).starts_with("ok\t1 tests"));
        assert_eq!(desk.ok(&format!("run {name} --frames 2")), "hello, world\n");
        desk.ok(&format!("fmt --check {name}"));
        desk.ok(&format!("build {name} -o game.aeb"));
        assert_eq!(desk.ok("run game.aeb --frames 2"), "hello, world\n");
        assert!(!desk.read("game.aeb").windows(12).any(|text| text == b"TestGreeting"));
    }
}

#[test]
fn new_replaces_nothing() {
    let desk = Desk::with(&[("a/.gitignore", "mine"), ("b/scripts/main/main.aes", "mine")]);
    desk.ok("new a");
    desk.fails("new a", 1, "project.aego: the file exists");
    desk.fails("new b", 1, "main.aes: the file exists");
    assert_eq!([desk.read("a/.gitignore"), desk.read("b/scripts/main/main.aes")], [b"mine"; 2]);
    assert!(!desk.path("b/project.aego").exists());
}

#[test]
fn another_scene_is_found_from_either_folder() {
    let desk = project();
    let scene = String::from_utf8(desk.read("game/scenes/main.aescene")).unwrap();
    desk.write("game/scenes/two.aescene", scene.replace("Main\" {}", "Main\" { Name=\"two\" }"));
    desk.ok("build game -o game.aeb");
    for args in ["game --scene scenes/two.aescene", "game --scene game/scenes/two.aescene"] {
        assert_eq!(desk.ok(&format!("run {args} --frames 1")), "hello, two\n");
    }
    assert_eq!(desk.ok("run game.aeb --scene scenes/two.aescene --frames 1"), "hello, two\n");
    desk.fails("run game --scene scenes/three.aescene --frames 1", 1, "three");
}

#[test]
fn extensions_may_be_in_either_case() {
    for (scene, sidecar) in [("AESCENE", "AESCENE.META"), ("AeScene", "AeScene.meta")] {
        let desk = project();
        let rename = |from: &str, to: &str| {
            let [from, to] = [from, to].map(|end| desk.path(&format!("game/scenes/main.{end}")));
            std::fs::rename(from, to).unwrap();
        };
        rename("aescene", scene);
        rename("aescene.meta", sidecar);
        std::fs::rename(desk.path("game/project.aego"), desk.path("game/Project.AEGO")).unwrap();
        assert_eq!(desk.ok("check game/Project.AEGO"), "check: ok\n");
        desk.fails("new game", 1, "the file exists");
        assert_eq!(desk.ok("run game --frames 1"), "hello, world\n");
    }
}

#[test]
fn a_broken_test_fails_check_but_not_the_game() {
    let desk = project();
    desk.write("game/scripts/main/more_test.aes", "package main\nfunc TestMore() { absent() }\n");
    desk.write("game/scripts/main/.draft.aes", "not code");
    desk.fails("check game", 1, "scripts/main/more_test.aes:2:19 AES2001");
    assert_eq!(desk.ok("run game --frames 1"), "hello, world\n");
}

#[test]
fn one_file_of_a_project_is_checked_and_tested_with_the_rest() {
    let desk = project();
    desk.write("game/scripts/main/more_test.aes", "package main\nfunc TestMore() { for {} }\n");
    assert_eq!(desk.ok("check game/scripts/main/main_test.aes"), "check: ok\n");
    assert!(desk.ok("test game/scripts/main/main_test.aes").starts_with("ok\t1 tests"));
}

#[test]
fn a_malformed_document_gives_its_place() {
    let desk = project();
    desk.write("game/scenes/main.aescene", "scene {\n  node name= {\n");
    for command in ["check game", "run game --frames 1", "build game -o game.aeb"] {
        desk.fails(command, 1, "scenes/main.aescene:3:1: expected");
    }
    let json = desk.run("check game --json").1;
    let found = &serde_json::from_str::<serde_json::Value>(&json).unwrap()["documents"][0];
    assert_eq!([&found["file"], &found["severity"]], ["scenes/main.aescene", "error"]);
}

#[test]
fn a_recording_may_name_only_the_projects_actions() {
    let desk = project();
    desk.write("keys", "recording { frame at=9 {\naction \"Fire\" value=1 {} } }");
    desk.fails("run game --frames 1 --input keys", 1, "keys:2:1: unknown input action \"Fire\"");
}
