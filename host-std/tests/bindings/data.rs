use aego::vm::bind::Put;
use aego::vm::{AssetRef, Code, TableRef};

use crate::game::{Sound, Stats};
use crate::rig::{Rig, errors};

fn rig(update: &str) -> Rig {
    let mut rig = Rig::new(&format!(
        "script A {{
            @export var Mine AssetRef<Stats>
            @export var All TableRef<Stats>
            @export var Clip AssetRef<Sound>
            func Update(dt float) {{\n{update}\n}}
        }}"
    ));
    rig.game.stats = vec![
        Stats { name: "ant", speed: 1.5, armour: 1 },
        Stats { name: "ox", speed: 3.0, armour: 9 },
    ];
    rig
}

fn give(rig: &mut Rig, name: &str, value: impl Put) {
    let field = rig.vm.field(rig.vm.script("A").unwrap(), name).unwrap();
    let instance = rig.on(1);
    rig.vm.set(instance, field, value).unwrap();
}

#[test]
fn a_read_sees_the_current_record_and_a_copy_is_the_scripts_own() {
    let mut rig = rig(r#"copy := Mine.Copy()
        copy.Armour += 10
        host.Say(string(Mine.Speed) + " " + string(Mine.Armour) + " " + string(copy.Armour))"#);
    give(&mut rig, "Mine", AssetRef::<Stats>::new(2));
    assert_eq!(rig.frame(), "3 9 19");
    rig.game.stats[1].speed = 4.5;
    assert_eq!(rig.frame(), "4.5 9 19");
    assert_eq!(errors("func f(s AssetRef<Stats>) { s.Speed = 1 }"), [2007]);
}

#[test]
fn a_table_gives_copies_of_its_rows() {
    let mut rig = rig(r#"var row data.Stats = All.Row("o" + "x")
        host.Say(string(All.Len()) + " " + string(All.Has("ant")) + " " + string(All.Has("bee")))
        host.Say(string(row.Speed) + " " + string(All.Row("ant").Armour))"#);
    give(&mut rig, "All", TableRef::<Stats>::new(1));
    assert_eq!(rig.frame(), "2 true false|3 1");
    rig.game.stats.pop();
    let (code, message) = rig.faulting_frame();
    assert!(code == Code::DeadReference && message.contains("no row \"ox\""), "{message}");
}

#[test]
fn reading_through_nil_faults() {
    for read in ["Mine.Armour", "Mine.Copy().Armour", "All.Len()", "All.Row(\"ox\").Armour"] {
        assert_eq!(rig(&format!("host.Add({read})")).faulting_frame().0, Code::DeadReference);
    }
}

#[test]
fn every_asset_has_the_asset_methods() {
    let mut rig = rig(r#"host.Say(string(Clip.Key()) + " " + string(Mine.Key()))"#);
    give(&mut rig, "Clip", AssetRef::<Sound>::new(40));
    give(&mut rig, "Mine", AssetRef::<()>::new(2));
    assert_eq!(rig.frame(), "40 2");
}
