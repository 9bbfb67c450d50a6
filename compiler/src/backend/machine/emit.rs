//! Turns IR with registers into VM instructions, and lists what is live where the heap can move.

use aego_vm::isa::{Kind, Op};
use smallvec::SmallVec;

use super::liveness::{Liveness, crossed};
use super::registers::Frame;
use super::{Machine, Safepoint};
use crate::backend::ir::{BlockId, Code, Effect, Func, Inst, Value};
use crate::backend::layout::{Layouts, is_handle, is_record};

/// A block of the IR, or the moves on an edge. The first nodes are the blocks, in order.
pub struct Node {
    pub code: Vec<Machine>,
    pub exit: Exit,
}

pub enum Exit {
    /// Its code ends with a return.
    Stop,
    Goto(usize),
    /// A `Loop` to that header.
    Back(Machine, usize),
    /// A conditional jump, where it leads when taken, and where otherwise.
    Test(Machine, [usize; 2]),
    /// A `Switch`, its entries, and its default.
    Table(Machine, Vec<usize>, usize),
}

pub struct Emitted {
    pub nodes: Vec<Node>,
    pub safepoints: Vec<Safepoint>,
    /// Bytes of the frame that are used.
    pub extent: u32,
}

pub struct Emitter<'a> {
    pub func: &'a Func,
    pub frame: &'a Frame,
    pub code: Vec<Machine>,
    pub extent: u32,
    safepoints: Vec<Safepoint>,
    /// How many of them have been emitted.
    passed: usize,
}

fn is_safepoint(inst: &Inst) -> bool {
    inst.effect == Effect::Anything || inst.effect == Effect::ALLOCATES
}

pub fn emit(func: &Func, frame: &Frame, live: &Liveness, layouts: &mut Layouts) -> Emitted {
    let safepoints = live_across(func, frame, live, layouts);
    let mut emitter =
        Emitter { func, frame, code: Vec::new(), extent: frame.end, safepoints, passed: 0 };
    // The moves for phis end the predecessor if it leads nowhere else, or else get their own node.
    let (mut edges, mut tails) = (Vec::new(), vec![Vec::new(); func.blocks.len()]);
    let mut detours = hashbrown::HashMap::<(BlockId, BlockId), usize>::new();
    for (id, block) in func.blocks.iter().enumerate().filter(|(_, block)| !block.phis.is_empty()) {
        for (index, pred) in block.preds().enumerate() {
            emitter.enter(&block.phis, index, func[func.blocks[pred].end()].at);
            let code = std::mem::take(&mut emitter.code);
            if func.blocks[pred].succs.len() == 1 {
                tails[pred] = code;
            } else if !code.is_empty() {
                detours.insert((pred, id), func.blocks.len() + edges.len());
                edges.push(Node { code, exit: Exit::Goto(id) });
            }
        }
    }
    let mut nodes = Vec::with_capacity(func.blocks.len() + edges.len());
    for ((id, block), tail) in func.blocks.iter().enumerate().zip(tails) {
        let target = |exit: u32| {
            let succ = block.succs[exit as usize] as usize;
            detours.get(&(id, succ)).copied().unwrap_or(succ)
        };
        let (&last, body) = block.insts.split_last().expect("a block ends with a jump");
        emitter.code.reserve(body.len() + tail.len());
        body.iter().for_each(|&value| emitter.value(value, layouts));
        emitter.code.extend(tail);
        let Inst { imm: [first, table, _], at, .. } = func[last];
        let exit = match (func[last].opcode(), block.succs.len()) {
            (_, 0) => {
                emitter.value(last, layouts);
                Exit::Stop
            }
            (_, 1) if target(0) <= id => {
                Exit::Back(Machine::new(Op::Loop, &[0, first], at), target(0))
            }
            (_, 1) => Exit::Goto(target(0)),
            (Some(Op::Switch), _) => {
                let entries: Vec<_> =
                    func.tables[table as usize].iter().map(|&e| target(e)).collect();
                let tag = emitter.register(func[last].args[0]).into();
                let switch = Machine::new(Op::Switch, &[tag, first, entries.len() as i64], at);
                Exit::Table(switch, entries, target(0))
            }
            _ => Exit::Test(emitter.instruction(last, layouts), [target(0), target(1)]),
        };
        nodes.push(Node { code: std::mem::take(&mut emitter.code), exit });
    }
    nodes.append(&mut edges);
    Emitted { nodes, safepoints: emitter.safepoints, extent: emitter.extent }
}

/// Adds the registers of the strings and slices in a value that lies at `register`.
fn add_roots(roots: &mut Vec<u32>, inst: &Inst, register: u32, layouts: &mut Layouts) {
    if is_handle(inst.ty) {
        roots.push(register);
    } else if is_record(inst.ty) {
        roots.extend(layouts.of(inst.ty).handles.iter().map(|offset| register + offset));
    }
}

