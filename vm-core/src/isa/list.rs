//! The one declaration of the instruction set.
//!
//! Each line gives an instruction's name, the function in `interp::meaning` that runs it, and its
//! operands with their [kinds](super::Kind). A destination comes first, except in calls, where
//! `Return` finds it just before the return address. Every source is read before the destination is
//! written, so they may overlap.

/// Hands the whole list to the macro `$with`.
#[macro_export]
#[doc(hidden)]
macro_rules! instruction_set {
    ($with:ident) => {
        $with! {
            Move4 = copy(dst: Out4, a: In4);
            Move8 = copy(dst: Out8, a: In8);
            Move16 = copy(dst: Out16, a: In16);
            MoveN = copy_n(dst: OutN, a: InN, n: Bytes);
            ZeroN = zero_n(dst: OutN, n: Bytes);
            /// A bool, or the bits of a float.
            Const4 = const4(dst: Out4, bits: Word);
            ConstInt = const_int(dst: Out8, k: Int);
            Const8 = const8(dst: Out8, bits: Long);
            Const16 = const16(dst: Out16, low: Long, high: Long);

            Add = add(dst: Out8, a: In8, b: In8);
            Sub = sub(dst: Out8, a: In8, b: In8);
            Mul = mul(dst: Out8, a: In8, b: In8);
            /// Faults when `b` is 0.
            Div = div(dst: Out8, a: In8, b: In8);
            /// Faults when `b` is 0.
            Rem = rem(dst: Out8, a: In8, b: In8);
            AddI = add_i(dst: Out8, a: In8, k: Int);
            MulI = mul_i(dst: Out8, a: In8, k: Int);
            /// `k - a`
            SubFromI = sub_from_i(dst: Out8, a: In8, k: Int);
            /// `a / 2^shift`
            DivPow2 = div_pow2(dst: Out8, a: In8, shift: Small);
            /// `a % 2^shift`
            RemPow2 = rem_pow2(dst: Out8, a: In8, shift: Small);
            /// `a / k`, given the `num::Reciprocal` of `k`.
            DivI = div_i(dst: Out8, a: In8, magic: Long, shift: Small);
            /// `a % k`, given the `num::Reciprocal` of `k`.
            RemI = rem_i(dst: Out8, a: In8, magic: Long, shift: Small, k: Word);
            AbsInt = abs_int(dst: Out8, a: In8);
            MinInt = min_int(dst: Out8, a: In8, b: In8);
            MaxInt = max_int(dst: Out8, a: In8, b: In8);
            ClampInt = clamp_int(dst: Out8, a: In8, low: In8, high: In8);

            FAdd = lanes_add(dst: Out4, a: In4, b: In4);
            FSub = lanes_sub(dst: Out4, a: In4, b: In4);
            FMul = lanes_scale(dst: Out4, a: In4, b: In4);
            FDiv = lanes_div(dst: Out4, a: In4, b: In4);
            FNeg = lanes_neg(dst: Out4, a: In4);
            FAddI = fadd_i(dst: Out4, a: In4, k: Float);
            FMulI = lanes_scale_i(dst: Out4, a: In4, k: Float);
            FDivI = fdiv_i(dst: Out4, a: In4, k: Float);
            /// `k - a`
            FSubFromI = fsub_from_i(dst: Out4, a: In4, k: Float);
            Sqrt = sqrt(dst: Out4, a: In4);
            Floor = floor(dst: Out4, a: In4);
            Abs = abs(dst: Out4, a: In4);
            Min = min(dst: Out4, a: In4, b: In4);
            Max = max(dst: Out4, a: In4, b: In4);
            Clamp = clamp(dst: Out4, a: In4, low: In4, high: In4);
            IntToFloat = int_to_float(dst: Out4, a: In8);
            FloatToInt = float_to_int(dst: Out8, a: In4);

            /// One store, where two lane stores would stall a later load of the whole vector.
            MakeV2 = make_v2(dst: Out8, x: In4, y: In4);
            MakeV4 = make_v4(dst: Out16, x: In4, y: In4, z: In4, w: In4);
            V2Add = lanes_add(dst: Out8, a: In8, b: In8);
            V2Sub = lanes_sub(dst: Out8, a: In8, b: In8);
            V2Mul = lanes_scale(dst: Out8, a: In8, b: In4);
            V2MulI = lanes_scale_i(dst: Out8, a: In8, k: Float);
            V2Div = lanes_div(dst: Out8, a: In8, b: In4);
            V2Neg = lanes_neg(dst: Out8, a: In8);
            V4Add = lanes_add(dst: Out16, a: In16, b: In16);
            V4Sub = lanes_sub(dst: Out16, a: In16, b: In16);
            V4Mul = lanes_scale(dst: Out16, a: In16, b: In4);
            V4MulI = lanes_scale_i(dst: Out16, a: In16, k: Float);
            V4Div = lanes_div(dst: Out16, a: In16, b: In4);
            V4Neg = lanes_neg(dst: Out16, a: In16);
            Dot2 = dot2(dst: Out4, a: In8, b: In8);
            Dot3 = dot3(dst: Out4, a: In16, b: In16);

            Not = not(dst: Out4, a: In4);
            BoolEq = bool_eq(dst: Out4, a: In4, b: In4);
            Eq = eq(dst: Out4, a: In8, b: In8);
            Ne = ne(dst: Out4, a: In8, b: In8);
            Lt = lt(dst: Out4, a: In8, b: In8);
            Le = le(dst: Out4, a: In8, b: In8);
            FLt = flt(dst: Out4, a: In4, b: In4);
            FLe = fle(dst: Out4, a: In4, b: In4);
            TextEq = text_eq(dst: Out4, a: In8, b: In8);
            TextLt = text_lt(dst: Out4, a: In8, b: In8);

            Jump = jump(to: Ahead);
            JumpIf = jump_if(a: In4, to: Ahead);
            JumpIfNot = jump_if_not(a: In4, to: Ahead);
            JumpEq = jump_eq(a: In8, b: In8, to: Ahead);
            JumpNe = jump_ne(a: In8, b: In8, to: Ahead);
            JumpLt = jump_lt(a: In8, b: In8, to: Ahead);
            JumpLe = jump_le(a: In8, b: In8, to: Ahead);
            JumpEqI = jump_eq_i(a: In8, k: Int, to: Ahead);
            JumpNeI = jump_ne_i(a: In8, k: Int, to: Ahead);
            JumpLtI = jump_lt_i(a: In8, k: Int, to: Ahead);
            JumpGtI = jump_gt_i(a: In8, k: Int, to: Ahead);
            JumpFEq = jump_feq::<true>(a: In4, b: In4, to: Ahead);
            JumpFNe = jump_feq::<false>(a: In4, b: In4, to: Ahead);
            JumpFLt = jump_flt::<true>(a: In4, b: In4, to: Ahead);
            JumpFLe = jump_fle::<true>(a: In4, b: In4, to: Ahead);
            /// Also taken for NaN, as are the other `Not` forms.
            JumpFNotLt = jump_flt::<false>(a: In4, b: In4, to: Ahead);
            JumpFNotLe = jump_fle::<false>(a: In4, b: In4, to: Ahead);
            JumpFLtI = jump_flt_i::<true>(a: In4, k: Float, to: Ahead);
            JumpFGtI = jump_fgt_i::<true>(a: In4, k: Float, to: Ahead);
            JumpFNotLtI = jump_flt_i::<false>(a: In4, k: Float, to: Ahead);
            JumpFNotGtI = jump_fgt_i::<false>(a: In4, k: Float, to: Ahead);
            JumpFLeI = jump_fle_i::<true>(a: In4, k: Float, to: Ahead);
            JumpFGeI = jump_fge_i::<true>(a: In4, k: Float, to: Ahead);
            JumpFNotLeI = jump_fle_i::<false>(a: In4, k: Float, to: Ahead);
            JumpFNotGeI = jump_fge_i::<false>(a: In4, k: Float, to: Ahead);
            /// Takes `Jump` number `a - low` of the `count` that follow, or else goes on after them.
            Switch = switch(a: In8, low: Int, count: Cases);

            /// The only way back is through this or the next nine, which charge the budget when taken.
            Loop = repeat(to: Back, cost: Cost);
            LoopLt = loop_lt(a: In8, b: In8, to: Back, cost: Cost);
            LoopLe = loop_le(a: In8, b: In8, to: Back, cost: Cost);
            LoopNe = loop_ne(a: In8, b: In8, to: Back, cost: Cost);
            LoopNeI = loop_ne_i(a: In8, k: Int, to: Back, cost: Cost);
            LoopLtI = loop_lt_i(a: In8, k: Int, to: Back, cost: Cost);
            LoopGtI = loop_gt_i(a: In8, k: Int, to: Back, cost: Cost);
            /// `i += step`, then back while `i < limit`.
            StepLt = step_lt(i: Out8, step: Int, limit: In8, to: Back, cost: Cost);
            StepLe = step_le(i: Out8, step: Int, limit: In8, to: Back, cost: Cost);
            StepLtI = step_lt_i(i: Out8, step: Int, limit: Int, to: Back, cost: Cost);
            Charge = charge(cost: Cost);

            LoadField4 = load_field(dst: Out4, field: Offset4);
            LoadField8 = load_field(dst: Out8, field: Offset8);
            LoadField16 = load_field(dst: Out16, field: Offset16);
            LoadFieldN = load_field_n(dst: OutN, field: OffsetN, n: Bytes);
            StoreField4 = store_field(field: Offset4, a: In4);
            StoreField8 = store_field(field: Offset8, a: In8);
            StoreField16 = store_field(field: Offset16, a: In16);
            StoreFieldN = store_field_n(field: OffsetN, a: InN, n: Bytes);
            FieldAdd = field_add(field: Offset8, a: In8);
            FieldAddI = field_add_i(field: Offset8, k: Int);
            FieldFAdd = field_fadd(field: Offset4, a: In4);
            FieldFSub = field_fsub(field: Offset4, a: In4);

            /// The length of a string or slice.
            Len = len(dst: Out8, a: In8);
            /// Resolves a slice to where its elements lie now.
            View = view(view: ViewOut, slice: In8, stride: Stride);
            FieldView = field_view(view: ViewOut, field: Offset8, stride: Stride);
            /// Faults outside the view, as do the next four.
            LoadElem4 = load_elem(dst: Out4, view: ViewIn, index: In8);
            LoadElem8 = load_elem(dst: Out8, view: ViewIn, index: In8);
            StoreElem4 = store_elem(view: ViewIn, index: In8, a: In4);
            StoreElem8 = store_elem(view: ViewIn, index: In8, a: In8);
            ElemPlace = elem_place(place: PlaceOut, view: ViewIn, index: In8, stride: Stride);
            /// The fields of the instance that a `ScriptRef` names. Faults when it is nil or stopped.
            Deref = deref(place: PlaceOut, target: In8);
            Load4 = load(dst: Out4, place: PlaceIn, offset: Offset4);
            Load8 = load(dst: Out8, place: PlaceIn, offset: Offset8);
            Load16 = load(dst: Out16, place: PlaceIn, offset: Offset16);
            LoadN = load_n(dst: OutN, place: PlaceIn, offset: OffsetN, n: Bytes);
            Store4 = store(place: PlaceIn, offset: Offset4, a: In4);
            Store8 = store(place: PlaceIn, offset: Offset8, a: In8);
            Store16 = store(place: PlaceIn, offset: Offset16, a: In16);
            StoreN = store_n(place: PlaceIn, offset: OffsetN, a: InN, n: Bytes);

            /// A new store that holds the `n` bytes of elements at `items`.
            NewSlice = new_slice(dst: Out8, items: InN, n: Bytes, element: Type);
            Append4 = append(dst: Out8, slice: In8, a: In4, element: Type);
            Append8 = append(dst: Out8, slice: In8, a: In8, element: Type);
            AppendN = append_n(dst: Out8, slice: In8, a: InN, n: Bytes, element: Type);
            /// Joins up to 16 values, 8 bytes apart. `sorts` has a two-bit `Part` for each, lowest first.
            Concat = concat(dst: Out8, parts: InN, n: Bytes, sorts: Word);

            /// The callee's frame begins at `args`. `inlined` counts the inlined calls around this one.
            Call = call(callee: Callee, args: Window, inlined: Small, dst: Result);
            /// The same, on the instance that a `ScriptRef` names. Faults when it is nil or stopped.
            CallRef = call_ref(target: In8, callee: Callee, args: Window, inlined: Small, dst: Result);
            /// For an import with `Effect::Vm`, everything live must lie below `args`.
            CallHost = call_host(dst: HostResult, args: HostArgs, import: Import, inlined: Small);
            Return = ret();
            Return4 = ret_value(a: In4);
            Return8 = ret_value(a: In8);
            Return16 = ret_value(a: In16);
            ReturnN = ret_n(a: InN, n: Bytes);
            MissingReturn = missing_return();

            /// Everything live must lie below `args`, for `Emit` too.
            Start = start(dst: Out8, callee: Callee, args: InN, n: Bytes, inlined: Small);
            /// Sleeps until the next frame. Only the first `saved` bytes of the frame are kept.
            Yield = yield_frame(saved: Saved);
            YieldFrames = yield_frames(count: In8, saved: Saved);
            YieldFixed = yield_fixed(count: In8, saved: Saved);
            YieldWait = yield_wait(seconds: In4, saved: Saved);
            YieldCoroutine = yield_coroutine(other: In8, saved: Saved);
            /// For a handle that is neither nil nor `Done()`. `owner` is its type's `name_id`.
            YieldHandle = yield_handle(key: In8, owner: Word, saved: Saved);
            Stop = stop(coroutine: In8);
            Running = running(dst: Out4, coroutine: In8);

            Emit = emit(signal: Signal, args: InN, n: Bytes, inlined: Small);
            /// `source` and `listener` are `ScriptRef`s. Faults when either is nil or stopped.
            Connect = connect(dst: Out8, source: In8, signal: Signal, listener: In8, handler: Callee);
            /// For when the signal's import gave true for `key`. `owner` and `signal` are `name_id`s.
            ConnectHost = connect_host(
                dst: Out8, key: In8, owner: Word, signal: Word, listener: In8, handler: Callee
            );
            Disconnect = disconnect(connection: In8);
            Connected = connected(dst: Out4, connection: In8);
            /// Faults when `node` is nil.
            GetScript = get_script(dst: Out8, node: In8, script: Script);

            /// This and the rest are the VM's own: entries return to them. No bundle may hold one.
            NextInstance = next_instance();
            NextHandler = next_handler();
            NextCoroutine = next_coroutine();
            Started = started();
            Called = call_ended();
        }
    };
}
