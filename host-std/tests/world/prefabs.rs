//! Scenes, placed prefabs and exported values.

use aego::vm::NodeRef;

use crate::{Play, build_folder, bundle, scene_with_main};

const SCRIPTS: &str = r#"
enum Side { Red; Blue }
@former("Old")
script Tell {
    @export @former("Count") var N int
    @export var Other NodeRef
    func Ready() {
        other := "nil"
        if Other != nil { other = Other.Parent().Name() + "/" + Other.Name() }
        log.Info(node.Name() + " " + string(N) + " " + other)
    }
}"#;

const WHEEL: &str = r#"prefab { node "$11" name="Wheel" {
    component "engine.Script" { script "game.main.Tell" { N=1 Other=node("$12") } }
    node "$12" name="Hub" {}
} }"#;

const CART: &str = r#"prefab { node "$21" name="Cart" {
    component "engine.SpriteRenderer" {}
    node "$22" prefab=asset("$f1") { override "$11" prop="node.name" value="Left" {} }
    node "$23" prefab=asset("$f1") {
        override "$11" prop="node.name" value="Right" {}
        override "$11" prop="script/game.main.Tell.N" value=2 {}
    }
    node "$24" name="Seat" {}
} }"#;

/// A variant.
const WAGON: &str = r#"prefab { node "$31" prefab=asset("$f2") {
    override "$21" prop="node.name" value="Wagon" {}
    override "$22" prop="script/game.main.Tell.#enabled" value=false {}
    remove "$24" {}
} }"#;

fn play(nodes: &str) -> Play {
    let scene = format!("scene {{ {nodes} }}");
    let prefabs =
        [("wheel.aeprefab$f1", WHEEL), ("cart.aeprefab$f2", CART), ("wagon.aeprefab$f3", WAGON)];
    Play::new(&[&prefabs[..], &[("main.aes", SCRIPTS), ("main.aescene", &scene)]].concat())
}

impl Play {
    fn paths(&self) -> String {
        let game = &self.session.host;
        let nodes = std::iter::successors(game.world.node_after(NodeRef::NIL), |&node| {
            game.world.node_after(node)
        });
        Vec::from_iter(nodes.map(|node| game.path(node))).join(" ")
    }
}

#[test]
fn references_point_into_each_copy() {
    let mut play = play(r#"node prefab=asset("$f2") {} node prefab=asset("$f3") {}"#);
    assert_eq!(play.frames(1), "Left 1 Left/Hub|Right 2 Right/Hub|Right 2 Right/Hub|");
    assert!(
        play.paths().ends_with(
            "/Cart/Seat /Wagon /Wagon/Left /Wagon/Left/Hub /Wagon/Right /Wagon/Right/Hub"
        )
    );
    let world = &play.session.host.world;
    let find = |path| world.find(NodeRef::NIL, path);
    assert_eq!(world.prefab_root(find("Cart/Left/Hub")), find("Cart/Left"));
    assert_eq!(world.prefab_root(find("Cart/Seat")), find("Cart"));
    assert_eq!(world.spawned_from(find("Cart")), None);
}

#[test]
fn every_change_to_a_placed_prefab() {
    let mut play = play(
        r#"node "$01" prefab=asset("$f2") {
            order "$21" children=["$24", "$03", "$23"] {}
            id "$23/$12" node=node("$02") {}
            override "$22/$11" prop="script/game.main.Tell.Other" value=node("$02") {}
            override "$24" prop="transform.position" value=[3, 4] {}
            override "$24" prop="node.enabled" value=false {}
            override "$99" orphan=true prop="node.name" value="Gone" {}
            removeComponent "$21" owner="engine.SpriteRenderer" {}
            removeComponent "$23" owner="script/game.main.Tell" {}
            addComponent "$24" { script "game.main.Old" { Count=7 } }
            addComponent "$24" { component "gameplay.Health" { max=5 } }
            addNode "$21" { node "$03" name="Flag" {} }
            remove "$22/$12" {}
        }"#,
    );
    assert_eq!(play.paths(), "/Cart /Cart/Seat /Cart/Flag /Cart/Right /Cart/Right/Hub /Cart/Left");
    assert_eq!(play.frames(1), "Seat 7 nil|Left 1 Right/Hub|");
    let world = &mut play.session.host.world;
    let (cart, seat) = (world.find(NodeRef::NIL, "Cart"), world.find(NodeRef::NIL, "Cart/Seat"));
    assert!(world.sprites.get(cart).is_none() && !world.is_enabled(seat));
    assert_eq!(
        (world.health(seat).unwrap().max, world.transform(seat).unwrap().position.y),
        (5, 4.0)
    );
}

