//! Expressions. Each gives the leaves of its value.

use aego_vm::isa::{MAX_PARTS, Op, Part};
use aego_vm::num;
use smallvec::smallvec;

use super::Lowering;
use super::place::sized;
use crate::backend::ir::{Code, Effect, Inst, Value, Values};
use crate::backend::symbol::{Import, Symbol};
use crate::hir::*;

/// Further elements of a literal are appended, so that it needs no more registers than this.
const MOST_LITERAL_BYTES: u32 = 512;
/// Longer constants are not joined with their neighbours, which would copy them.
const MOST_JOINED_BYTES: usize = 256;

impl Lowering<'_, '_> {
    pub fn expr(&mut self, id: ExprId) -> Values {
        use ExprKind::*;
        let expr = &self.frame.body[id];
        if !self.reachable {
            return self.zero(expr.ty);
        }
        self.block().operations += 1;
        self.nesting += 1;
        let values = match &expr.kind {
            Const(value) => self.constant(value, expr.ty),
            Local(_) | Field(_) | Node | Part(..) | Element { .. } | RefField { .. } => {
                self.read(id)
            }
            Chain(first, links) => self.chain(*first, links),
            And(operands) => self.logic(operands, true),
            Or(operands) => self.logic(operands, false),
            Composite(parts) => self.composite(expr.ty, parts),
            Call(..) | RefCall(..) => self.script_call(id, None).unwrap_or_default(),
            HostCall(function, args) => self.host_expr(*function, args),
            _ => smallvec![self.single(id)],
        };
        self.nesting -= 1;
        values
    }

    /// The expressions that have one leaf at most.
    fn single(&mut self, id: ExprId) -> Value {
        use ExprKind::*;
        let Expr { ty, ref kind } = self.frame.body[id];
        let (op, operand, effect) = match *kind {
            Concat(_) | Convert(_) if ty == Type::STRING => return self.concat(None, id),
            Slice(ref items) => return self.slice_literal(ty, items),
            Append(slice, ref items) => return self.append_all(slice, items),
            Start(function, ref args) => return self.start(function, args),
            Emit(signal, ref args) => return self.emit_signal(signal, args),
            Connect(ref connect) => return self.connect(connect),
            GetComponent(node, id) => return self.lookup(Import::GetComponent(id), node, ty),
            HasComponent(node, id) => return self.lookup(Import::HasComponent(id), node, ty),
            Negate(a) if ty == Type::INT => (Op::SubFromI, a, Effect::Pure),
            Negate(a) => (by_lanes(ty, [Op::FNeg, Op::V2Neg, Op::V4Neg]), a, Effect::Pure),
            Convert(a) if ty == Type::FLOAT => (Op::IntToFloat, a, Effect::Pure),
            Convert(a) if self.frame.body[a].ty == Type::FLOAT => (Op::FloatToInt, a, Effect::Pure),
            Convert(a) => return self.expr(a)[0],
            Not(a) => (Op::Not, a, Effect::Pure),
            Len(a) => (Op::Len, a, Effect::Pure),
            GetScript(a, _) => (Op::GetScript, a, Effect::Ordered),
            Stop(a) => (Op::Stop, a, Effect::Ordered),
            Running(a) => (Op::Running, a, Effect::Ordered),
            Disconnect(a) => (Op::Disconnect, a, Effect::Ordered),
            Connected(a) => (Op::Connected, a, Effect::Ordered),
            _ => unreachable!("`expr` lowers the others"),
        };
        let operand = self.expr(operand);
        let mut inst = Inst::op(op, ty, &operand).with(effect);
        if let GetScript(_, script) = *kind {
            inst.imm[0] = self.func.symbol(Symbol::Script(script));
        }
        self.emit(inst)
    }

    fn constant(&mut self, value: &Const, ty: Type) -> Values {
        smallvec![match *value {
            Const::Bool(value) => self.func.bits(ty, value.into()),
            Const::Int(value) => self.func.bits(ty, value),
            Const::Float(value) => self.func.lanes(ty, [value; 4]),
            Const::Vector(lanes) => self.func.lanes(ty, lanes),
            Const::String(ref text) => self.text(text.clone()),
            Const::Zero => return self.zero(ty),
        }]
    }

    fn text(&mut self, text: Name) -> Value {
        if text.is_empty() {
            return self.func.bits(Type::STRING, 0);
        }
        let bits = [self.func.symbol(Symbol::Text(text.clone())), text.len() as i64];
        self.func.constant(Code::Text, Type::STRING, 8, bits)
    }

    fn chain(&mut self, first: ExprId, links: &[Link]) -> Values {
        let (mut ty, mut left) = (self.frame.body[first].ty, self.expr(first));
        for link in links {
            let right = self.expr(link.right);
            left = smallvec![match link.ty == Type::BOOL {
                true => self.compare(link.op, ty, &left, &right),
                false => self.arithmetic(link.op, link.ty, left[0], right[0]),
            }];
            ty = link.ty;
        }
        left
    }

    /// `a op b`, whose type is `ty`.
    pub fn arithmetic(&mut self, op: BinOp, ty: Type, a: Value, b: Value) -> Value {
        let (int, floats) = match op {
            BinOp::Add => (Op::Add, [Op::FAdd, Op::V2Add, Op::V4Add]),
            BinOp::Sub => (Op::Sub, [Op::FSub, Op::V2Sub, Op::V4Sub]),
            BinOp::Mul => (Op::Mul, [Op::FMul, Op::V2Mul, Op::V4Mul]),
            BinOp::Div => (Op::Div, [Op::FDiv, Op::V2Div, Op::V4Div]),
            _ => (Op::Rem, [Op::Rem; 3]),
        };
        let op = if ty == Type::INT { int } else { by_lanes(ty, floats) };
        let args = if self.func[b].size > self.func[a].size { [b, a] } else { [a, b] };
        let effect = if matches!(op, Op::Div | Op::Rem) { Effect::Checks } else { Effect::Pure };
        self.emit(Inst::op(op, ty, &args).with(effect))
    }

