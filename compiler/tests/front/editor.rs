//! Editor queries. `‸` marks the cursor.

use aego_compiler::Workspace;
use aego_compiler::editor::{Edit, Sort, View};

use crate::host::{DEMO, files, workspace};

const PROJECT: &str = r#"// scripts/shop/shop.aes
package shop

// Price is in coins.
const Price = 5
const secret = 1

type Item struct { Name string; cost int }

// Till takes money.
@hide
script Till {
    // Coins so far.
    @export(
        min=0,
    )
    var Coins int = 3
    var drawer int
    signal Paid(amount int)
    func Ready() {}
    func Pay(amount int, by NodeRef) bool { Coins += amount; return true }
}
// scripts/demo/demo.aes
package demo

import (
    "aego/log"
    "game/shop"
)

enum Mood { Calm; Angry }

script Buyer {
    var till ScriptRef<shop.Till>
    signal Left(happy bool)

    func Update(dt float) {
        item := shop.Item{Name: "é"}
        log.Info(item.Name)
        BODY
        start Walk()
    }

    func Walk() coroutine {
        later := till.Coins
        yield frames(later)
    }
    MEMBER
}
"#;

/// The workspace, and the cursor's file and offset.
fn at_cursor(text: &str) -> (Workspace, String, u32) {
    let found = files(text)
        .into_iter()
        .find_map(|(path, text)| Some((path, text.find('‸')? as u32)))
        .unwrap();
    (workspace(&text.replace('‸', "")), found.0, found.1)
}

fn ask<T>(text: &str, query: impl Fn(View, u32) -> T) -> T {
    let (mut workspace, path, offset) = at_cursor(text);
    query(workspace.analyse().file(&path).unwrap(), offset)
}

fn body(text: &str) -> String {
    PROJECT.replace("BODY", text).replace("MEMBER", "")
}

fn labels(text: &str) -> String {
    let items = ask(text, |view, offset| view.completions(offset).items);
    items.into_iter().map(|item| item.label).collect::<Vec<_>>().join(" ")
}

#[test]
fn completion_knows_what_stands_before_the_cursor() {
    let cases = [
        ("till.‸", "Coins Paid Pay"),
        ("till.Pa‸", "Paid Pay"),
        ("if till.‸", "Coins Paid Pay"),
        ("till.Paid.‸", "Connect"),
        ("Left.‸", "Emit Connect"),
        ("x := item.‸", "Name"),
        ("log.Info(string(node.Position().‸", "X Y"),
        ("log.Info(\"a\", 2, shop.‸)", "Price Item Till"),
        ("var x shop.‸", "Price Item Till"),
        ("switch Mood(0) {\ncase Mood.‸\n}", "Calm Angry"),
        ("log.‸", "Info Warn"),
        ("node.Get<Sp‸", "SpriteRenderer"),
        ("node.Get<Health>().‸", "Current Fade Damage Died"),
        ("node.GetScript<‸>()", "Buyer Till"),
        ("v := Transform2D{Rotation: 1, Sca‸}", "Scale"),
        ("item‸", "item"),
        ("later‸", ""),
        ("// till.‸", ""),
        ("log.Info(\"till.‸\")", ""),
    ];
    for (text, wanted) in cases {
        assert_eq!(labels(&body(text)), wanted, "{text}");
    }
}

#[test]
fn completion_offers_declarations_attributes_and_imports() {
    let member = |text: &str| labels(&PROJECT.replace("BODY", "").replace("MEMBER", text));
    assert_eq!(member("func ‸"), "Ready FixedUpdate Reloaded OnSave OnLoad OnTriggerEnter");
    assert_eq!(member("@‸"), "export persist former");
    assert_eq!(member("@export(min=0, ‸"), "min max step unit display tip category");
    assert_eq!(member("sig‸"), "signal");
    assert_eq!(labels("\nimport \"aego/‸"), "aego/log aego/math aego/tween");
    assert_eq!(
        labels("\nscript S {\n    func F(speed float) {\n        if true {\n            spee‸"),
        "speed"
    );
    let math = ask(&body("math‸"), |view, offset| view.completions(offset).items.remove(0));
    assert_eq!(math.import.unwrap().1, "\"aego/math\"\n    ");
}

