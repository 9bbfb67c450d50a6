//! What scripts see of saved games.

use super::{Job, ON_LOAD, ON_SAVE, SaveHost, Stored, Values, check_name, empty_slot};
use crate::bind::Binding;
use crate::bind::{NewText, Value};
use crate::declare;
use crate::{Fail, NodeRef, Registry, Runtime, Vec2};
use crate::{Reason, Refusal};

#[inline(never)]
fn request<'m, H: SaveHost<'m>>(host: &mut H, job: Job, slot: &str) -> Result<(), Fail> {
    host.world().scene()?;
    if !exists(host, slot)? && job == Job::Load {
        return Err(empty_slot(slot));
    }
    Ok(host.saves().request(job, slot)?)
}

fn exists<'m, H: SaveHost<'m>>(host: &mut H, slot: &str) -> Result<bool, Fail> {
    check_name(slot)?;
    Ok(host.saves().requests.iter().any(|request| request.is(Job::Save, slot))
        || host.storage().exists(slot))
}

/// A node that is destroyed has no values, and must not read the globals.
fn own_node<H>(vm: &Runtime<H>) -> NodeRef {
    vm.caller()
        .and_then(|caller| vm.whereabouts(caller))
        .map_or(NodeRef(u64::MAX), |(node, _)| node)
}

#[inline(never)]
fn put<'m, H: SaveHost<'m>>(
    host: &mut H,
    vm: &Runtime<H>,
    put: &dyn Fn(&mut Values<'m>, NodeRef) -> Result<(), Refusal>,
) -> Result<(), Refusal> {
    let saves = host.saves();
    if saves.is_saving {
        put(&mut saves.values, own_node(vm))
    } else {
        Err(&Reason::Failed("save.Put works only inside OnSave"))
    }
}

/// Declares `aego/save`, `OnSave` and `OnLoad`.
pub fn bind<'m, H: SaveHost<'m>>(registry: &mut Registry<'_, H>) {
    registry
        .event(&ON_SAVE)
        .doc("The game is being saved. The place for save.PutInt and its like.");
    registry
        .event(&ON_LOAD)
        .doc("A save has been loaded, and Ready has run. The place for save.GetInt and its like.");
    let mut module = registry.module("aego/save");
    module
        .doc("Saved games. A slot's name is up to 64 letters, digits, - and _. Saving and loading happen at the end of the frame.")
;
    declare!(module, [
Binding::func("Save", |host: &mut H, slot: &str| request(host, Job::Save, slot))
        .params(&["slot"])
        .doc("Saves the game in a slot."),
Binding::func("Load", |host: &mut H, slot: &str| request(host, Job::Load, slot))
        .params(&["slot"])
        .doc("Starts the scene again from a slot's save. Later requests of this frame are dropped."),
Binding::func("Checkpoint", |host: &mut H| request(host, Job::Save, "checkpoint"))
        .doc("Saves the game in the slot \"checkpoint\"."),
Binding::func("Autosave", |host: &mut H, seconds: f32| {
            host.saves().autosave = [if seconds > 0.0 { seconds } else { 0.0 }; 2];
        })
        .params(&["seconds"])
        .doc("Saves the game in the slot \"autosave\" every so many real seconds. 0 turns it off."),
Binding::func("Exists", |host: &mut H, slot: &str| exists(host, slot))
        .params(&["slot"])
        .doc("Whether the slot holds a save, or will by the end of the frame."),
Binding::func("Delete", |host: &mut H, slot: &str| {
            check_name(slot)?;
            host.saves().withdraw(&|_, request| request.is(Job::Save, slot));
            host.storage().delete(slot)
        })
        .params(&["slot"])
        .doc("Empties a slot at once."),
]);

    macro_rules! of_nodes {
        ($($put:literal $get:literal $ty:ty: $store:ident, $read:expr;)*) => {
            declare!(module, [$(
                Binding::vm_func($put, |host: &mut H, vm: &mut Runtime<H>, key: &str, value: $ty| {
                    put(host, vm, &|values, node| values.$store(node, key, value))
                })
                .params(&["key", "value"])
                .doc("In OnSave, adds a value to the save. The scripts of a node share its keys."),
                Binding::vm_func($get, |host: &mut H, vm: &mut Runtime<H>, key: &str, def: $ty| {
                    let found = host.saves().values.get(own_node(vm), key);
                    $read(vm, found, def)
                })
                .params(&["key", "def"])
                .doc("A value that this node's OnSave put, or else def.")
            ),*])
        };
    }
    of_nodes! {
        "PutInt" "GetInt" i64: put, plain;
        "PutFloat" "GetFloat" f32: put, plain;
        "PutBool" "GetBool" bool: put, plain;
        "PutVec2" "GetVec2" Vec2: put, plain;
        "PutString" "GetString" &str: put_text, text;
    }

    macro_rules! globals {
        ($($set:literal $get:literal $ty:ty: $store:ident, $read:expr;)*) => {
            declare!(module, [$(
                Binding::func($set, |host: &mut H, key: &str, value: $ty| host.saves().values.$store(NodeRef::NIL, key, value))
                .params(&["key", "value"])
                .doc("Sets a value that belongs to no node and goes into every save."),
                Binding::vm_func($get, |host: &mut H, vm: &mut Runtime<H>, key: &str, def: $ty| {
                    $read(vm, host.saves().values.get(NodeRef::NIL, key), def)
                })
                .params(&["key", "def"])
                .doc("A global value, or else def. Ints and floats read as each other.")
            ),*])
        };
    }
    globals! {
        "SetGlobalInt" "GlobalInt" i64: put, plain;
        "SetGlobalFloat" "GlobalFloat" f32: put, plain;
        "SetGlobalBool" "GlobalBool" bool: put, plain;
        "SetGlobalString" "GlobalString" &str: put_text, text;
    }
}

fn plain<H, T: Value>(_: &mut Runtime<H>, found: Option<Stored<'_>>, def: T) -> T {
    found.and_then(Stored::get).unwrap_or(def)
}

fn text<H>(vm: &mut Runtime<H>, found: Option<Stored<'_>>, def: &str) -> Result<NewText, Fail> {
    vm.new_text(found.and_then(Stored::text).unwrap_or(def))
}
