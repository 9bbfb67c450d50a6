//! What the typed tree holds, and what the workspace reuses of it.

use std::sync::Arc;

use aego_compiler::hir::{Const, Package, Role};
use aego_compiler::manifest::{HostType, Param};
use aego_compiler::{Checked, Workspace};

use crate::host::{CLEAN, check, codes, manifest, workspace};

fn package(checked: &Checked, path: &str) -> Arc<Package> {
    checked.program.packages().find(|package| &*package.path == path).unwrap().clone()
}

#[test]
fn constants_fold_as_the_vm_computes() {
    let cases = [
        ("0.1 + 0.2 == 0.3", Const::Bool(true)),
        ("16777216.0 + 1.0 + 1.0", Const::Float(16777216.0)),
        ("float(7 / 2)", Const::Float(3.0)),
        ("-7 / 2 * 10 + -7 % 2", Const::Int(-31)),
        ("int(-7.9) + len(\"é\")", Const::Int(-5)),
        ("int(1) * 1e12", Const::Int(1_000_000_000_000)),
        ("1.00000005960464477539062501", Const::Float(1.000_000_1)),
        (
            "string(1e6) + string(-0.0) + string(-0) + string(1 < 2)",
            Const::String("1e+06-00true".into()),
        ),
    ];
    for (expression, value) in cases {
        let checked = check(&format!("const A = {expression}"));
        assert_eq!(package(&checked, "game/demo").constants[0].value, value, "{expression}");
    }
}

#[test]
fn scripts_keep_their_attributes_and_host_values_are_listed() {
    let checked = check(
        r#"import ("aego/math"; "aego/tween")
        @hide @former("Old") script S {
            @export(min=-1, step=0.1, unit="u") @persist var Jump float = math.Pi
            var tint Color = Color{G: 1}
            var ease tween.Easing
        }"#,
    );
    let package = package(&checked, "game/demo");
    let (script, jump) = (&package.scripts[0], &package.scripts[0].fields[0]);
    assert!(script.hidden && jump.persist && &*script.former[0] == "Old");
    let export = jump.export.clone().unwrap();
    assert_eq!(
        (export.min, export.max, export.step, export.unit),
        (Some(-1.0), None, Some(0.1), Some("u".into()))
    );
    assert_eq!(jump.default, Const::Float(std::f32::consts::PI));
    assert_eq!(script.fields[1].default, Const::Vector([0.0, 1.0, 0.0, 0.0]));
    assert_eq!((package.host_uses.constants.len(), package.host_uses.enums.len()), (1, 1));
}

#[test]
fn tests_are_found_by_file_name_and_signature() {
    let functions = "func Test() {}; func Test_a() {}; func Testing() {}; func TestB(n int) {}";
    let mut workspace = workspace(&format!(
        "// scripts/a/a.aes\npackage a; func TestA() {{}}// scripts/a/a_test.aes\npackage a; {functions}"
    ));
    workspace.set_tests(true);
    let package = package(&workspace.check(), "game/a");
    let tests = package.functions.iter().filter(|function| function.role == Role::Test);
    assert_eq!(tests.map(|function| &*function.decl.name).collect::<Vec<_>>(), ["Test", "Test_a"]);
}

#[test]
fn an_edit_repeats_only_the_work_that_it_touches() {
    let mut workspace = workspace(
        "// scripts/a/one.aes\npackage a; func One() int { return 1 }
        // scripts/a/two.aes\npackage a; func Two() int { return One() }
        // scripts/b/b.aes\npackage b; import \"game/a\"; func F() int { return a.One() }",
    );
    let mut edit = |text: &str| {
        workspace.set_file("scripts/a/one.aes", format!("package a; {text}").as_bytes());
        let checked = workspace.check();
        (package(&checked, "game/a"), package(&checked, "game/b"), codes(&checked))
    };
    let (a, b, _) = edit("func One() int { return 1 }");
    let (new_a, new_b, _) = edit("func One() int { return 11 }");
    assert!(Arc::ptr_eq(&b, &new_b) && Arc::ptr_eq(&a.functions[1].body, &new_a.functions[1].body));
    assert!(a.source_hash != new_a.source_hash && a.cache_key != new_a.cache_key);
    let (with_helper, ..) = edit("func helper() {}; func One() int { return 1 }");
    assert_eq!(with_helper.interface_hash, a.interface_hash);
    let (retyped, importer, found) = edit("func One() float { return 1 }");
    assert!(
        retyped.interface_hash != a.interface_hash && importer.interface_hash != b.interface_hash
    );
    assert_eq!(found, [2003, 2003]);
    assert_eq!(edit("func One() int { return 1 }").2, CLEAN);
    workspace.remove_file("scripts/a/one.aes");
    assert_eq!(codes(&workspace.check()), [2001, 2001]);
}

#[test]
fn new_bindings_are_checked_against() {
    let mut workspace = workspace("import \"aego/log\"; func f() { log.Info(\"\") }");
    assert_eq!(codes(&workspace.check()), CLEAN);
    let mut changed = manifest();
    changed.modules[0].functions[0].params[0].ty = HostType::Int;
    workspace.set_manifest(&changed).unwrap();
    assert_eq!(codes(&workspace.check()), [2003]);
    changed.events[0]
        .params
        .push(Param { name: "x".into(), ty: HostType::Handle("no.Such".into()) });
    assert!(Workspace::new(&changed).err().unwrap().to_string().contains("no.Such"));
}
