//! Saved games: what they hold, what they outlive, and what happens to a damaged one.

use aego::{Memory, RunOptions, SaveFolder};
use aego_vm::world::save;

use crate::project::{Played, Project, build, node, script};

const PREFAB_ID: &str = "000000000000000000000000000000f2";

/// Written by the first version of the format. It must load for ever.
const SAMPLE: &[u8] = include_bytes!("sample.aesave");

const FIRST_CODE: &str = r#"package main
import ("aego/save"; "aego/scene"; "aego/time")

enum Mood { Calm; Angry; Asleep }

script Hero {
    @export var Bat AssetRef<Prefab>
    @persist var Coins int
    @persist var Title string = "nobody"
    @persist var Feeling Mood
    @persist var Lost Mood
    @persist var Pet NodeRef
    @persist var Kind AssetRef<Prefab>
    @persist var Home Vec3
    @persist var Retyped string
    @persist var Speed int
    var secret int

    func Update(dt float) {
        if time.Frame() != 2 { return }
        Coins = 7; Title = "Sir " + string(Coins); Feeling = Mood.Angry; Lost = Mood.Asleep; Kind = Bat
        Home = Vec3{1, 2, 3}; Retyped = "text"; Speed = 4; secret = 9
        node.SetPosition(Vec2{5, 6})
        node.Get<Health>().Damage(2, nil)
        node.Find("/Door").Destroy()
        node.Find("/Rock").SetPosition(Vec2{8, 8})
        scene.Instantiate(Bat, nil)
        gone := scene.Instantiate(Bat, nil)
        third := scene.Instantiate(Bat, nil)
        gone.Destroy()
        third.SetPosition(Vec2{3, 4})
        third.Find("Left").Destroy()
        Pet = scene.Instantiate(Bat, third.Find("Right")).Find("Right")
        save.SetGlobalString("level", "caves")
        save.Save("one")
    }

    func OnSave() { save.PutInt("secret", secret); save.PutVec2("aim", Vec2{1, 2}) }
}

script Wing {
    @persist var Beats int
    func Ready() { Beats = len(node.Parent().Name()) }
}
"#;

/// Fields were added, dropped, renamed, retyped and reordered, the script was renamed, and so on.
const LATER_CODE: &str = r#"package main
import ("aego/log"; "aego/save")

enum Mood { Bored; Angry2; Calm; Angry }

@former("Hero")
script Knight {
    @export var Bat AssetRef<Prefab>
    @persist var Speed float
    @persist var Fresh int = 11
    @persist var Retyped int = 12
    @persist var Home Vec3
    @persist @former("Coins") var Gold int
    @persist var Pet NodeRef
    @persist var Lost Mood = Mood.Calm
    @persist var Feeling Mood
    @persist var Kind AssetRef<Prefab>
    var Title string = "unsaved"

    func Ready() { log.Info("ready with " + string(Gold)) }

    func OnLoad() {
        log.Info(string(Speed) + " " + string(Fresh) + " " + string(Retyped) + " " + string(Home.Z) + " " + Title)
        log.Info(string(Feeling == Mood.Angry && Lost == Mood.Calm && Kind == Bat))
        log.Info(string(save.GetInt("secret", -1)) + " " + string(save.GetVec2("aim", Vec2{}).Y) + " " + save.GetString("none", "def"))
        log.Info(save.GlobalString("level", "") + " " + string(node.Position().X) + " " + string(node.Get<Health>().Current))
        log.Info(string(Pet == node.Find("/Bat_3/Right/Bat/Right")) + " " + string(Pet != nil))
        log.Info(string(node.Find("/Bat_3").Position().Y) + " " + string(node.Find("/Rock").Position().X))
    }
}

script Wing {
    @persist var Beats int
    func OnLoad() { log.Info(node.Parent().Name() + " " + string(Beats)) }
}
"#;

fn game(code: &str, hero: &str, more_nodes: &str) -> (Project, Vec<u8>, RunOptions) {
    let project = Project::with_main(code);
    let parts = "component \"save.Persist\" version=1 {}\ncomponent \"gameplay.Health\" version=1 { max=5 }\n";
    let hero = node(
        1,
        "Hero",
        &format!("{parts}{}", script(hero, &format!("Bat=asset(\"{PREFAB_ID}\")"))),
    );
    project.write_scene(
        &[more_nodes, &hero, &node(2, "Door", &node(3, "Knob", "")), &node(4, "Rock", "")].concat(),
    );
    let bat = node(1, "Bat", &(node(2, "Left", "") + &node(3, "Right", &script("Wing", ""))));
    project.write_asset(
        "prefabs/bat.aeprefab",
        PREFAB_ID,
        &format!("prefab version=1 {{ {bat} }}"),
    );
    let options = RunOptions { saves: Some(project.root().join("saves")), ..RunOptions::default() };
    let bundle = build(project.root());
    (project, bundle, options)
}

fn slot(options: &RunOptions, name: &str) -> std::path::PathBuf {
    SaveFolder(options.saves.clone().unwrap()).path(name)
}

fn load(played: &mut Played<'_>, options: &RunOptions, bytes: &[u8]) -> Result<(), String> {
    std::fs::create_dir_all(options.saves.as_ref().unwrap()).unwrap();
    std::fs::write(slot(options, "one"), bytes).unwrap();
    save::load(&mut played.session.host, &mut played.session.vm, "one")
        .map_err(|fail| fail.message().into())
}

