//! Constant folding, immediate operands and integer identities. Floats have no identities: the only
//! rewrites on them give the same bits for every input.

use aego_vm::isa::Op;
use aego_vm::num::{self, Reciprocal};

use crate::backend::ir::{Code, Effect, Func, Inst, Value};
use crate::hir::Type;

/// Gives an existing value that equals `inst`, or else may make `inst` cheaper.
pub fn simplify(func: &mut Func, inst: &mut Inst) -> Option<Value> {
    match inst.code {
        Code::Part => part(func, inst),
        Code::Op(op) if op < Op::Jump || op == Op::Len => {
            if inst.args.iter().all(|&arg| func.known(arg).is_some())
                && let Some(value) = evaluate(func, op, inst)
            {
                return Some(value);
            }
            identity(func, op, inst).or_else(|| float_form(func, op, inst))
        }
        _ => None,
    }
}

fn part(func: &mut Func, inst: &mut Inst) -> Option<Value> {
    let (whole, offset) = (&func[inst.args[0]], inst.imm[0]);
    match whole.code {
        Code::Op(Op::MakeV2 | Op::MakeV4) => Some(whole.args[offset as usize / 4]),
        Code::Insert if whole.imm[0] == offset && func[whole.args[1]].ty == inst.ty => {
            Some(whole.args[1])
        }
        Code::Part => {
            (inst.args[0], inst.imm[0]) = (whole.args[0], whole.imm[0] + offset);
            None
        }
        _ if whole.ty.is_vector() => {
            let lane = func.known_lanes(inst.args[0])?[offset as usize / 4];
            Some(func.lanes(Type::FLOAT, [lane; 4]))
        }
        Code::Const => Some(func.constant(Code::Const, inst.ty, inst.size, [0; 2])),
        _ => None,
    }
}

/// Runs an instruction whose arguments are all constant, unless it would fault.
fn evaluate(func: &mut Func, op: Op, inst: &Inst) -> Option<Value> {
    let constant = |index: usize| func.known(*inst.args.get(index)?);
    let [a, b, c] = [0, 1, 2].map(|index| constant(index).map_or(0, |inst| inst.imm[0]));
    let lanes = |index: usize| func.known_lanes(*inst.args.get(index)?);
    let [u, v, w, fourth] = [0, 1, 2, 3].map(|index| lanes(index).unwrap_or_default());
    let (k, x, y) = (inst.imm[0], u[0], v[0]);
    let reciprocal = Reciprocal { magic: k, shift: inst.imm[1] as u32 };
    let float_k = f32::from_bits(k as u32);
    let each = |run: &dyn Fn(f32, f32) -> f32| [0, 1, 2, 3].map(|lane| run(u[lane], v[lane]));
    let floats = match op {
        Op::FAdd | Op::V2Add | Op::V4Add => Some(each(&|a, b| a + b)),
        Op::FSub | Op::V2Sub | Op::V4Sub => Some(each(&|a, b| a - b)),
        Op::FMul | Op::V2Mul | Op::V4Mul => Some(each(&|a, _| a * y)),
        Op::FDiv | Op::V2Div | Op::V4Div => Some(each(&|a, _| a / y)),
        Op::FNeg | Op::V2Neg | Op::V4Neg => Some(each(&|a, _| -a)),
        Op::FMulI | Op::V2MulI | Op::V4MulI => Some(each(&|a, _| a * float_k)),
        Op::MakeV2 | Op::MakeV4 => Some([x, y, w[0], fourth[0]]),
        Op::FAddI => Some([x + float_k; 4]),
        Op::FDivI => Some([x / float_k; 4]),
        Op::FSubFromI => Some([float_k - x; 4]),
        Op::Sqrt => Some([num::sqrt(x); 4]),
        Op::Floor => Some([num::floor(x); 4]),
        Op::Abs => Some([num::abs(x); 4]),
        Op::Min => Some([num::min(x, y); 4]),
        Op::Max => Some([num::max(x, y); 4]),
        Op::Clamp => Some([num::clamp(x, y, w[0]); 4]),
        Op::IntToFloat => Some([num::int_to_float(a); 4]),
        Op::Dot2 => Some([num::dot2([x, u[1]], [y, v[1]]); 4]),
        Op::Dot3 => Some([num::dot3([x, u[1], u[2]], [y, v[1], v[2]]); 4]),
        _ => None,
    };
    if let Some(floats) = floats {
        // The bits of a NaN depend on the machine that makes it.
        let floats = floats.map(|lane| f32::from_bits(num::canonical_bits(lane)));
        return Some(func.lanes(inst.ty, floats));
    }
    let bits = match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::Div => num::div(a, b)?,
        Op::Rem => num::rem(a, b)?,
        Op::AddI => a.wrapping_add(k),
        Op::MulI => a.wrapping_mul(k),
        Op::SubFromI => k.wrapping_sub(a),
        Op::DivPow2 => num::div_pow2(a, k as u32),
        Op::RemPow2 => num::rem(a, 1 << k)?,
        Op::DivI => reciprocal.divide(a),
        Op::RemI => num::rem(a, inst.imm[2])?,
        Op::AbsInt => a.wrapping_abs(),
        Op::MinInt => a.min(b),
        Op::MaxInt => a.max(b),
        Op::ClampInt => num::clamp(a, b, c),
        Op::FloatToInt => num::float_to_int(x),
        Op::Len => constant(0)?.imm[1],
        Op::Not => (a == 0).into(),
        Op::Eq | Op::BoolEq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::Lt => (a < b).into(),
        Op::Le => (a <= b).into(),
        Op::FLt => (x < y).into(),
        Op::FLe => (x <= y).into(),
        Op::TextEq => (constant(0)?.imm == constant(1)?.imm).into(),
        _ => return None,
    };
    Some(func.bits(inst.ty, bits))
}

