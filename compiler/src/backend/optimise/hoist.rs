//! Moves what is the same in every pass of a loop to before the loop.

use crate::backend::analysis::{Dominators, Loop, Loops};
use crate::backend::ir::{Code, Func, Origin};

/// Each hoisted value holds a register for the whole loop.
pub const MOST_PER_LOOP: usize = 200;

/// Says whether anything moved.
pub fn hoist(func: &mut Func, loops: &Loops) -> bool {
    if loops.all.is_empty() {
        return false;
    }
    let (mut homes, mut taken) = (func.homes(), vec![0; func.blocks.len()]);
    for block in 0..func.blocks.len() {
        let Some(innermost) = loops.innermost(block) else { continue };
        // What may fault can move only while it is the first thing to be seen in a pass.
        let mut is_first = block == innermost.header;
        let mut insts = std::mem::take(&mut func.blocks[block].insts);
        insts.retain(|&value| {
            let inst = &func.insts[value.index()];
            let levels = match inst.effect {
                _ if !matches!(inst.code, Code::Op(_) | Code::Part) => 0,
                effect if effect.is_silent() => usize::MAX,
                effect => usize::from(is_first && effect.is_repeatable()),
            };
            let newest = inst.args.iter().map(|arg| homes[arg.index()] as usize).max().unwrap_or(0);
            let reads = inst.effect.reads().map_or(0, |class| 1 << class);
            // A value that is kept across a yield makes every sleeping coroutine larger.
            let can_leave = |each: &&Loop| {
                newest < each.header
                    && each.kills & reads == 0
                    && !each.yields
                    && taken[each.preheader] < MOST_PER_LOOP
            };
            let Some(left) = loops.around(block).take(levels).take_while(can_leave).last() else {
                is_first &= inst.effect.is_silent();
                return true;
            };
            func.blocks[left.preheader].append(value);
            homes[value.index()] = left.preheader as u32;
            taken[left.preheader] += 1;
            false
        });
        func.blocks[block].insts = insts;
    }
    taken.iter().any(|&count| count > 0)
}

/// The innermost loops in which every pass repeats a check, such as that of `rows[y]`, that could
/// not move. With the first pass written out before the loop, its result serves all the others.
pub fn worth_peeling(func: &Func, loops: &Loops) -> Vec<Origin> {
    if loops.all.is_empty() {
        return Vec::new();
    }
    let (homes, dominators) = (func.homes(), Dominators::find(func));
    let mut is_outer = vec![false; loops.all.len()];
    loops.all.iter().filter_map(|each| each.parent).for_each(|parent| is_outer[parent] = true);
    let found = func.values().filter_map(|(block, value)| {
        let (each, inst) =
            (&loops.all[loops.of_block[block].filter(|&id| !is_outer[id])?], &func[value]);
        let repeats = inst.effect.is_repeatable()
            && !inst.effect.is_silent()
            && !each.yields
            && inst.effect.reads().is_none_or(|class| each.kills >> class & 1 == 0)
            && inst.args.iter().all(|arg| (homes[arg.index()] as usize) < each.header)
            && dominators.dominates(block, each.latch);
        repeats.then_some(func.blocks[each.header].origin)
    });
    let mut found: Vec<_> = found.collect();
    found.sort_unstable();
    found
}
