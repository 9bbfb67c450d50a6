//! What a build depends on, and what it does not.

use aego_compiler::{BuildOptions, Optimise};
use aego_vm::bundle::{Bundle, Function, FunctionFlags, Import, Script, Section};

use crate::{MODES, build, bytes, workspace};

const RULES: &str = "scripts/rules/rules.aes";

fn project(bonus: &str) -> String {
    format!(
        "// {RULES}\npackage rules\nfunc Bonus(n int) int {{ return {bonus} }}\n\
        // scripts/hero/hero.aes\npackage hero\nimport \"game/rules\"\n\
        script Hero {{ var gold int\n\
            func Update(dt float) {{ gold = rules.Bonus(gold) }}\n\
            func Mine() coroutine {{ for {{ gold = rules.Bonus(gold); yield }} }} }}\n\
        // scripts/hero/hero_test.aes\npackage hero\nfunc TestNothing() {{}}\n"
    )
}

fn function<'a>(bundle: &Bundle<'a>, name: &str) -> Option<(Function, Vec<&'static str>)> {
    let (_, found) = bundle.all::<Function>().find(|(_, each)| bundle.name(each.name) == name)?;
    Some((found, bundle.instructions(found.code, found.end).map(|(_, i)| i.op.name()).collect()))
}

#[test]
fn a_build_after_edits_equals_a_fresh_one() {
    let mut edited = workspace("// scripts/zoo/zoo.aes\npackage zoo\ntype Cage struct { N int }");
    edited.build(BuildOptions::default());
    edited.remove_file("scripts/zoo/zoo.aes");
    for bonus in ["n + 1", "n * 3", "n + 1"] {
        for (path, text) in crate::host::files(&project(bonus)) {
            edited.set_file(&path, text.as_bytes());
        }
        // Ending with the first mode makes the next edit meet cached code.
        for optimise in [Optimise::Speed].into_iter().chain(MODES) {
            let built = edited.build(BuildOptions { optimise, ..BuildOptions::default() });
            assert!(
                bytes(&built) == bytes(&build(&project(bonus), optimise)),
                "{bonus} {optimise:?}"
            );
        }
    }
}

#[test]
fn another_packages_body_changes_neither_a_coroutine_nor_a_stamp() {
    let built = ["n + 1", "n * 3"].map(|bonus| build(&project(bonus), Optimise::Speed));
    let [old, new] = built.each_ref().map(|built| Bundle::parse(bytes(built)).unwrap());
    let code = |bundle, name| function(bundle, name).unwrap().1;
    assert_ne!(code(&old, "Update"), code(&new, "Update"));
    assert_eq!(code(&old, "Mine"), code(&new, "Mine"));
    assert_eq!(old.get::<Script>(0).stamp_low, new.get::<Script>(0).stamp_low);
}

#[test]
fn a_function_that_inlines_has_a_twin_that_calls() {
    let built = build(&project("n + 1"), Optimise::Speed);
    let bundle = Bundle::parse(bytes(&built)).unwrap();
    let (update, code) = function(&bundle, "Update").unwrap();
    assert!(!code.contains(&"Call"));
    let twin = bundle.get::<Function>(update.fallback);
    assert_eq!(twin.flags, FunctionFlags::FALLBACK.bits());
    assert!(bundle.instructions(twin.code, twin.end).any(|(_, instr)| instr.op.name() == "Call"));
    assert!(bytes(&build(&project("n + 1"), Optimise::Size)).len() < bytes(&built).len());
}

#[test]
fn options_add_tests_and_drop_debug_data() {
    let mut workspace = workspace(&project("n + 1"));
    for (tests, strip) in [(false, false), (true, false), (false, true)] {
        let built = workspace.build(BuildOptions { tests, strip, ..BuildOptions::default() });
        let bundle = Bundle::parse(bytes(&built)).unwrap();
        let flags = function(&bundle, "TestNothing").map(|(test, _)| test.flags);
        assert_eq!(flags, tests.then_some(FunctionFlags::TEST.bits()));
        assert_eq!(bundle.section(Section::Lines).is_empty(), strip);
        assert_eq!(bundle.section(Section::Inlines).is_empty(), strip);
    }
}

#[test]
fn imports_are_sorted_and_hold_folded_host_values_but_no_intrinsics() {
    let text = "import (\"aego/tween\"; \"aego/math\")
        func f(at NodeRef, rows TableRef<Stats>) float {
            tween.Fade(tween.Easing.Back)
            at.Get<SpriteRenderer>().Tint.A = 0
            return math.Sqrt(math.Pi + rows.Row(\"orc\").Speed) }";
    let built = build(text, Optimise::Speed);
    let bundle = Bundle::parse(bytes(&built)).unwrap();
    let name = |(_, import): (u32, Import)| {
        format!("{}:{}", bundle.name(import.owner), bundle.name(import.name))
    };
    assert_eq!(
        bundle.all().map(name).collect::<Vec<_>>().join(" "),
        "aego/math:Pi aego/tween:Easing aego/tween:Fade engine.SpriteRenderer: \
         engine.SpriteRenderer:Tint engine.SpriteRenderer:Tint game.Stats:Row game.Stats:Speed"
    );
}
