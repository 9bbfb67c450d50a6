//! Encodes a function's instructions, and notes where the linker has work to do.

use aego_vm::isa::Kind;

use super::{Compiled, Machine, Patch, Safepoint};

/// Replaces each jump's node by its distance. `labels` holds each node's first instruction.
pub fn resolve_jumps(code: &mut [Machine], labels: &[usize]) {
    let mut offsets = vec![0; code.len() + 1];
    for (index, machine) in code.iter().enumerate() {
        offsets[index + 1] = offsets[index] + machine.instr.op.size() as i64;
    }
    for (machine, end) in code.iter_mut().zip(&offsets[1..]) {
        for (kind, operand) in machine.instr.op.operands().iter().zip(&mut machine.instr.operands) {
            match kind {
                Kind::Ahead => *operand = offsets[labels[*operand as usize]] - end,
                Kind::Back => *operand = end - offsets[labels[*operand as usize]],
                _ => {}
            }
        }
    }
}

/// `None` if an operand does not fit.
pub fn encode(code: &[Machine], safepoints: &[Safepoint], mut out: Compiled) -> Option<Compiled> {
    out.code.reserve(code.len() * 10);
    out.starts.reserve(code.len());
    for machine in code {
        let start = out.code.len() as u32;
        machine.instr.encode(&mut out.code);
        let (mut at, end) = (start + 2, out.code.len() as u32);
        for (kind, value) in machine.instr.kinds_and_values() {
            match kind {
                Kind::Type | Kind::Import | Kind::Signal | Kind::Script | Kind::Callee => {
                    out.patches.push(Patch { at, end, kind, symbol: value as u32 });
                }
                Kind::Long if machine.is_text => {
                    out.patches.push(Patch { at, end, kind: Kind::Word, symbol: value as u32 });
                }
                _ if kind.width() == 2 && u16::try_from(value).is_err() => return None,
                Kind::Stride => out.largest_stride = out.largest_stride.max(value as u32),
                Kind::Saved => out.saved = out.saved.max(value as u32),
                _ => {}
            }
            at += kind.width() as u32;
        }
        out.starts.push(start);
        if out.lines.last().is_none_or(|last| last.1 != machine.at) {
            out.lines.push((start, machine.at));
        }
        let safepoint = machine.safepoint.map(|index| &safepoints[index as usize]);
        let is_needed = |each: &&Safepoint| each.kept.is_some() || !each.roots.is_empty();
        out.safepoints.extend(safepoint.filter(is_needed).map(|each| (end, each.clone())));
    }
    Some(out)
}
