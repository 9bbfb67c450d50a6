//! Turns jumps into Rust's loops and labelled blocks, leaving the blocks in their order.
//!
//! A jump back continues a loop, and a jump ahead breaks out of a labelled block that ends at its
//! target. A jump into the middle of a loop, as when a coroutine resumes, goes to the loop's head with its
//! target in the variable `goto`, and is sent on from there.

use std::collections::BTreeSet;

use super::code::Block;

/// The Rust compiler recurses for each level, so a function with more is interpreted.
const MAX_NESTING: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Ends just before that block.
    Before(usize),
    /// Begins at that block.
    Loop(usize),
}

/// A place that jumps: 0 for the function's entry, and `1 + index` for a block.
type Position = usize;

pub struct Structure {
    /// For each position, the scopes that open before it, and those that close after it, innermost first.
    pub opens: Vec<Vec<Scope>>,
    pub closes: Vec<Vec<Scope>>,
    /// For each block that heads a loop, the blocks that are reached by way of it.
    pub forwards: Vec<BTreeSet<usize>>,
    /// For each block, the head of the innermost loop that it is in but does not head.
    around: Vec<Option<usize>>,
}

impl Structure {
    pub fn find(blocks: &[Block], resumes: &[usize]) -> Option<Self> {
        let count = blocks.len();
        let jumps = || {
            let each = blocks.iter().enumerate();
            each.flat_map(|(from, block)| block.targets.iter().map(move |&to| (from, to)))
        };
        let mut lasts = vec![None; count];
        jumps().filter(|(from, to)| to <= from).for_each(|(from, to)| lasts[to] = Some(from));
        let around = nest_loops(&mut lasts)?;
        let (opens, closes) = (vec![Vec::new(); count + 1], vec![Vec::new(); count + 1]);
        let mut structure = Self { opens, closes, forwards: vec![BTreeSet::new(); count], around };

        let mut first_sources = vec![None::<Position>; count];
        let ahead = jumps().filter(|(from, to)| to > from).map(|(from, to)| (from + 1, to));
        for (mut from, to) in resumes.iter().map(|&to| (0, to)).chain(ahead) {
            loop {
                let stop = structure.first_stop(from, to);
                first_sources[stop] =
                    Some(first_sources[stop].map_or(from, |first| first.min(from)));
                if stop == to || !structure.forwards[stop].insert(to) {
                    break;
                }
                from = stop + 1;
            }
        }
        structure.place_scopes(&lasts, &first_sources).then_some(structure)
    }

    /// Where a jump ahead goes first: the head of the outermost loop that it enters, or its target.
    pub fn first_stop(&self, from: Position, to: usize) -> usize {
        let heads = std::iter::successors(self.around[to], |&head| self.around[head]);
        heads.take_while(|&head| head >= from).last().unwrap_or(to)
    }

    /// Goes backwards, since a scope's end is fixed and a labelled block may open earlier than it must.
    fn place_scopes(
        &mut self,
        lasts: &[Option<usize>],
        first_sources: &[Option<Position>],
    ) -> bool {
        let mut loops_ending = vec![Vec::new(); lasts.len() + 1];
        for (head, last) in lasts.iter().enumerate() {
            last.iter().for_each(|last| loops_ending[last + 1].push(head));
        }
        // Each with the latest position at which it may open.
        let mut open: Vec<(Scope, Position)> = Vec::new();
        for position in (0..=lasts.len()).rev() {
            let first = first_sources.get(position).copied().flatten();
            let loops = loops_ending[position].iter().map(|&head| (Scope::Loop(head), head + 1));
            for scope in
                first.map(|first| (Scope::Before(position), first)).into_iter().chain(loops)
            {
                self.closes[position].insert(0, scope.0);
                open.push(scope);
            }
            if open.len() > MAX_NESTING {
                return false;
            }
            while let Some((scope, _)) = open.pop_if(|(_, latest)| *latest >= position) {
                self.opens[position].push(scope);
            }
        }
        true
    }
}

/// Lengthens the loops, given by each head's last block, until none overlap without nesting. Gives
/// `Structure::around`.
fn nest_loops(lasts: &mut [Option<usize>]) -> Option<Vec<Option<usize>>> {
    let mut around = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    for block in 0..lasts.len() {
        while open.pop_if(|head| lasts[*head] < Some(block)).is_some() {}
        around.push(open.last().copied());
        if lasts[block].is_some() {
            open.iter().for_each(|&head| lasts[head] = lasts[head].max(lasts[block]));
            open.push(block);
        }
        if open.len() > MAX_NESTING {
            return None;
        }
    }
    Some(around)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The scopes around each position, outermost first.
    fn scopes(structure: &Structure) -> Vec<Vec<Scope>> {
        let mut open = Vec::new();
        let mut around = Vec::new();
        for (opens, closes) in structure.opens.iter().zip(&structure.closes) {
            open.extend(opens.iter().rev());
            around.push(open.clone());
            closes.iter().for_each(|scope| assert!(open.pop() == Some(*scope)));
        }
        assert!(open.is_empty());
        around
    }

    #[test]
    fn every_jump_of_any_graph_has_its_scope() {
        let mut state = 1u64;
        let mut below = |limit: usize| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            (state >> 33) as usize % limit
        };
        for _ in 0..2000 {
            let count = 1 + below(14);
            let mut some_blocks = |most| (0..below(most)).map(|_| below(count)).collect::<Vec<_>>();
            let block = |_| Block { steps: 0..0, targets: some_blocks(3), falls_through: true };
            let blocks: Vec<_> = (0..count).map(block).collect();
            let resumes = some_blocks(3);
            let structure = Structure::find(&blocks, &resumes).unwrap();
            let around = scopes(&structure);
            let targets = [&resumes].into_iter().chain(blocks.iter().map(|block| &block.targets));
            for (source, to) in
                targets.enumerate().flat_map(|(from, all)| all.iter().map(move |&to| (from, to)))
            {
                if to < source {
                    assert!(around[source].contains(&Scope::Loop(to)));
                    assert!(structure.opens[to + 1].contains(&Scope::Loop(to)));
                    continue;
                }
                let mut from = source;
                loop {
                    let stop = structure.first_stop(from, to);
                    assert!(around[from].contains(&Scope::Before(stop)));
                    assert!(structure.closes[stop].last() == Some(&Scope::Before(stop)));
                    if stop == to {
                        break;
                    }
                    assert!(structure.forwards[stop].contains(&to));
                    from = stop + 1;
                }
            }
        }
    }
}