/// Whether `k` and its neighbours fit an immediate operand.
pub fn is_small(k: i64) -> bool {
    k.unsigned_abs() < i32::MAX as u64
}

pub fn commutes(op: Op) -> bool {
    use Op::*;
    matches!(op, Add | Mul | MinInt | MaxInt | Eq | Ne | BoolEq | TextEq | JumpEq | JumpNe)
        || matches!(op, FAdd | FMul | V2Add | V4Add | Dot2 | Dot3 | JumpFEq)
}

/// The comparison of ints that holds when `op` does not, with its operands exchanged.
pub fn opposite(op: Op) -> Option<Op> {
    Some(match op {
        Op::Eq => Op::Ne,
        Op::Ne => Op::Eq,
        Op::Lt => Op::Le,
        Op::Le => Op::Lt,
        _ => return None,
    })
}

fn identity(func: &mut Func, op: Op, inst: &mut Inst) -> Option<Value> {
    if commutes(op) && func.known(inst.args[0]).is_some() {
        inst.args.swap(0, 1);
    }
    let (a, b) = (inst.args[0], inst.args.get(1).copied());
    let same = b == Some(a);
    match (op, b.and_then(|b| func.known_bits(b))) {
        (Op::Add | Op::Sub, Some(0)) | (Op::Mul | Op::Div | Op::BoolEq, Some(1)) => return Some(a),
        (Op::Mul, Some(0)) | (Op::Rem, Some(1 | -1)) => return Some(func.bits(inst.ty, 0)),
        (Op::Sub | Op::Ne | Op::Lt, _) if same => return Some(func.bits(inst.ty, 0)),
        (Op::Eq | Op::Le | Op::BoolEq, _) if same => return Some(func.bits(inst.ty, 1)),
        (Op::Add, Some(k)) if is_small(k) => inst.rewrite(Op::AddI, &[a], &[k]),
        (Op::Sub, Some(k)) if is_small(k) => inst.rewrite(Op::AddI, &[a], &[-k]),
        (Op::Mul, Some(k)) if is_small(k) => inst.rewrite(Op::MulI, &[a], &[k]),
        (Op::Div | Op::Rem, Some(k)) if k != 0 => divide(op, inst, k),
        (Op::BoolEq, Some(_)) => inst.rewrite(Op::Not, &[a], &[]),
        (Op::Sub, _) => {
            let k = func.known_bits(a).filter(|&k| is_small(k))?;
            inst.rewrite(Op::SubFromI, &[b?], &[k]);
        }
        (Op::Not, _) if func[a].is(Op::Not) => return Some(func[a].args[0]),
        (Op::Not, _) => {
            let args = &func[a].args;
            inst.rewrite(opposite(func[a].opcode()?)?, &[args[1], args[0]], &[]);
        }
        (Op::MakeV2 | Op::MakeV4, _) => {
            let whole = *func[a].args.first().filter(|&&whole| func[whole].ty == inst.ty)?;
            let mut lanes = (0..).step_by(4).zip(&inst.args).take(inst.ty.lanes().len());
            let in_place = lanes.all(|(at, &lane)| {
                func[lane].code == Code::Part
                    && func[lane].args[0] == whole
                    && func[lane].imm[0] == at
            });
            return in_place.then_some(whole);
        }
        _ => {}
    }
    None
}

/// Division by a constant other than 0.
fn divide(op: Op, inst: &mut Inst, k: i64) {
    inst.effect = Effect::Pure;
    let a = [inst.args[0]];
    // A remainder takes no sign from the divisor.
    let k = if op == Op::Rem { k.wrapping_abs() } else { k };
    let Some(Reciprocal { magic, shift }) = Reciprocal::of(k) else { return };
    match (op, k.count_ones() == 1) {
        (Op::Div, true) => inst.rewrite(Op::DivPow2, &a, &[k.ilog2().into()]),
        (Op::Div, false) => inst.rewrite(Op::DivI, &a, &[magic, shift.into()]),
        (_, true) => inst.rewrite(Op::RemPow2, &a, &[k.ilog2().into()]),
        _ if u32::try_from(k).is_ok() => inst.rewrite(Op::RemI, &a, &[magic, shift.into(), k]),
        _ => {}
    }
}

/// Moves a constant float into the instruction.
fn float_form(func: &Func, op: Op, inst: &mut Inst) -> Option<Value> {
    let &[a, b] = &inst.args[..] else { return None };
    // Dividing by a power of two rounds exactly as multiplying by its reciprocal does.
    let exact = |k: f32| k.is_normal() && k.to_bits() << 9 == 0 && k.recip().is_normal();
    let (op, operand, k) = match (op, func.known_float(b)) {
        (Op::FAdd, Some(k)) => (Op::FAddI, a, k),
        (Op::FSub, Some(k)) => (Op::FAddI, a, -k),
        (Op::FSub, None) => (Op::FSubFromI, b, func.known_float(a)?),
        (Op::FMul, Some(k)) => (Op::FMulI, a, k),
        (Op::V2Mul, Some(k)) => (Op::V2MulI, a, k),
        (Op::V4Mul, Some(k)) => (Op::V4MulI, a, k),
        (Op::FDiv, Some(k)) if exact(k) => (Op::FMulI, a, k.recip()),
        (Op::V2Div, Some(k)) if exact(k) => (Op::V2MulI, a, k.recip()),
        (Op::V4Div, Some(k)) if exact(k) => (Op::V4MulI, a, k.recip()),
        (Op::FDiv, Some(k)) => (Op::FDivI, a, k),
        _ => return None,
    };
    inst.rewrite(op, &[operand], &[k.to_bits().into()]);
    None
}
