//! From the typed tree to the IR. Inlining, unrolling and loop inversion happen here, because on the
//! tree each is only a matter of lowering the same code again, and constants flow into it at once.

mod call;
mod condition;
mod expr;
mod flow;
mod inline;
mod intrinsic;
mod loops;
mod place;
mod stmt;
mod survey;
mod variables;

use aego_vm::isa::Op;
use aego_vm::types::argument_size;
use hashbrown::HashMap;

use self::flow::{Label, PendingLabel};
pub use self::survey::{Survey, Surveys};
use self::variables::Variables;
use super::ir::{Block, Class, Code, Func, Inst, Location, Origin, Value, Values};
use super::layout::Layouts;
use crate::hir::{Body, Function, ItemId, Program, Role, Type};

#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub fold: bool,
    /// Whether to trade size for speed.
    pub grow: bool,
    /// The loops whose first pass is written out, sorted.
    pub peel: &'a [Origin],
}

/// The function being compiled, or a call that is being inlined into it.
struct Frame<'a> {
    id: ItemId,
    body: &'a Body,
    script: Option<ItemId>,
    /// The `ScriptRef` whose method this is, unless it is the running instance's.
    this: Option<Value>,
    /// The first variable of each local that is in scope.
    locals: Vec<Option<u32>>,
    exit: Exit,
    break_to: Option<Label>,
    continue_to: Option<Label>,
}

/// What `return` does.
#[derive(Clone, Copy)]
enum Exit {
    Return,
    /// Sets the variables from this one on, and jumps.
    Store(usize, Label),
    /// Jumps to the first label if the result is true, else to the second.
    Branch(Label, Label),
}

struct Lowering<'a, 'b> {
    program: &'a Program,
    layouts: &'b mut Layouts<'a>,
    surveys: &'b mut Surveys,
    policy: Policy<'b>,
    func: Func,
    frame: Frame<'a>,
    /// The functions of the frames around `frame`, outermost first.
    callers: Vec<ItemId>,
    variables: Variables,
    labels: Vec<PendingLabel>,
    reachable: bool,
    at: Location,
    classes: HashMap<place::Memory, Class>,
    /// One bit for each class in which a single lane has been stored.
    lane_stores: u64,
    loop_depth: u32,
    /// How many more tree nodes inlining and unrolling may add.
    allowance: u32,
    /// How deep the native stack is, in statements and expressions.
    nesting: u32,
}

impl<'a> Frame<'a> {
    fn new(id: ItemId, function: &'a Function, this: Option<Value>, exit: Exit) -> Self {
        let script = function.script.map(|index| ItemId { index, ..id });
        let (body, locals) = (&*function.body, vec![None; function.body.locals.len()]);
        Frame { id, body, script, this, locals, exit, break_to: None, continue_to: None }
    }
}

pub fn lower(id: ItemId, layouts: &mut Layouts, surveys: &mut Surveys, policy: Policy) -> Func {
    let program = layouts.program;
    let function = program.function(id);
    let mut lowering = Lowering {
        program,
        layouts,
        surveys,
        policy,
        func: Func::default(),
        frame: Frame::new(id, function, None, Exit::Return),
        callers: Vec::new(),
        variables: Variables::default(),
        labels: Vec::new(),
        reachable: true,
        at: Location::default(),
        classes: HashMap::new(),
        lane_stores: 0,
        loop_depth: 0,
        allowance: inline::allowance(function),
        nesting: 0,
    };
    let file = &program.package(id.package).files[function.decl.file as usize];
    lowering.at.line = file.line(function.decl.span.start);
    lowering.function(function);
    lowering.func
}

impl Lowering<'_, '_> {
    fn function(&mut self, function: &Function) {
        self.func.insts.reserve(function.body.exprs.len() * 2 + 8);
        self.func.blocks.push(Block { operations: 1, units: 1, ..Block::default() });
        let (mut offset, mut params) = (0, Vec::new());
        for param in &function.params {
            let layout = self.layouts.of(param.ty);
            let leaves = layout.leaves.iter().map(|leaf| {
                self.emit(Inst::new(Code::Param, leaf.ty, &[]).imm(&[offset + leaf.offset as i64]))
            });
            params.push(leaves.collect::<Values>());
            offset += argument_size(layout.size as usize) as i64;
        }
        self.body(&params);
        let end = if function.result == Type::VOID { Op::Return } else { Op::MissingReturn };
        self.finish(Inst::op(end, Type::VOID, &[]), &[]);
    }

    /// Lowers the current frame's body.
    fn body(&mut self, params: &[Values]) {
        for (local, values) in params.iter().enumerate() {
            self.frame.locals[local] = Some(self.variables.push(values) as u32);
        }
        let body = self.frame.body;
        self.statements(&body.block);
        self.at.line = body.end_line;
    }

    fn in_coroutine(&self) -> bool {
        let outermost = self.callers.first().unwrap_or(&self.frame.id);
        self.program.function(*outermost).role == Role::Coroutine
    }

    fn own_script(&self) -> ItemId {
        self.frame.script.expect("only methods use the running instance")
    }
}
