//! One instance's `@persist` fields as a save of their own, for a host that has its own scene graph.

use super::format::{Record, Records, Writer};
use super::read::restore_field;
use super::values::{Plain, Stored};
use super::write::{persisted, write_field};
use crate::{Code, Fail, Instance, NodeRef, Runtime, ScriptId};

/// Turns a node's key into the one that it has in saves, or back. It is not asked about nil.
pub type NodeMap<'a> = &'a mut dyn FnMut(NodeRef) -> NodeRef;

fn mapped(value: Stored<'_>, map: NodeMap<'_>) -> Option<Plain> {
    value.get().filter(|node: &NodeRef| !node.is_nil()).map(|node| Plain::of(map(node)))
}

fn script_of<H>(vm: &Runtime<H>, instance: Instance) -> Result<ScriptId, Fail> {
    let found = vm.whereabouts(instance).map(|(_, script)| script);
    found.ok_or_else(|| Fail::dead("the instance has been removed"))
}

/// A save of one instance, which has been read through once without fault.
#[derive(Clone, Copy)]
pub struct InstanceSave<'a> {
    script: &'a str,
    fields: Records<'a>,
}

impl<'a> InstanceSave<'a> {
    /// Gives the save's size. `buffer` holds the save only if it is at least that long.
    pub fn write<H>(
        vm: &mut Runtime<H>,
        instance: Instance,
        map: NodeMap<'_>,
        buffer: &mut [u8],
    ) -> Result<usize, Fail> {
        let (script, mut out) = (script_of(vm, instance)?, Writer::new(buffer));
        out.record(Record::Script(vm.script_name(script)));
        let mut lasting = |value: Stored<'_>| mapped(value, map).or_else(|| Plain::copy(value));
        vm.with_bundle(|vm, bundle| {
            persisted(&bundle, script).try_for_each(|field| {
                write_field(vm, &bundle, instance, field, &mut out, &mut lasting)
            })
        })?;
        let size = out.size();
        _ = out.finish();
        Ok(size)
    }

    /// The error says what is wrong with the save, such as "is damaged or cut short".
    pub fn parse(bytes: &'a [u8]) -> Result<Self, &'static str> {
        let mut fields = Records::parse(bytes)?;
        match fields.next() {
            Some(Record::Script(script)) => Ok(Self { script, fields }),
            _ => Err("is not of one instance"),
        }
    }

    /// The full name that its script had.
    pub fn script_name(&self) -> &'a str {
        self.script
    }

    /// The script that has that name, or had it.
    pub fn script<H>(&self, vm: &Runtime<H>) -> Option<ScriptId> {
        let named = vm.scripts().find(|&script| vm.script_name(script) == self.script);
        named.or_else(|| vm.bundle().script_formerly(self.script.as_bytes()))
    }

    /// Sets the fields that the save and the instance share, by the rules of a whole game's load.
    ///
    /// # Errors
    /// If the instance is of another script, or the heap cannot hold the save's strings. Nothing has
    /// changed.
    pub fn apply<H>(
        &self,
        vm: &mut Runtime<H>,
        instance: Instance,
        map: NodeMap<'_>,
    ) -> Result<(), Fail> {
        if Some(script_of(vm, instance)?) != self.script(vm) {
            let fail = Fail::coded(Code::Unresolved, "the save is of another script: ");
            return Err(fail.text(self.script));
        }
        let mut fields = self.fields.filter_map(|record| match record {
            Record::Field(name, value) => Some((name, value)),
            _ => None,
        });
        vm.reserve_texts(fields.clone().filter_map(|(_, value)| value.text()))?;
        vm.with_bundle(|vm, bundle| {
            fields.try_for_each(|(name, value)| {
                let live = mapped(value, map);
                let value = live.as_ref().map_or(value, Plain::stored);
                restore_field(vm, &bundle, instance, name, value)
            })
        })
    }
}
