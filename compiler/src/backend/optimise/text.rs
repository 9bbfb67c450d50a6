//! A string that is made only to be part of another is never made: its parts go into the other.

use aego_vm::isa::{MAX_PARTS, Op};

use crate::backend::analysis::Loops;
use crate::backend::ir::{Effect, Func, Value, Values, Window};

pub fn merge_concats(func: &mut Func, loops: &Loops) {
    let concats: Vec<_> = func.values().filter(|&(_, value)| func[value].is(Op::Concat)).collect();
    if concats.len() < 2 {
        return;
    }
    let (uses, homes) = (func.use_counts(), func.homes());
    for (block, outer) in concats {
        let (mut args, mut sorts) = (Values::new(), 0);
        for index in 0..func[outer].args.len() {
            let part = func[outer].args[index];
            let room = MAX_PARTS - args.len() - (func[outer].args.len() - index - 1);
            let merges = func[part].is(Op::Concat)
                && uses[part.index()] == 1
                && func[part].args.len() <= room
                && loops.of_block[homes[part.index()] as usize] == loops.of_block[block];
            let (own, own_sorts): (&[Value], _) = match merges {
                true => (&func[part].args, func[part].imm[0]),
                false => (&[part], func[outer].imm[0] >> (2 * index) & 3),
            };
            sorts |= own_sorts << (2 * args.len());
            args.extend_from_slice(own);
            if merges {
                // Nothing needs it now, and this lets it go.
                func[part].effect = Effect::Pure;
            }
        }
        let bytes = args.len() as u32 * 8;
        func[outer].window =
            Some(Box::new(Window { offsets: (0..bytes).step_by(8).collect(), bytes }));
        func[outer].rewrite(Op::Concat, &args, &[sorts]);
    }
    super::remove_dead(func);
}
