//! A game's own components, data types and curves, filled from files.

use std::collections::BTreeMap;

use aego::vm::bind::{AssetKind, Component};
use aego::vm::memory::Block;
use aego::vm::world::{Data, Fields, Place, Records, Setting};
use aego::vm::{AssetRef, Curve, Fail, Generation, NodeRef, Registry, Runtime};
use aego::{Game, Native};
use bytemuck::{Pod, Zeroable};

use crate::{Play, build, bundle, scene_with_main};

#[derive(Default)]
struct Lamp {
    power: f32,
    fade: Curve,
    follows: NodeRef,
    label: String,
    beats: Vec<i64>,
}

impl Component for Lamp {
    const NAME: &'static str = "game.Lamp";
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Stats {
    speed: f32,
    hp: i32,
}

impl Default for Stats {
    fn default() -> Self {
        Self { speed: 1.0, hp: 10 }
    }
}

impl AssetKind for Stats {
    const NAME: &'static str = "game.Stats";
}

impl Fields for Stats {
    fn field(&mut self, name: &str) -> Option<Place<'_>> {
        match name {
            "Speed" => Some((&mut self.speed).into()),
            "Hp" => Some((&mut self.hp).into()),
            _ => None,
        }
    }
}

struct Own {
    lamps: BTreeMap<NodeRef, Lamp>,
    stats: Records<'static, Stats>,
}

impl Default for Own {
    fn default() -> Self {
        Self {
            lamps: BTreeMap::new(),
            stats: Records::new(&mut Block::new(vec![0; 1024].leak()), 8),
        }
    }
}

impl Native for Own {
    const COMPONENTS: &'static [&'static str] = &[Lamp::NAME];

    fn bindings(registry: &mut Registry<'_, Game<'_, Self>>) {
        registry
            .component(|game, node| game.native.lamps.get_mut(&node))
            .field("Power", |lamp| &mut lamp.power)
            .read_only("Fade", |lamp| lamp.fade)
            .read_only("Follows", |lamp| lamp.follows)
            .read_only("Label", |lamp| lamp.label.clone())
            .list("Beats", |lamp| &lamp.beats);
        registry
            .data(|game, asset| game.native.stats.get_mut(asset))
            .read_only("Speed", |stats| stats.speed)
            .read_only("Hp", |stats| stats.hp)
            .table(
                |game, table, id| game.native.stats.row(table, id),
                |game, table| game.native.stats.row_count(table),
            );
    }

    fn add_component(&mut self, node: NodeRef, _: &str) -> Result<(), Fail> {
        self.lamps.insert(node, Lamp::default());
        Ok(())
    }

    fn field(&mut self, node: NodeRef, _: &str, field: &str) -> Option<Place<'_>> {
        let lamp = self.lamps.get_mut(&node)?;
        match field {
            "Power" => Some((&mut lamp.power).into()),
            "Fade" => Some((&mut lamp.fade).into()),
            "Follows" => Some((&mut lamp.follows).into()),
            _ => None,
        }
    }

    fn load_field(
        &mut self,
        node: NodeRef,
        component: &str,
        setting: &Setting<'_>,
    ) -> Result<(), Fail> {
        let lamp = self.lamps.entry(node).or_default();
        match setting.name {
            "Label" => lamp.label = setting.text().unwrap().into(),
            "Beats" => lamp.beats = setting.items().map(|item| item.get().unwrap()).collect(),
            name => assert!(self.field(node, component, name).unwrap().set(setting)),
        }
        Ok(())
    }

    fn node_with(&mut self, _: &str, place: u32) -> Option<NodeRef> {
        self.lamps.keys().nth(place as usize).copied()
    }

    fn node_destroyed<'m>(
        game: &mut Game<'m, Self>,
        _: &mut Runtime<Game<'m, Self>>,
        node: NodeRef,
    ) {
        game.native.lamps.remove(&node);
    }

    fn clear_data(&mut self) {
        self.stats.clear();
    }

    fn load_data(&mut self, data: &Data<'_>) -> Result<(), Fail> {
        self.stats.load(data)
    }
}

/// Runs `statements` in a coroutine, where `lamp` has those fields in the scene.
fn with_lamp(fields: &str, statements: &str) -> String {
    let lamp = format!(r#"node "$01" name="Post" {{ component "game.Lamp" {{ {fields} }} }}"#);
    let script = format!(
        "script Main {{ @export var lamp ComponentRef<Lamp>
        func Ready() {{ start run() }}
        func run() coroutine {{ {statements} }} }}"
    );
    Play::<Own>::new(&[
        ("main.aes", &script),
        ("main.aescene", &scene_with_main(&lamp, "lamp=node(\"$01\")")),
    ])
    .frames(9)
}