fn paths(played: &Played<'_>) -> Vec<String> {
    let game = &played.session.host;
    let nodes = std::iter::successors(game.world.node_after(Default::default()), |&at| {
        game.world.node_after(at)
    });
    nodes.map(|node| game.path(node)).collect()
}

#[test]
fn the_same_game_writes_the_same_bytes_and_loading_them_changes_none() {
    let (_project, bundle, options) = game(FIRST_CODE, "Hero", "");
    let mut memory = Memory::default();
    let mut played = Played::start(&mut memory, &bundle, &options);
    played.run(2);
    let (written, before) = (std::fs::read(slot(&options, "one")).unwrap(), paths(&played));
    assert_eq!(written, SAMPLE);
    load(&mut played, &options, SAMPLE).unwrap();
    assert_eq!(paths(&played), before);
}

#[test]
fn the_sample_loads_after_the_code_and_the_scene_have_changed() {
    let (_project, bundle, options) = game(LATER_CODE, "Knight", &node(9, "Added", ""));
    let mut memory = Memory::default();
    let mut played = Played::start(&mut memory, &bundle, &options);
    assert_eq!(played.run(1), ["ready with 0"]);
    load(&mut played, &options, SAMPLE).unwrap();
    assert_eq!(
        played.run(0),
        [
            "ready with 7",
            "4 11 12 3 unsaved",
            "true",
            "9 2 def",
            "caves 5 3",
            "true true",
            "4 0",
            "Bat 3",
            "Bat_3 5",
            "Bat 3"
        ]
    );
    let bat = |root: &str| ["", "/Left", "/Right"].map(|part| format!("{root}{part}"));
    let (scene, third) = (
        ["/Added", "/Hero", "/Rock"].map(String::from),
        ["/Bat_3", "/Bat_3/Right"].map(String::from),
    );
    assert_eq!(
        paths(&played),
        [&scene[..], &bat("/Bat"), &third, &bat("/Bat_3/Right/Bat")].concat()
    );
}

#[test]
fn a_damaged_save_is_an_error_and_leaves_the_game_as_it_was() {
    let (_project, bundle, options) = game(FIRST_CODE, "Hero", "");
    let mut memory = Memory::default();
    let mut played = Played::start(&mut memory, &bundle, &options);
    played.run(3);
    let hash = played.session.state_hash().unwrap();
    for at in 0..SAMPLE.len() {
        let mut flipped = SAMPLE.to_vec();
        flipped[at] ^= 1 << (at % 8);
        let expected = match at {
            0..4 => "the save \"one\" is not a saved game",
            4..8 => "the save \"one\" is of another version of the format",
            _ => "the save \"one\" is damaged or cut short",
        };
        assert_eq!(load(&mut played, &options, &flipped).unwrap_err(), expected);
        assert!(load(&mut played, &options, &SAMPLE[..at]).unwrap_err().contains("cut short"));
    }
    assert_eq!(played.session.state_hash().unwrap(), hash);
}

#[test]
fn a_forged_save_with_a_good_checksum_does_no_harm() {
    let (_project, bundle, options) = game(FIRST_CODE, "Hero", "");
    let mut memory = Memory::default();
    let mut played = Played::start(&mut memory, &bundle, &options);
    let mut loaded = 0;
    for (at, step) in (16..SAMPLE.len()).flat_map(|at| [(at, 1), (at, 255)]) {
        let mut forged = SAMPLE.to_vec();
        forged[at] = forged[at].wrapping_add(step);
        let checksum = aego_vm::world::key_of(&forged[16..]);
        forged[8..16].copy_from_slice(&checksum.to_le_bytes());
        loaded += usize::from(load(&mut played, &options, &forged).is_ok());
        played.run(1);
        let whole = played.export();
        played.import(&whole).unwrap();
    }
    assert!(loaded > SAMPLE.len(), "{loaded}");
}

#[test]
fn a_save_that_cannot_be_made_is_reported_and_the_old_one_stays() {
    let (_project, bundle, options) = game(FIRST_CODE, "Hero", "");
    std::fs::create_dir(options.saves.as_ref().unwrap()).unwrap();
    std::fs::write(slot(&options, "one"), "old").unwrap();
    let mut memory = Memory::default();
    let lines =
        Played::start(&mut memory, &bundle, &RunOptions { save_bytes: 200, ..options.clone() })
            .run(2);
    assert_eq!(
        lines.last().unwrap(),
        "cannot save: out of memory: raise the capacity `save_bytes`"
    );
    assert_eq!(std::fs::read(slot(&options, "one")).unwrap(), b"old");
}

#[test]
fn values_can_be_replaced_for_ever_in_a_small_store() {
    let project = Project::with_main(
        r#"package main
        import ("aego/log"; "aego/save")
        script Main {
            func Ready() {
                for i := 0; i < 5000; i++ {
                    save.SetGlobalString("key" + string(i % 3), string(i * i * (i % 2)))
                    save.SetGlobalInt("n", i)
                }
                log.Info(save.GlobalString("key0", "") + " " + save.GlobalString("key1", "") + " " + string(save.GlobalInt("n", 0)))
                save.SetGlobalBool("one too many", true)
            }
        }"#,
    );
    let (bundle, mut memory) = (build(project.root()), Memory::default());
    let options = RunOptions { save_bytes: 64, save_values: 4, ..RunOptions::default() };
    let lines = Played::start(&mut memory, &bundle, &options).run(1);
    assert_eq!(lines[0], "0 24990001 4999");
    assert!(lines[1].contains("AES6011") && lines[1].contains("`save_values`"), "{lines:?}");
}
