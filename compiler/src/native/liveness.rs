//! Which registers will be read, and how, at each point of a function and at the start of its callees.

use std::collections::BTreeSet;
use std::ops::Range;

use aego_vm::bundle::{Record, Roots, Type, Yield};
use aego_vm::isa::Kind;

use super::code::{Function, Program, Returned, Step};
use super::registers::{Form, Live, Local};
use crate::graph;

/// Fills in every function's `inputs`.
pub fn find_inputs(program: &mut Program<'_>) {
    // Callees come first, so only recursion takes a function more than once.
    let mut order = Vec::new();
    graph::walk(&program.dependencies(), |step| {
        if let graph::Step::Finished(index) = step {
            order.push(index);
        }
    });
    let mut ranks = vec![0; order.len()];
    order.iter().enumerate().for_each(|(rank, &index)| ranks[index] = rank);
    let dependents = program.dependents();
    let mut pending: BTreeSet<_> = (0..order.len()).collect();
    while let Some(index) = pending.pop_first().map(|rank| order[rank]) {
        let function = &program.functions[index];
        if function.structure.is_none() {
            continue;
        }
        let mut inputs = at_blocks(program, function).swap_remove(0);
        if let Some(fallback) = function.fallback() {
            inputs.cover(&program.functions[fallback].inputs);
        }
        inputs.add(&function.inputs, 0);
        if inputs != function.inputs {
            program.functions[index].inputs = inputs;
            pending.extend(dependents[index].iter().map(|&dependent| ranks[dependent]));
        }
    }
}

/// What is live where each block begins.
pub fn at_blocks(program: &Program<'_>, function: &Function) -> Vec<Live> {
    let nothing = Live::new(usize::from(function.prologue.frame) / 4);
    let mut starts = vec![nothing; function.blocks.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, block) in function.blocks.iter().enumerate().rev() {
            let mut live = at_end(function, &starts, index);
            for step in function.steps[block.steps.clone()].iter().rev() {
                step_back(program, function, step, &mut live);
            }
            changed |= live != starts[index];
            starts[index] = live;
        }
    }
    starts
}

pub fn at_end(function: &Function, starts: &[Live], index: usize) -> Live {
    let block = &function.blocks[index];
    let mut live = Live::new(usize::from(function.prologue.frame) / 4);
    let next = block.falls_through.then_some(index + 1);
    block.targets.iter().copied().chain(next).for_each(|other| live.add(&starts[other], 0));
    live
}

/// The bytes of each register operand, and whether it is written.
fn registers(program: &Program<'_>, step: &Step) -> impl Iterator<Item = (Kind, Range<u32>, bool)> {
    step.instr.kinds_and_values().filter_map(|(kind, offset)| {
        let bytes = match kind {
            Kind::InN | Kind::OutN => step.operand(Kind::Bytes),
            Kind::HostArgs => program.import(step).args,
            Kind::HostResult => program.import(step).result,
            Kind::Result => program.functions[program.callee(step)].result.bytes(),
            _ => Form::of(kind)?.bytes(),
        };
        use Kind::*;
        let written = matches!(kind, Out4 | Out8 | Out16 | OutN | HostResult | Result);
        Some((kind, offset as u32..offset as u32 + bytes, written))
    })
}

/// The bytes that a step writes, with their form unless their size is another.
pub fn written(program: &Program<'_>, step: &Step) -> Option<(Range<u32>, Option<Form>)> {
    let (kind, bytes, _) = registers(program, step).find(|&(_, _, written)| written)?;
    Some((bytes, Form::of(kind)))
}

/// Turns what is live after a step into what is live before it.
pub fn step_back(program: &Program<'_>, function: &Function, step: &Step, live: &mut Live) {
    if let Some((bytes, _)) = written(program, step) {
        live.forget(bytes);
    }
    if step.is_call() {
        let window = step.operand(Kind::Window);
        live.forget(window..live.all().end);
        live.add(&program.functions[program.callee(step)].inputs, window);
    }
    if step.op().is_yield() {
        live.move_to_memory();
        // The state hash and a reload read these, live or not.
        let kept = record_at(program, step, |record: &Yield| (record.end, record.values));
        for pair in kept.chunks_exact(2) {
            live.need_in_memory(pair[0], program.bundle.get::<Type>(pair[1]).size);
        }
    }
    if program.shows_frame(step) {
        for root in record_at(program, step, |record: &Roots| (record.end, record.registers)) {
            live.need_in_memory(root & !3, 8);
        }
    }
    let in_memory = match step.returned() {
        Some(_) => matches!(function.result, Returned::Memory(_)),
        None => step.is_framed() && !step.is_call(),
    };
    // A loop's counter is read as well as written.
    let updates = step.instr.operand(Kind::Back).is_some();
    for (kind, bytes, _) in registers(program, step).filter(|&(_, _, written)| !written || updates)
    {
        match Form::of(kind).filter(|_| !in_memory) {
            None if step.gathered().is_some() && kind == Kind::InN => {
                Local::pieces(bytes).for_each(|piece| live.need(piece))
            }
            Some(form) => live.need(Local { form, offset: bytes.start }),
            None => live.need_in_memory(bytes.start, bytes.len() as u32),
        }
    }
}

/// The list of the record for this step, if it has one. `fields` gives a record's end and list.
fn record_at<R: Record>(
    program: &Program<'_>,
    step: &Step,
    fields: fn(&R) -> (u32, u32),
) -> Vec<u32> {
    let bundle = &program.bundle;
    let found = bundle.search::<R>(step.end).map(|index| fields(&bundle.get(index)));
    let list = found.filter(|&(end, _)| end == step.end).map_or(0, |(_, list)| list);
    bundle.list(list).collect()
}
