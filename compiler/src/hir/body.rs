//! Function bodies.
//!
//! Operands are evaluated left to right, in the order in which they are listed. Operator chains and `else if`
//! chains are flat, so the tree is never deeper than [`crate::limits::NESTING`].

use super::*;

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// The parameters, then every other local. Each declaration has its own entry.
    pub locals: Vec<Local>,
    /// May hold entries that nothing refers to, left behind by constant folding.
    pub exprs: Vec<Expr>,
    pub block: Block,
    /// The line of the closing brace.
    pub end_line: u32,
}

impl std::ops::Index<ExprId> for Body {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id.index()]
    }
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: Name,
    pub ty: Type,
}

/// The locals declared in a block end with it.
pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub struct Stmt {
    /// Where the statement begins, from 1.
    pub line: u32,
    pub kind: StmtKind,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    /// Declares a local. `var x T` has the zero constant as its value.
    Let(LocalId, ExprId),
    /// Evaluates the place's operands, then the value, and checks bounds or nil last.
    Assign(Place, ExprId),
    /// `place op= value`, `++` and `--`: reads and checks the place before evaluating the value.
    Update(Place, BinOp, ExprId),
    /// A call, whose result is dropped.
    Expr(ExprId),
    Block(Block),
    /// The first arm whose condition holds, else the last block.
    If(Vec<Arm>, Block),
    For(Box<Loop>),
    Switch(Box<Switch>),
    Return(Option<ExprId>),
    /// Leaves the innermost loop or switch.
    Break,
    Continue,
    Yield(Yield),
}

#[derive(Clone, Debug)]
pub struct Arm {
    pub line: u32,
    pub condition: ExprId,
    pub block: Block,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub init: Option<Stmt>,
    pub condition: Option<ExprId>,
    pub post: Option<Stmt>,
    pub block: Block,
}

#[derive(Clone, Debug)]
pub struct Switch {
    /// Of any comparable type; evaluated once.
    pub tag: ExprId,
    pub cases: Vec<Case>,
    pub default: Option<Block>,
}

#[derive(Clone, Debug)]
pub struct Case {
    /// Evaluated in order until one equals the tag. They need not be constant.
    pub values: Vec<ExprId>,
    pub block: Block,
}

#[derive(Clone, Copy, Debug)]
pub enum Yield {
    /// Also `yield nil`.
    NextFrame,
    Seconds(ExprId),
    Frames(ExprId),
    Fixed(ExprId),
    Coroutine(ExprId),
    /// An awaitable host handle; the expression's type says which.
    Handle(ExprId),
}

/// Something assignable: a root, then a path into its value.
#[derive(Clone, Debug)]
pub struct Place {
    pub root: Root,
    pub root_ty: Type,
    /// Field or lane indices, outermost first, as in [`ExprKind::Part`].
    pub path: Vec<u32>,
    /// The type at the end of the path.
    pub ty: Type,
}

#[derive(Clone, Copy, Debug)]
pub enum Root {
    Local(LocalId),
    /// A field of the running instance.
    Field(u32),
    Element {
        slice: ExprId,
        index: ExprId,
    },
    /// A field of the script that `target`, a `ScriptRef`, points to.
    RefField {
        target: ExprId,
        field: u32,
    },
    /// A component's field. With a path, it is read, changed and written back.
    HostField {
        target: ExprId,
        get: HostFnId,
        set: HostFnId,
    },
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub ty: Type,
    pub kind: ExprKind,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Const(Const),
    Local(LocalId),
    /// A field of the running instance, by its index in `Script::fields`.
    Field(u32),
    /// The running instance's `node`.
    Node,
    /// A field of a struct or transform, or a lane of a vector, by its index in [`Program::parts`].
    Part(ExprId, u32),
    Element {
        slice: ExprId,
        index: ExprId,
    },
    /// A field read through a `ScriptRef`.
    RefField {
        target: ExprId,
        field: u32,
    },
    /// `-x` on an int, float or vector.
    Negate(ExprId),
    Not(ExprId),
    /// `((first op a) op b) …`, with at least one link.
    Chain(ExprId, Vec<Link>),
    /// `a && b && …`
    And(Vec<ExprId>),
    /// `a || b || …`
    Or(Vec<ExprId>),
    /// `a + b + …` on strings.
    Concat(Vec<ExprId>),
    /// To this expression's type, from a different one: int ↔ float, int ↔ enum, or bool, int or float → string.
    Convert(ExprId),
    /// A struct, transform or vector, as (part, value) in source order. Parts not listed are zero.
    Composite(Vec<(u32, ExprId)>),
    /// A slice literal; it may be empty.
    Slice(Vec<ExprId>),
    /// Of a string or slice.
    Len(ExprId),
    Append(ExprId, Vec<ExprId>),
    /// A package function, or a method of the running instance.
    Call(ItemId, Vec<ExprId>),
    /// A method called through a `ScriptRef`, which is the first argument.
    RefCall(ItemId, Vec<ExprId>),
    /// A host function, method or field read. A receiver is the first argument.
    HostCall(HostFnId, Vec<ExprId>),
    /// Starts a coroutine of the running instance.
    Start(ItemId, Vec<ExprId>),
    /// Emits a signal of the running instance, by its index in `Script::signals`.
    Emit(u32, Vec<ExprId>),
    Connect(Box<Connect>),
    /// `node.Get<T>()`.
    GetComponent(ExprId, ComponentId),
    /// `node.Has<T>()`.
    HasComponent(ExprId, ComponentId),
    /// `node.GetScript<T>()`.
    GetScript(ExprId, ItemId),
    Stop(ExprId),
    Running(ExprId),
    Disconnect(ExprId),
    Connected(ExprId),
}

/// One step of a [`ExprKind::Chain`].
///
/// Both operands have one type, except in `vector * float`, `float * vector` and `vector / float`.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub op: BinOp,
    pub right: ExprId,
    /// The type of the chain so far, this step included.
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinOp {
    /// On strings only in [`StmtKind::Update`].
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Debug)]
pub struct Connect {
    pub signal: SignalSource,
    /// The `ScriptRef` whose method handles the signal; `None` for the running instance.
    pub owner: Option<ExprId>,
    pub handler: ItemId,
}

#[derive(Clone, Copy, Debug)]
pub enum SignalSource {
    /// Of the running instance, by its index in `Script::signals`.
    Own(u32),
    /// Of the script behind a `ScriptRef`.
    Script(ExprId, u32),
    /// Of a component or handle.
    Host(ExprId, HostSignalId),
}
