use aego::compiler::{Manifest, Workspace};
use aego::manifest;
use aego::vm::bind::Bindings;
use aego::vm::{Code, NodeRef, Registry, Runtime};

use crate::game::{Game, Request, bindings};
use crate::rig;

#[test]
fn a_manifest_survives_its_file() {
    for original in [rig::manifest(), manifest::of::<aego::Standard>().unwrap()] {
        assert_eq!(manifest::parse("m", manifest::text(&original).as_bytes()), Ok(original));
    }
}

#[test]
fn docs_and_names_go_to_the_declaration_before() {
    let tank = &rig::manifest().components[0];
    assert_eq!(
        [&tank.doc, &tank.fields[0].doc, &tank.fields[1].doc],
        ["Holds fuel.", "In litres.", ""]
    );
    assert_eq!(
        [&tank.methods[0].params[0].name, &tank.signals[0].params[1].name],
        ["litres", "from"]
    );
}

#[test]
fn docs_stay_text_in_the_reference_page() {
    let doc = "a | <b>\n# *c* `d<e>|`";
    let bindings = |r: &mut Registry<'_, Game>| _ = r.module("a").pure("F", |n: i64| n).doc(doc);
    let page = manifest::markdown(&Manifest::of(&bindings).unwrap());
    assert!(page.contains(r"| `F(a int) int` | a \| \<b\> \# \*c\* `d<e>\|` |"), "{page}");
}

#[test]
fn a_bundle_from_a_hand_written_manifest_compiles() {
    let text = r#"manifest { module "test/host" { func "Say" { params=["string"] } } }"#;
    let manifest = manifest::parse("m", text.as_bytes()).unwrap();
    assert!(rig::build(&manifest, r#"func f() { host.Say("hi") }"#).bundle.is_some());
    assert!(rig::build(&manifest, "func f() { host.Add(1) }").bundle.is_none());
}

#[test]
fn a_bad_manifest_file_is_refused_at_its_place() {
    for (text, message) in [
        ("manifest version=7 {}", "m:1:10: manifest version 7 is unknown; the newest is 6"),
        ("manifest {\n shader {} }", "m:2:2: unknown block `shader`"),
        ("manifest { module {} }", "m:1:12: this block has no name"),
        (
            r#"manifest { event "E" { params=["long"] } }"#,
            r#"m:1:24: bad value in `params=["long"]`"#,
        ),
        (r#"manifest { cmethod "M" comp="a.B" {} }"#, r#"m:1:24: bad value in `comp="a.B"`"#),
    ] {
        assert_eq!(manifest::parse("m", text.as_bytes()).unwrap_err().to_string(), message);
    }
}

#[test]
fn bindings_that_make_no_sense_are_refused_by_name() {
    let refusal = |bindings: Bindings<'_, Game>| {
        Manifest::of(bindings).and_then(|manifest| Workspace::new(&manifest)).err().unwrap().0
    };
    let no_receiver = refusal(&|registry| _ = registry.nodes().pure("Spin", |turns: f32| turns));
    assert!(no_receiver.starts_with("NodeRef.Spin: its first parameter"), "{no_receiver}");
    let undeclared = refusal(&|registry| _ = registry.module("a").pure("Open", || Request(1)));
    assert!(undeclared.contains("test/net.Request"), "{undeclared}");
    let spaced = refusal(&|registry| _ = registry.module("a").pure("Go on", || 1));
    assert!(spaced.starts_with("a.Go on: a name is"), "{spaced}");
    let names = refusal(&|registry| _ = registry.module("a").pure("One", || 1).params(&["x"]));
    assert!(names.contains("0 parameters"), "{names}");
}

#[test]
fn a_bundle_for_other_bindings_is_refused_by_name() {
    let source = "func f(n NodeRef) { host.Add(host.Lives + n.Id()) }";
    let refusal = |change: fn(&mut Registry<'_, Game>)| {
        let changed = |registry: &mut Registry<'_, Game>| {
            bindings(registry);
            change(registry);
        };
        rig::load(source, &changed).err().map(|fail| fail.message().to_owned())
    };
    let differs =
        |name| Some(format!("binding {name} differs from the one that the bundle was built for"));
    assert_eq!(
        refusal(|r| _ = r.module("test/host").pure("Add", |_: f32| ())),
        differs("test/host.Add")
    );
    assert_eq!(
        refusal(|r| _ = r.module("test/host").constant("Lives", 4)),
        differs("test/host.Lives")
    );
    let no_longer_pure = |r: &mut Registry<'_, Game>| {
        r.nodes().vm_func("Id", |_: &mut Game, _: &mut Runtime<Game>, node: NodeRef| node.0);
    };
    assert_eq!(refusal(no_longer_pure), differs("NodeRef.Id"));
    assert_eq!(refusal(|r| _ = r.module("test/host").pure("Say", || 1)), None, "it is not used");
    let changed_back = |r: &mut Registry<'_, Game>| {
        r.module("test/host").constant("Lives", 4).constant("Lives", 3);
    };
    assert_eq!(refusal(changed_back), None, "the last declaration counts");

    let missing = rig::load(source, &|_| ()).err().unwrap();
    assert_eq!(missing.code(), Code::Unresolved);
    assert_eq!(missing.message(), "binding NodeRef.Id is missing from this host");
}