#[test]
fn a_variants_nodes_are_reached_through_its_root() {
    let mut play = play(
        r#"node prefab=asset("$f3") { override "$31/$23/$11" prop="script/game.main.Tell.N" value=9 {} }"#,
    );
    assert_eq!(play.frames(1), "Right 9 Right/Hub|");
}

#[test]
fn every_type_that_can_be_exported() {
    let script = r#"enum Side { Red; Blue }
    script Main {
        @export var B bool; @export var I int; @export var F float; @export var S string
        @export var V Vec2; @export var W Vec3; @export var Q Quat; @export var R Rect; @export var C Color
        @export var E Side; @export var Number Side; @export var Sky AssetRef<Texture>
        @export var Level AssetRef<Scene>; @export var Look ComponentRef<SpriteRenderer>
        @export var Nobody NodeRef; @export var Kept int = 5
        func Ready() {
            log.Info(string(B) + " " + string(I) + " " + string(F) + " " + S + " " + string(Kept))
            log.Info(string(V.Y + W.Z + Q.W + R.H) + " " + string(C.R) + " " + string(C.G) + " " + string(C.B))
            log.Info(string(int(E)) + string(int(Number)) + Sky.Name() + Level.Name() + string(Look.Order))
            log.Info(string(Nobody == nil))
        }
    }"#;
    let fields = r#"B=true I=-9007199254740993 F=3 S="é\t" V=[0, 1] W=[0, 0, 20] Q=[0, 0, 0, 300] R=[0, 0, 0, 4e3]
        C=#ff0a80ff E=Blue Number=1 Sky=asset("$e1") Level="$a0" Look=node("$01") Nobody=node("")"#;
    let scene = scene_with_main(
        r#"node "$01" { component "engine.SpriteRenderer" { order=4.0 } }"#,
        fields,
    );
    let mut play =
        <Play>::new(&[("main.aes", script), ("main.aescene", &scene), ("sky.png$e1", "")]);
    assert_eq!(
        play.frames(1),
        "true -9007199254740993 3 é\t 5|4321 1 0.00303527 0.21586053|11skymain4|true|"
    );
}

#[test]
fn the_clock_follows_the_projects_settings() {
    let project = r#"project { mainScene=asset("$a0") engine { fixedHz=10 maxFrameDelta=0.55 maxFixedSteps=3 } }"#;
    let script = "script Main { func Update(dt float) { log.Info(string(dt) + \" \" + string(time.Tick())) } }";
    let files = [
        ("project.aego", project),
        ("main.aes", script),
        ("main.aescene", &scene_with_main("", "")),
    ];
    let mut play = <Play>::new(&files);
    [0.25, 0.05, 9.0, 0.05, f64::NAN].into_iter().for_each(|seconds| play.session.frame(seconds));
    assert_eq!(play.frames(0), "0.25 2|0.05 3|0.55 6|0.05 7|0 7|");
}

#[test]
fn the_same_files_give_the_same_bytes_wherever_they_are() {
    let files = [("wheel.aeprefab$f1", WHEEL), ("cart.aeprefab$f2", CART), ("main.aes", SCRIPTS)];
    assert_eq!(bundle::<()>(&files), bundle::<()>(&files));
}

/// CI also runs it from source and under `aego-player`.
#[test]
fn the_example_game_plays_out() {
    let compiled = build_folder::<()>("../examples/siege");
    assert_eq!(compiled.messages(false).count(), 0);
    let expected = std::fs::read_to_string("../examples/siege/expected.txt").unwrap();
    let log = <Play>::start(compiled.into_bundle().unwrap(), "").unwrap().frames(600);
    assert!(log.split_terminator('|').eq(expected.lines()), "{log}");
}