#[test]
fn a_component_is_loaded_found_tweened_and_dropped() {
    let statements = r#"
        log.Info(string(lamp.Power) + lamp.Label + string(lamp.Beats[1]) + lamp.Follows.Name())
        found := []NodeRef{nil, nil}
        log.Info(string(scene.WithComponent("Lamp", found)) + found[0].Name())
        yield tween.ToFloat(found[0], "Lamp.power", 5, 0.02, curve.Linear)
        log.Info(string(lamp.Power))
        found[0].Destroy()
        log.Info(string(scene.WithComponent("game.Lamp", found)))"#;
    assert_eq!(
        with_lamp(r#"power=2 label="on" beats=[3, 4] follows=node("$01")"#, statements),
        "2on4Post|1Post|5|0|"
    );
}

#[test]
fn curves_follow_their_keys_and_modes() {
    let statements = "times := []float{-1.5, 0.5, 1.5, 2.5, 5}
        line := string(curve.Duration(lamp.Fade)) + \": \" + string(curve.EvalClamped(lamp.Fade, 5))
        for i := 0; i < len(times); i++ { line += \" \" + string(curve.Eval(lamp.Fade, times[i])) }
        log.Info(line)";
    for (curve, values) in [
        ("{}", "1: 0 0 0 0 0 0"),
        ("{ease=inQuad post=loop keys=[[0, 9]]}", "1: 1 0 0.25 0.25 0.25 0"),
        ("{keys=[[1, 7]] pre=loop post=pingPong}", "0: 7 7 7 7 7 7"),
        (
            "{keys=[[2, 8, 0, 0, linear], [0, 0, 0, 0, linear]] pre=loop post=pingPong}",
            "2: 8 2 2 6 6 4",
        ),
        ("{keys=[[0, 1, 0, 0, step], [1, 2, 0, 0, step], [2, 3]]}", "2: 3 1 1 2 3 3"),
        ("{keys=[[0, 0, 0, 4, bezier, free], [1, 0, 0, 0, bezier, free]]}", "1: 0 0 0.5 0 0 0"),
        // The peak's slope is 0, and each end has its secant's.
        ("{keys=[[0, 0], [1, 8], [2, 0]]}", "2: 0 0 5 5 0 0"),
        // The mean, 5, is held to 3 times the smaller secant.
        ("{keys=[[0, 0], [1, 1], [2, 10]]}", "2: 10 0 0.25 4.75 10 10"),
        ("{keys=[[0, 0], [1, 1, 0, 0, bezier, linear], [2, 10]]}", "2: 10 0 0.5 5.5 10 10"),
    ] {
        assert_eq!(
            with_lamp(&format!("fade={curve}"), statements),
            format!("{values}|"),
            "{curve}"
        );
    }
}

#[test]
fn a_tween_stretches_a_curve_over_its_duration() {
    let statements = "tween.Position(node, Vec2{8, 0}, 0.06, curve.Linear).Curve(lamp.Fade)
        for i := 0; i < 4; i++ { yield; log.Info(string(node.Position().X)) }";
    assert_eq!(
        with_lamp("fade={keys=[[10, 2, 0, 0, step], [15, 3, 0, 0, step], [20, 0]]}", statements),
        "16|24|24|8|"
    );
}

fn data_project(base: &str) -> Vec<u8> {
    let script = r#"script Main {
        @export var Boss AssetRef<Stats>; @export var Loot TableRef<Stats>
        func Update(dt float) {
            log.Info(string(Boss.Speed) + " " + string(Boss.Copy().Hp) + " " + string(Loot.Len()) + " " +
                string(Loot.Row("rat").Speed) + " " + string(Loot.Row("rat").Hp) + " " + string(Loot.Has("cat")))
        }
    }"#;
    bundle::<Own>(&[
        ("main.aes", script),
        ("main.aescene", &scene_with_main("", r#"Boss=asset("$d2") Loot=asset("$d3")"#)),
        ("base.aedata$d1", &format!("data type=\"game.Stats\" {{ {base} }}")),
        ("boss.aedata$d2", r#"data type="game.Stats" base=asset("$d1") { hp=90 }"#),
        ("loot.aetable$d3", r#"table type="game.Stats" { row "rat" { hp=2 } row "bat" {} }"#),
    ])
}

#[test]
fn data_comes_from_files_and_changes_while_the_game_runs() {
    let mut play = Play::<Own>::start(data_project("speed=3 Hp=20"), "").unwrap();
    assert_eq!(play.frames(1), "3 90 2 1 2 false|");
    let boss = AssetRef::new(aego::vm::world::format::id_key(&crate::long_ids("$d2")).unwrap());
    play.session.host.native.stats.get_mut(boss).unwrap().hp = 80;
    assert_eq!(play.frames(1), "3 80 2 1 2 false|");
    play.session.reload(Generation::shared(data_project("speed=4").into()).unwrap()).unwrap();
    assert_eq!(play.frames(1), "4 90 2 1 2 false|");
}

#[test]
fn bad_bases_and_rows_are_errors() {
    for (name, text, wanted) in [
        (
            "a.aedata$d1",
            r#"data type="game.Stats" base=asset("$d1") {}"#,
            "a.aedata:1:24: a.aedata is its own base",
        ),
        (
            "a.aedata",
            r#"data type="game.Stats" base=asset("$a0") {}"#,
            "a.aedata:1:24: `base` names no .aedata file",
        ),
        (
            "a.aetable",
            "table type=\"game.Stats\" { row \"a\" {}\nrow \"a\" {} }",
            "a.aetable:2:1: there is already a row \"a\"",
        ),
    ] {
        assert_eq!(build::<Own>(&[(name, text)]).into_bundle().unwrap_err().to_string(), wanted);
    }
}