#[test]
fn hover_shows_the_declaration_and_its_comment() {
    let cases = [
        ("till.Co‸ins++", "@export var Coins int = 3", "Coins so far."),
        ("dt = shop.‸Price", "const Price = 5", "Price is in coins."),
        ("var t ScriptRef<Till‸>", "script Till", "Till takes money."),
        ("log.‸Info(\"\")", "func Info(msg string)", "Host documentation of Info."),
        ("it‸em.Name = \"\"", "var item shop.Item", ""),
        ("ret‸urn", "return value", "Leaves the function, with a value if it has a result."),
        ("dt = fl‸oat(1)", "float", "A 32-bit floating-point number."),
    ];
    for (text, declaration, doc) in cases {
        let (_, found) = ask(&body(text), |view, offset| view.hover(offset)).unwrap();
        assert_eq!((&*found.declaration, &*found.doc), (declaration, doc));
    }
}

#[test]
fn signature_help_follows_the_open_call() {
    let active = |text: &str| {
        let found = ask(&body(text), |view, offset| view.signature(offset))?;
        Some(found.description.declaration[found.params[found.active].clone()].to_owned())
    };
    assert_eq!(active("till.Pay(int(Vec2{1, 2}.X), ‸").unwrap(), "by NodeRef");
    assert_eq!(active("till.Pay((1 + ‸").unwrap(), "amount int");
    assert_eq!(active("Left.Emit(‸)").unwrap(), "happy bool");
    assert_eq!(active("log.Info(\"\")‸"), None);
}

#[test]
fn definitions_lead_to_sources_and_stubs() {
    let target = |text: &str| {
        let found = ask(&body(text), |view, offset| view.definition(offset)).unwrap();
        (found.file.path.clone(), found.file.slice(found.span).to_owned(), found.is_stub)
    };
    assert_eq!(target("till.P‸ay(1, node)"), ("scripts/shop/shop.aes".into(), "Pay".into(), false));
    assert_eq!(target("log.W‸arn(\"\")"), ("aego.log.aes".into(), "Warn".into(), true));
    assert_eq!(target("node.Get<Health>().Di‸ed"), ("game.Health.aes".into(), "Died".into(), true));
    assert_eq!(ask(&body("till.Co‸ins++"), |view, offset| view.references(offset, false)).len(), 3);
}

fn renamed(text: &str, name: &str) -> Result<Vec<String>, String> {
    let (mut workspace, path, offset) = at_cursor(text);
    let before = workspace.check().diagnostics.len();
    let edits = workspace.rename(&path, offset, name);
    assert_eq!(workspace.check().diagnostics.len(), before);
    Ok(edits?.into_iter().map(|Edit { text, .. }| text).collect())
}

#[test]
fn rename_keeps_stored_names_and_refuses_clashes() {
    let coins = body("till.Co‸ins++");
    assert_eq!(
        renamed(&coins, "Cash").unwrap(),
        ["Cash", "Cash", "@former(\"Coins\")\n    ", "Cash", "Cash"]
    );
    assert_eq!(
        renamed("script S { @former(\"A\") @persist var ‸B int }", "C").unwrap(),
        [", \"B\"", "C"]
    );
    assert_eq!(renamed("script S { var ‸b int }", "c").unwrap(), ["c"]);
    assert!(renamed(&coins, "cash").unwrap_err().contains("AES2009"));
    assert!(renamed(&coins, "Paid").unwrap_err().contains("AES4006"));
    for bad in ["", "for", "map", "a b", "é", "1a", "_"] {
        assert!(renamed(&coins, bad).unwrap_err().contains("not a valid name"), "{bad}");
    }
    assert!(
        renamed("const A = 1; func f(‸b int) int { return A + b }", "A")
            .unwrap_err()
            .contains("hide")
    );
    assert!(renamed("script S { func ‸Go() {} }", "Ready").unwrap_err().contains("by its name"));
    assert!(
        renamed(&body("log.‸Info(\"\")"), "Say").unwrap_err().contains("not declared by a script")
    );
}

#[test]
fn the_outline_and_highlights_tell_names_apart() {
    let mut workspace = workspace(&body("/* a\n b */"));
    let analysis = workspace.analyse();
    let view = analysis.file(DEMO).unwrap();
    let buyer = view.outline().remove(1);
    let members: Vec<_> =
        buyer.children.iter().map(|child| (view.source.slice(child.name), child.sort)).collect();
    assert_eq!(
        members,
        [
            ("till", Sort::Field),
            ("Left", Sort::Signal),
            ("Update", Sort::Method),
            ("Walk", Sort::Method)
        ]
    );
    let highlights = view.highlights();
    let sort =
        |text| highlights.iter().find(|found| view.source.slice(found.span) == text).unwrap().sort;
    let wanted = [Sort::Parameter, Sort::Keyword, Sort::Package, Sort::Comment, Sort::Struct];
    assert_eq!(["dt", "frames", "log", " b */", "Item"].map(sort), wanted);
}