    fn composite(&mut self, ty: Type, parts: &[(u32, ExprId)]) -> Values {
        if ty.is_vector() {
            let mut lanes: Values = smallvec![self.func.bits(Type::FLOAT, 0); ty.lanes().len()];
            for &(lane, value) in parts {
                lanes[lane as usize] = self.expr(value)[0];
            }
            return smallvec![self.vector(ty, lanes)];
        }
        let mut whole = self.zero(ty);
        for &(index, value) in parts {
            let (piece, values) = (self.follow(ty, [index]), self.expr(value));
            self.insert(ty, &mut whole, piece, &values);
        }
        whole
    }

    fn slice_literal(&mut self, ty: Type, items: &[ExprId]) -> Value {
        // An empty store that nobody can see into is as good as none.
        let Some(&first) = items.first() else { return self.func.bits(ty, 0) };
        let element = self.frame.body[first].ty;
        let stride = self.layouts.size(element);
        let at_once = items.len().min((MOST_LITERAL_BYTES / stride).max(1) as usize);
        let symbol = self.func.symbol(Symbol::Type(element));
        let mut inst = Inst::op(Op::NewSlice, ty, &[]).with(Effect::ALLOCATES).imm(&[symbol]);
        for &item in &items[..at_once] {
            let values = self.expr(item);
            self.pass(&mut inst, element, &values, stride);
        }
        let slice = self.emit(inst);
        items[at_once..].iter().fold(slice, |slice, &item| {
            let values = self.expr(item);
            self.append(slice, element, &values)
        })
    }

    fn append_all(&mut self, slice: ExprId, items: &[ExprId]) -> Value {
        let slice = self.expr(slice)[0];
        // A later item could append to the same store, so all are evaluated first.
        self.arguments(items).iter().fold(slice, |slice, (ty, item)| self.append(slice, *ty, item))
    }

    fn append(&mut self, slice: Value, element: Type, item: &[Value]) -> Value {
        let stride = self.layouts.size(element);
        let op = if stride <= 8 { sized(stride, Op::Append4) } else { Op::AppendN };
        let symbol = self.func.symbol(Symbol::Type(element));
        let mut inst = Inst::op(op, element.slice(), &[slice]).with(Effect::ALLOCATES);
        self.pass(&mut inst, element, item, stride);
        self.emit(inst.imm(&[symbol]))
    }

    /// `first + text`, as few instructions that also spell the numbers in `text`.
    pub fn concat(&mut self, first: Option<Value>, text: ExprId) -> Value {
        let mut parts = Vec::from_iter(first);
        let mut pending = vec![text];
        while let Some(id) = pending.pop() {
            let value = match self.frame.body[id] {
                Expr { kind: ExprKind::Concat(ref all), .. } => {
                    pending.extend(all.iter().rev());
                    continue;
                }
                Expr { kind: ExprKind::Convert(inner), .. } => self.expr(inner)[0],
                _ => self.expr(id)[0],
            };
            let before = parts.last().and_then(|&last| self.spelling(last));
            match (before, self.spelling(value)) {
                (_, Some(text)) if text.is_empty() => {}
                (Some(before), Some(text)) => {
                    parts.pop();
                    parts.push(self.text((before + &text).into()));
                }
                _ if parts.len() == MAX_PARTS => parts = vec![self.join(&parts), value],
                _ => parts.push(value),
            }
        }
        self.join(&parts)
    }

    /// The text of a short constant.
    fn spelling(&self, value: Value) -> Option<String> {
        let inst = self.func.known(value).filter(|_| self.policy.fold)?;
        let bits = inst.imm[0];
        match (inst.code, inst.ty.kind()) {
            (Code::Text, _) => match &self.func.symbols[bits as usize] {
                Symbol::Text(text) if text.len() <= MOST_JOINED_BYTES => Some(text.to_string()),
                _ => None,
            },
            (_, Kind::String) => Some(String::new()),
            (_, Kind::Bool) => Some(num::bool_text(bits != 0).to_owned()),
            (_, Kind::Float) => Some(num::float_text(f32::from_bits(bits as u32)).to_string()),
            _ => Some(num::int_text(bits).to_string()),
        }
    }

    fn join(&mut self, parts: &[Value]) -> Value {
        match *parts {
            [] => return self.text(Name::default()),
            [only] if self.func[only].ty == Type::STRING => return only,
            _ => {}
        }
        if let [only] = *parts
            && let Some(text) = self.spelling(only)
        {
            return self.text(text.into());
        }
        let mut inst = Inst::op(Op::Concat, Type::STRING, &[]).with(Effect::ALLOCATES);
        for (index, &part) in parts.iter().enumerate() {
            let ty = self.func[part].ty;
            let sort = match ty.kind() {
                Kind::String => Part::String,
                Kind::Float => Part::Float,
                Kind::Bool => Part::Bool,
                _ => Part::Int,
            };
            inst.imm[0] |= (sort as i64) << (2 * index);
            self.pass(&mut inst, ty, &[part], 8);
        }
        self.emit(inst)
    }
}

/// The first for a float, the second for a `Vec2`, the third for the other vectors.
fn by_lanes(ty: Type, [one, two, four]: [Op; 3]) -> Op {
    match ty.lanes().len() {
        0 => one,
        2 => two,
        _ => four,
    }
}
