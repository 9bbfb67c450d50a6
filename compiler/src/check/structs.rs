//! Sizes structs, and refuses those that contain themselves or are too large.

use super::declare::Declarer;
use super::*;
use crate::graph::{self, Step};

/// What a pass that takes a struct apart must go through.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    depth: u32,
    /// As slots, but an empty struct counts too.
    weight: u32,
}

impl Declarer<'_> {
    pub fn measure_structs(&mut self) {
        let id = self.id;
        let own = |field: &Variable| match field.ty.kind() {
            Kind::Struct(inner) if inner.package == id => Some(inner.index as usize),
            _ => None,
        };
        let edges: Vec<Vec<usize>> = self
            .package()
            .structs
            .iter()
            .map(|s| s.fields.iter().filter_map(own).collect())
            .collect();
        let mut reported = None;
        graph::walk(&edges, |step| match step {
            Step::Finished(index) => self.measure(index),
            Step::Cycle { path, start, .. }
                if reported.replace((path[0], path[start])) != Some((path[0], path[start])) =>
            {
                let structs = &self.program.package(id).structs;
                let (decl, looped) = (&structs[path[0]].decl, &structs[path[start]].decl.name);
                let report = &mut self.files[decl.file as usize].report;
                report.error(2017, decl.span, format!("struct `{looped}` contains itself"));
                let cycle = graph::cycle_text(&path[start..], |index| &structs[index].decl.name);
                report.note(format!("{cycle}; hold it in a slice instead, as []{looped}"));
            }
            Step::Cycle { .. } => {}
        });
    }

    /// A struct on a cycle counts as empty here.
    fn measure(&mut self, index: usize) {
        let program = &*self.program;
        let item = &program.package(self.id).structs[index];
        let (mut slots, mut comparable, mut extent) = (0u32, true, Extent::default());
        for field in &item.fields {
            let inner = match field.ty.kind() {
                Kind::Struct(inner) => program.struct_(inner).extent,
                _ => Extent { depth: 0, weight: program.slots(field.ty) },
            };
            slots = slots.saturating_add(program.slots(field.ty));
            comparable &= program.is_comparable(field.ty);
            extent.depth = extent.depth.max(inner.depth + 1);
            extent.weight = extent.weight.saturating_add(inner.weight.max(1));
        }
        if extent.depth > limits::STRUCT_DEPTH || extent.weight > limits::STRUCT_SLOTS {
            let report = &mut self.files[item.decl.file as usize].report;
            report.error(2033, item.decl.span, format!("struct `{}` is too large", item.decl.name));
            let (most, deepest) = (limits::STRUCT_SLOTS, limits::STRUCT_DEPTH);
            report.note(format!(
                "a struct has at most {most} slots and {deepest} levels; move a part into a slice"
            ));
            (slots, extent) = (0, Extent::default());
        }
        let item = &mut self.package().structs[index];
        (item.slots, item.comparable, item.extent) = (slots, comparable, extent);
    }
}
