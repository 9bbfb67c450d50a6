//! The instructions that common code compiles to.

use aego_compiler::Optimise;
use aego_vm::bundle::{Bundle, Function};

use crate::{build, bytes};

/// Compares the instructions of the function `f`, by name.
#[track_caller]
fn expect(text: &str, expected: &str) {
    let built = build(text, Optimise::Speed);
    let bundle = Bundle::parse(bytes(&built)).unwrap();
    let (_, f) = bundle.all::<Function>().find(|(_, each)| bundle.name(each.name) == "f").unwrap();
    let names: Vec<_> =
        bundle.instructions(f.code, f.end).map(|(_, instr)| instr.op.name()).collect();
    assert_eq!(names.join(" "), expected);
}

#[test]
fn a_counted_loop_has_one_instruction_of_overhead() {
    expect(
        "func f(xs []int) int { sum := 0; for i := 0; i < len(xs); i++ { sum += xs[i] }; return sum }",
        "ConstInt ConstInt Len JumpLtI View LoadElem8 Add StepLt Return8",
    );
}

#[test]
fn nothing_comes_between_a_loops_test_and_its_back_edge() {
    expect(
        "func f(x float, n int) int { for i := 0; i < n; i++ { if x > 4 { return i }; x = x * x }; return n }",
        "ConstInt JumpLtI JumpFGtI FMul StepLt Return8 Return8 Return8",
    );
}

#[test]
fn the_counter_keeps_its_register_when_the_body_looks_ahead() {
    expect(
        "func f(xs []int, n int) { for i := 0; i < n; i++ { xs[i] = xs[i + 1] } }",
        "ConstInt JumpLtI View AddI LoadElem8 StoreElem8 StepLt Return",
    );
}

#[test]
fn constants_flow_through_inlined_calls_and_short_loops() {
    expect(
        "func square(n int) int { return n * n }
        func f() int { sum := 0; for i := 1; i <= 4; i++ { sum += square(i) }; return sum }",
        "ConstInt Return8",
    );
}

#[test]
fn constant_divisors_need_no_division() {
    expect(
        "func f(n int) int { return n / 8 + n / 10 + n % 7 }",
        "RemI DivPow2 DivI Add Add Return8",
    );
    expect("func f(x float) float { return x / 4 / 3 }", "FMulI FDivI Return4");
}

#[test]
fn floats_have_no_identities() {
    expect("func f(x float) float { return (x + 0) * 1 }", "FAddI FMulI Return4");
}

#[test]
fn every_comparison_with_a_float_constant_is_exact() {
    expect(
        "func f(x float) float { if x <= 0 || x >= 1 { return -x }; return x }",
        "JumpFLeI JumpFNotGeI FNeg Return4 Return4",
    );
}

#[test]
fn a_loop_on_inequality_ends_with_one_instruction() {
    expect(
        "func f(n int) int { count := 0; for n != 0 { n /= 10; count++ }; return count }",
        "ConstInt JumpEqI DivI AddI LoopNeI Return8",
    );
}

#[test]
fn an_inlined_condition_is_only_jumps() {
    expect(
        "func inside(n int) bool { return n >= 0 && n < 10 }
        func f(n int) int { if !inside(n) { return 0 }; return n }",
        "JumpLtI JumpLtI ConstInt Return8 Return8",
    );
}

#[test]
fn a_bool_that_is_only_tested_is_never_made() {
    expect(
        "func f(a int, b int) int { ok := a > 0 && b > 0; if ok { return a }; return b }",
        "JumpLtI JumpLtI Return8 Return8",
    );
}

#[test]
fn an_element_that_a_loops_test_read_is_not_read_again() {
    expect(
        "func f(xs []int, i int) int { sum := 0; for xs[i] > 0 { sum += xs[i]; i++ }; return sum }",
        "ConstInt View LoadElem8 JumpLtI Add AddI LoadElem8 LoopGtI Return8",
    );
}

#[test]
fn constant_parts_of_a_string_are_loaded_before_the_loop() {
    expect(
        "func f(n int) string { s := \"\"; for i := 0; i < n; i++ { s += string(i) + \",\" }; return s }",
        "ConstInt ConstInt JumpLtI Const8 Concat StepLt Return8",
    );
}

#[test]
fn fields_are_updated_in_place_and_loaded_once() {
    expect(
        "script S { var hits int; var timer float; var speed float
            func f(dt float) float { hits++; timer -= dt; return speed * speed } }",
        "FieldAddI FieldFSub LoadField4 FMul Return4",
    );
}

