//! A small host to check against, and ways to run the checker.

use aego_compiler::manifest::*;
use aego_compiler::{Checked, Workspace};

fn ty(name: &str) -> HostType {
    match name.split_once(':') {
        Some(("enum", name)) => HostType::Enum(name.into()),
        Some(("handle", name)) => HostType::Handle(name.into()),
        Some(("asset", name)) => HostType::Asset(name.into()),
        Some(("data", name)) => HostType::Data(name.into()),
        Some((_, element)) => HostType::Slice(Box::new(ty(element))),
        None => {
            use HostType::*;
            let plain = [Bool, Int, Float, String, Vec2, Vec3, Color, Transform2D, NodeRef, Curve];
            plain.into_iter().find(|ty| format!("{ty:?}").eq_ignore_ascii_case(name)).expect(name)
        }
    }
}

/// Reads `Name(a int, b int) result`.
fn function(signature: &str) -> Function {
    let (name, rest) = signature.split_once('(').unwrap();
    let (params, result) = rest.split_once(')').unwrap();
    let params = params.split(", ").filter_map(|param| param.split_once(' '));
    Function {
        name: name.into(),
        doc: format!("Host documentation of {name}."),
        params: params
            .map(|(name, written)| Param { name: name.into(), ty: ty(written) })
            .collect(),
        result: result.strip_prefix(' ').map(ty),
        call: Call::default(),
    }
}

fn functions(signatures: &[&str]) -> Vec<Function> {
    signatures.iter().copied().map(function).collect()
}

fn signal(signature: &str) -> Signal {
    let Function { name, doc, params, .. } = function(signature);
    Signal { name, doc, params }
}

fn field(name: &str, written: &str, writable: bool) -> Field {
    Field {
        name: name.into(),
        doc: String::new(),
        ty: ty(written),
        get: Call::default(),
        set: writable.then(Call::default),
    }
}

fn module(path: &str, signatures: &[&str]) -> Module {
    Module { path: path.into(), functions: functions(signatures), ..Module::default() }
}

fn tween() -> Module {
    let member = |name: &str, value| Member { name: name.into(), doc: String::new(), value };
    let handle = |name: &str, awaitable| Handle {
        name: name.into(),
        doc: String::new(),
        awaitable,
        methods: functions(&["Done() bool", "Stop()"]),
        signals: vec![signal("Completed(finished bool)")],
    };
    let linear = Value::Enum("aego/tween.Easing".into(), 1);
    Module {
        enums: vec![Enum {
            name: "Easing".into(),
            doc: String::new(),
            members: vec![member("Linear", 1), member("Back", 7)],
        }],
        constants: vec![Constant { name: "Linear".into(), doc: String::new(), value: linear }],
        handles: vec![handle("Tween", true), handle("Plain", false)],
        ..module("aego/tween", &["Fade(ease enum:aego/tween.Easing) handle:aego/tween.Tween"])
    }
}

fn components() -> Vec<Component> {
    let named =
        |name: &str, project| Component { name: name.into(), project, ..Component::default() };
    let sprite = vec![
        field("Tint", "Color", true),
        field("FlipX", "bool", true),
        field("Frames", "slice:int", false),
    ];
    vec![
        Component { fields: sprite, ..named("engine.SpriteRenderer", false) },
        named("engine.Health", false),
        Component {
            fields: vec![field("Current", "int", false), field("Fade", "Curve", false)],
            methods: functions(&["Damage(amount int) bool"]),
            signals: vec![signal("Died(source NodeRef)")],
            ..named("game.Health", true)
        },
        named("physics.Body", false),
        named("cloth.Body", false),
    ]
}

pub fn manifest() -> Manifest {
    let pi = Constant {
        name: "Pi".into(),
        doc: String::new(),
        value: Value::Float(std::f32::consts::PI),
    };
    Manifest {
        modules: vec![
            module("aego/log", &["Info(msg string)", "Warn(msg string)"]),
            Module {
                constants: vec![pi],
                ..module("aego/math", &["Sqrt(x float) float", "Min(a float, b float) float"])
            },
            module(
                "game/combat",
                &["Near(out slice:NodeRef) int", "Spawn(prefab asset:Prefab) NodeRef"],
            ),
            tween(),
        ],
        node_methods: functions(&[
            "IsAlive() bool",
            "Name() string",
            "Parent() NodeRef",
            "Position() Vec2",
            "Position3() Vec3",
            "SetPosition(position Vec2)",
            "Transform2D() Transform2D",
        ]),
        asset_methods: functions(&["IsNil() bool"]),
        components: components(),
        events: vec![
            signal("OnSave()"),
            signal("OnLoad()"),
            signal("OnTriggerEnter(other NodeRef)"),
        ],
        asset_kinds: ["Texture", "Prefab"]
            .map(|name| AssetKind { name: name.into(), doc: String::new() })
            .into(),
        data_types: vec![DataType {
            name: "game.Stats".into(),
            doc: String::new(),
            fields: vec![field("Speed", "float", false)],
            methods: functions(&["Copy() data:game.Stats"]),
            table_methods: functions(&["Row(id string) data:game.Stats", "Len() int"]),
        }],
    }
}

pub const CLEAN: [u16; 0] = [];
pub const DEMO: &str = "scripts/demo/demo.aes";

/// Splits text at comments like `// scripts/a/a.aes`. Without any, it is the rest of package `demo`'s first line.
pub fn files(text: &str) -> Vec<(String, String)> {
    let mut parts = text.split("// scripts/");
    let lone = parts.next().filter(|_| !text.contains("// scripts/"));
    let named = parts.map(|part| part.split_once('\n').unwrap());
    let named = named.map(|(path, text)| (format!("scripts/{path}"), text.to_owned()));
    named.chain(lone.map(|text| (DEMO.to_owned(), format!("package demo; {text}")))).collect()
}

pub fn workspace(text: &str) -> Workspace {
    let mut workspace = Workspace::new(&manifest()).unwrap();
    for (path, text) in files(text) {
        workspace.set_file(&path, text.as_bytes());
    }
    workspace
}

pub fn check(text: &str) -> Checked {
    workspace(text).check()
}

pub fn codes(checked: &Checked) -> Vec<u16> {
    checked.diagnostics.iter().map(|diagnostic| diagnostic.code.0).collect()
}
