//! Loops, dominators and versions of memory. Each takes one pass, as blocks are in source order.

use super::ir::{BlockId, CLASS_COUNT, Class, Effect, Func};

pub struct Loop {
    pub preheader: BlockId,
    pub header: BlockId,
    pub latch: BlockId,
    pub parent: Option<usize>,
    pub depth: u32,
    /// One bit for each class that it may change.
    pub kills: u64,
    pub yields: bool,
}

/// A loop holds the blocks that can reach its latch: not those on the way to a `break` or `return`.
pub struct Loops {
    /// Inner loops come before the loops around them.
    pub all: Vec<Loop>,
    /// The innermost loop of each block.
    pub of_block: Vec<Option<usize>>,
}

impl Loops {
    pub fn find(func: &Func) -> Loops {
        let (mut all, mut of_block) = (Vec::<Loop>::new(), vec![None; func.blocks.len()]);
        for header in (0..func.blocks.len()).rev() {
            let Some(latch) = func.latch(header) else { continue };
            let (id, preheader) = (all.len(), func.blocks[header].preds[0] as BlockId);
            let (mut kills, mut yields, mut pending) = (0, false, vec![latch]);
            while let Some(block) = pending.pop() {
                let Some(mut inner) = of_block[block] else {
                    of_block[block] = Some(id);
                    for &value in &func.blocks[block].insts {
                        kills |= func[value].effect.kills();
                        yields |= func[value].is_yield();
                    }
                    pending.extend(func.blocks[block].preds().filter(|_| block != header));
                    continue;
                };
                while let Some(parent) = all.get(inner).and_then(|inner| inner.parent) {
                    inner = parent;
                }
                if let Some(inner) = all.get_mut(inner) {
                    inner.parent = Some(id);
                    (kills, yields) = (kills | inner.kills, yields | inner.yields);
                    pending.push(inner.preheader);
                }
            }
            all.push(Loop { preheader, header, latch, parent: None, depth: 1, kills, yields });
        }
        for id in (0..all.len()).rev() {
            all[id].depth += all[id].parent.map_or(0, |parent| all[parent].depth);
        }
        Loops { all, of_block }
    }

    /// The loops around a block, innermost first.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = &Loop> {
        std::iter::successors(self.of_block[block], |&id| self.all[id].parent)
            .map(|id| &self.all[id])
    }

    pub fn innermost(&self, block: BlockId) -> Option<&Loop> {
        self.around(block).next()
    }

    pub fn depth(&self, block: BlockId) -> u32 {
        self.innermost(block).map_or(0, |each| each.depth)
    }
}

pub struct Dominators {
    /// Each block's number in a walk of the tree, and the size of its subtree.
    spans: Vec<(u32, u32)>,
    /// The nearest dominator of each block.
    pub parents: Vec<BlockId>,
}

/// The nearest block that dominates both.
pub fn meet(parents: &[BlockId], mut a: BlockId, mut b: BlockId) -> BlockId {
    while a != b {
        (a, b) = (parents[a.max(b)], a.min(b));
    }
    a
}

impl Dominators {
    pub fn find(func: &Func) -> Dominators {
        let count = func.blocks.len();
        let mut parents = vec![0; count];
        for block in 1..count {
            // From the last predecessor back, a long `else if` chain is climbed only once.
            let forward = func.blocks[block].preds().rev().filter(|&pred| pred < block);
            parents[block] = forward.reduce(|a, b| meet(&parents, a, b)).unwrap_or(0);
        }
        let mut spans = vec![(0, 1); count];
        (1..count).rev().for_each(|block| spans[parents[block]].1 += spans[block].1);
        let mut next = vec![1; count];
        for block in 1..count {
            spans[block].0 = next[parents[block]];
            next[parents[block]] += spans[block].1;
            next[block] = spans[block].0 + 1;
        }
        Dominators { spans, parents }
    }

    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        self.spans[b].0.wrapping_sub(self.spans[a].0) < self.spans[a].1
    }
}

/// Numbers the states of each class of memory, for a pass that visits all code in order. Where one
/// point dominates another and the numbers are equal, nothing between them changes that class.
pub struct Versions {
    states: Vec<[u32; CLASS_COUNT]>,
    /// The state at the end of each block so far. Blocks that change nothing share one.
    ends: Vec<usize>,
    current: usize,
    /// Whether the current state is this block's alone.
    is_own: bool,
    last: u32,
}

impl Versions {
    pub fn new(func: &Func) -> Versions {
        let (states, ends) = (vec![[0; CLASS_COUNT]], Vec::with_capacity(func.blocks.len()));
        Versions { states, ends, current: 0, is_own: false, last: 0 }
    }

    pub fn enter(&mut self, func: &Func, loops: &Loops, block: BlockId) {
        let mut preds = func.blocks[block].preds().filter(|&pred| pred < block);
        let first = preds.next().map_or(0, |pred| self.ends[pred]);
        let mut kills = loops.innermost(block).filter(|l| l.header == block).map_or(0, |l| l.kills);
        for other in preds.map(|pred| self.ends[pred]).filter(|&other| other != first) {
            for (class, (a, b)) in self.states[first].iter().zip(&self.states[other]).enumerate() {
                kills |= u64::from(a != b) << class;
            }
        }
        (self.current, self.is_own) = (first, false);
        self.ends.push(first);
        self.kill(kills);
    }

    pub fn apply(&mut self, effect: Effect) {
        self.kill(effect.kills());
    }

    fn kill(&mut self, mut classes: u64) {
        if classes != 0 && !std::mem::replace(&mut self.is_own, true) {
            self.states.push(self.states[self.current]);
            self.current = self.states.len() - 1;
            self.ends.pop();
            self.ends.push(self.current);
        }
        self.last += 1;
        while classes != 0 {
            self.states[self.current][classes.trailing_zeros() as usize] = self.last;
            classes &= classes - 1;
        }
    }

    pub fn after(&self, block: BlockId, class: Class) -> u32 {
        self.states[self.ends[block]][usize::from(class)]
    }

    pub fn of(&self, class: Class) -> u32 {
        self.states[self.current][usize::from(class)]
    }
}