/// For each safepoint in order, what is live both before and after it.
fn live_across(
    func: &Func,
    frame: &Frame,
    live: &Liveness,
    layouts: &mut Layouts,
) -> Vec<Safepoint> {
    let (mut safepoints, mut positions) = (Vec::new(), Vec::new());
    let (mut yields, mut yield_positions) = (Vec::new(), Vec::new());
    for (_, value) in func.values().filter(|&(_, value)| is_safepoint(&func[value])) {
        if func[value].is_yield() {
            yields.push(safepoints.len());
            yield_positions.push(live.positions[value.index()]);
        }
        positions.push(live.positions[value.index()]);
        safepoints
            .push(Safepoint { roots: Vec::new(), kept: func[value].is_yield().then(Vec::new) });
    }
    for &value in live.values.iter().filter(|_| !positions.is_empty()) {
        let (inst, register) = (&func[value], frame.register(func, value));
        let mut roots = Vec::new();
        add_roots(&mut roots, inst, register, layouts);
        for range in live.ranges(value) {
            if !roots.is_empty() {
                safepoints[crossed(&positions, range)]
                    .iter_mut()
                    .for_each(|s| s.roots.extend(&roots));
            }
            for &index in &yields[crossed(&yield_positions, range)] {
                safepoints[index].kept.get_or_insert_default().push((register, inst.ty));
            }
        }
    }
    safepoints
}

impl Emitter<'_> {
    pub fn register(&self, value: Value) -> u32 {
        self.frame.register(self.func, value)
    }

    fn value(&mut self, value: Value, layouts: &mut Layouts) {
        let inst = &self.func[value];
        match inst.code {
            Code::Copy => self.put(self.register(value), inst.args[0], inst.at),
            Code::Insert => {
                self.put(self.register(value), inst.args[0], inst.at);
                self.put(self.register(value) + inst.imm[0] as u32, inst.args[1], inst.at);
            }
            Code::Op(_) => {
                let machine = self.instruction(value, layouts);
                self.code.push(machine);
            }
            _ => {}
        }
    }

    /// Puts an instruction's last arguments side by side, and gives where they begin.
    fn window(&mut self, user: Value) -> u32 {
        let inst = &self.func[user];
        let Some(window) = &inst.window else { return 0 };
        let args =
            || inst.args[inst.plain_args()..].iter().copied().zip(window.offsets.iter().copied());
        let mut starts = args().map(|(arg, offset)| {
            self.register(arg).checked_sub(offset).filter(|_| !self.func[arg].is_constant())
        });
        // They may lie so already, as the fields of a struct that a call gave do.
        let found =
            starts.next().unwrap_or(Some(0)).filter(|&first| starts.all(|s| s == Some(first)));
        let start = found
            .filter(|_| inst.effect != Effect::Anything)
            .unwrap_or(self.frame.windows[user.index()]);
        args().for_each(|(arg, offset)| self.put(start + offset, arg, inst.at));
        self.extent = self.extent.max(start + window.bytes);
        start
    }

    /// Emits the moves that an instruction needs, and gives the instruction.
    fn instruction(&mut self, value: Value, layouts: &mut Layouts) -> Machine {
        let (func, inst) = (self.func, &self.func[value]);
        let op = inst.opcode().expect("it is a VM instruction");
        let (start, plain) = (self.window(value), &inst.args[..inst.plain_args()]);
        let mut safepoint = None;
        if is_safepoint(inst) {
            safepoint = Some(self.passed);
            self.passed += 1;
            let roots = &mut self.safepoints[self.passed - 1].roots;
            let offsets = inst.window.iter().flat_map(|window| &window.offsets);
            let registers = plain.iter().map(|&arg| self.frame.register(func, arg));
            for (&arg, register) in
                inst.args.iter().zip(registers.chain(offsets.map(|o| start + o)))
            {
                if !matches!(op, Op::Call | Op::CallRef) {
                    add_roots(roots, &func[arg], register, layouts);
                }
            }
            roots.sort_unstable();
            roots.dedup();
        }
        let (mut args, mut imm) = (plain.iter(), inst.imm.iter());
        let operand = |kind: &Kind| match kind {
            Kind::Out4
            | Kind::Out8
            | Kind::Out16
            | Kind::OutN
            | Kind::Result
            | Kind::HostResult => self.register(value).into(),
            Kind::ViewOut | Kind::PlaceOut => self.register(value).into(),
            Kind::In4 | Kind::In8 | Kind::In16 | Kind::InN | Kind::ViewIn | Kind::PlaceIn => {
                args.next().map_or(start, |&arg| self.register(arg)).into()
            }
            Kind::Window | Kind::HostArgs => start.into(),
            Kind::Bytes => match (&inst.window, plain.last()) {
                (Some(window), _) => window.bytes.into(),
                (_, Some(&stored)) if inst.size == 0 => func[stored].size.into(),
                _ => inst.size.into(),
            },
            Kind::Saved => {
                let kept = safepoint
                    .iter()
                    .flat_map(|&index| self.safepoints[index].kept.iter().flatten());
                let end = kept.map(|&(register, ty)| register + layouts.size(ty)).max();
                end.unwrap_or(0).next_multiple_of(8).into()
            }
            Kind::Ahead => 0,
            _ => imm.next().copied().unwrap_or(0),
        };
        let operands: SmallVec<[i64; 6]> = op.operands().iter().map(operand).collect();
        Machine {
            safepoint: safepoint.map(|index| index as u32),
            ..Machine::new(op, &operands, inst.at)
        }
    }
}
