//! Every variable's current value. Each jump takes a copy, so copies share what they have in common:
//! the values lie in chunks, and the chunks on shelves.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::backend::ir::{Value, Values};

const CHUNK: usize = 32;
const CHUNKS_PER_SHELF: usize = 64;
const SHELF: usize = CHUNK * CHUNKS_PER_SHELF;

type Chunk = Rc<[Value; CHUNK]>;
type Shelf = Rc<SmallVec<[Chunk; 2]>>;

#[derive(Clone, Default)]
pub struct Variables {
    shelves: SmallVec<[Shelf; 2]>,
    /// How many are in scope.
    pub len: usize,
}

impl Variables {
    fn chunk(&self, index: usize) -> &Chunk {
        &self.shelves[index / SHELF][index % SHELF / CHUNK]
    }

    pub fn get(&self, index: usize) -> Value {
        self.chunk(index)[index % CHUNK]
    }

    pub fn set(&mut self, index: usize, value: Value) {
        self.shelves.resize_with(self.shelves.len().max(index / SHELF + 1), Rc::default);
        let (shelf, chunk) =
            (Rc::make_mut(&mut self.shelves[index / SHELF]), index % SHELF / CHUNK);
        shelf.resize_with(shelf.len().max(chunk + 1), Rc::default);
        Rc::make_mut(&mut shelf[chunk])[index % CHUNK] = value;
    }

    /// Adds variables, and gives the index of the first.
    pub fn push(&mut self, values: &[Value]) -> usize {
        let first = self.len;
        self.len += values.len();
        (first..).zip(values).for_each(|(index, &value)| self.set(index, value));
        first
    }

    pub fn range(&self, first: usize, count: usize) -> Values {
        (first..first + count).map(|index| self.get(index)).collect()
    }

    /// Those of the first `count` that have another value in one of `others`.
    pub fn differences<'a>(
        &self,
        others: impl Iterator<Item = &'a Self> + Clone,
        count: usize,
    ) -> Vec<usize> {
        let all = |same: &dyn Fn(&Self) -> bool| others.clone().all(same);
        let within = |first: usize, size: usize| first..count.min(first + size);
        let shelves = (0..count).step_by(SHELF);
        shelves
            .filter(|&at| {
                !all(&|other| Rc::ptr_eq(&other.shelves[at / SHELF], &self.shelves[at / SHELF]))
            })
            .flat_map(|at| within(at, SHELF).step_by(CHUNK))
            .filter(|&at| !all(&|other| Rc::ptr_eq(other.chunk(at), self.chunk(at))))
            .flat_map(|at| within(at, CHUNK))
            .filter(|&at| !all(&|other| other.get(at) == self.get(at)))
            .collect()
    }
}