#[test]
fn an_overwritten_store_stays_only_if_a_fault_could_show_it() {
    let with =
        |between| format!("script S {{ var a int; func f(n int) {{ a = n; a = {between} }} }}");
    expect(&with("a * n"), "Mul StoreField8 Return");
    expect(&with("a / (n - 1)"), "StoreField8 AddI Div StoreField8 Return");
}

#[test]
fn only_the_fields_that_change_are_written_back() {
    expect(
        "type P struct { Pos Vec2; Vel Vec2; Life int }
        func f(ps []P, i int) { p := ps[i]; p.Pos += p.Vel; ps[i] = p }",
        "View ElemPlace Load8 Load8 V2Add Store8 Return",
    );
}

#[test]
fn a_load_waits_for_the_branch_that_needs_it() {
    expect(
        "type P struct { Alive bool; Gold int }
        func f(ps []P, i int) int { p := ps[i]; if p.Alive { return p.Gold }; return i }",
        "View ElemPlace Load4 JumpIfNot Load8 Return8 Return8",
    );
}

#[test]
fn a_leaf_method_shares_its_callers_lookup() {
    expect(
        "script S { var hp int
            func Set(n int) { hp = n }
            func Hurt(n int) { Set(hp - n) }
            func f(other ScriptRef<S>) int { other.Hurt(3); return other.hp } }",
        "Deref Load8 AddI Store8 Return8",
    );
}

#[test]
fn arguments_are_made_where_the_callee_wants_them() {
    expect(
        "script S { var v Vec2; func f(dt float) { node.SetPosition(node.Position() + v * dt) } }",
        "LoadField8 CallHost LoadField8 V2Mul V2Add CallHost Return",
    );
}

#[test]
fn intrinsics_and_lanes_cost_no_call_or_move() {
    expect(
        "import \"aego/math\"\nfunc f(v Vec2) float { return math.Sqrt(v.X * v.Y) }",
        "FMul Sqrt Return4",
    );
}

#[test]
fn one_instruction_joins_text_and_numbers() {
    expect(
        "func f(s string, n int) string { return s + \":\" + string(7) + string(n + 1) }",
        "AddI Move8 Const8 Concat Return8",
    );
}

#[test]
fn a_string_that_is_only_a_part_is_never_made() {
    expect(
        "func tag(n int) string { return \"#\" + string(n) }
        func f(n int) string { first := tag(n + 1); return first + tag(n + 2) }",
        "AddI AddI Const8 Const8 Concat Return8",
    );
}

#[test]
fn dense_cases_make_a_table_however_they_are_written() {
    let table = "Switch Jump Jump Jump Return8 Return8 Return8 Return8";
    let signature = "func f(n int, a int, b int, c int) int";
    expect(
        &format!(
            "{signature} {{ switch n {{ case 1: return a; case 2: return b; case 3: return c }}; return n }}"
        ),
        table,
    );
    expect(
        &format!(
            "{signature} {{ if n == 1 {{ return a }} else if n == 2 {{ return b }} else if n == 3 {{ return c }}; return n }}"
        ),
        table,
    );
}

#[test]
fn bounding_an_int_needs_no_branch() {
    expect("func f(n int, top int) int { if n > top { n = top }; return n }", "MinInt Return8");
    expect(
        "func clamp(n int, low int, top int) int { if n < low { return low }; if n > top { return top }; return n }
        func f(n int, low int, top int) int { return clamp(n, low, top) }",
        "ClampInt Return8",
    );
}

#[test]
fn a_row_is_looked_up_in_the_first_pass_only() {
    expect(
        "func f(rows [][]int, xs []int, y int, n int) { for x := 0; x < n; x++ { xs[x] = xs[x] + rows[y][x] } }",
        "JumpLtI View ConstInt LoadElem8 View LoadElem8 View LoadElem8 Add StoreElem8 \
         ConstInt JumpLtI LoadElem8 LoadElem8 Add StoreElem8 StepLt Return",
    );
}

#[test]
fn a_view_outlives_a_rare_allocation() {
    expect(
        "func f(xs []int, out []int, n int) []int {
            for i := 0; i < n; i++ { if xs[i] < 0 { out = append(out, i) } }
            return out }",
        "ConstInt JumpLtI View LoadElem8 JumpLtI StepLt Return8 Append8 View StepLt Return8",
    );
}

#[test]
fn a_coroutine_keeps_only_what_it_needs() {
    let text = "script S { var sum int
        func f(n int) coroutine { a := n * n; b := a * n; sum = a + b; yield; sum += n } }";
    let built = build(text, Optimise::Speed);
    assert_eq!(Bundle::parse(bytes(&built)).unwrap().get::<Function>(0).saved, 8);
}
