//! Cases too large to keep as files: both sides of each limit, and bytes that are not text.

use aego::compiler::{Code, Optimise, limits};
use aego_conformance::Case;

fn repeat(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// `Ready` runs `body` with the fields `n`, which is 1, and `s`.
fn program(declarations: &str, body: &str) -> Case {
    let text = format!(
        "package demo\nimport \"aego/log\"\n{declarations}\n\
         script Main {{\nvar n int = 1\nvar s string\nfunc Ready() {{\n{body}\n}}\n}}\n"
    );
    Case::from_text("limit", &text).unwrap()
}

#[track_caller]
fn prints(declarations: &str, body: &str, value: &str, wanted: impl ToString) {
    let body = format!("{body}\nlog.Info(string({value})) // out: {}", wanted.to_string());
    program(declarations, &body).verify().unwrap_or_else(|problems| panic!("{problems}"));
}

/// The code and line of each error.
fn errors(case: &Case) -> Vec<(u16, u32)> {
    let diagnostics = case.compile(Optimise::Speed).unwrap().diagnostics;
    let errors = diagnostics.iter().filter(|found| !Code(found.code).is_warning());
    errors.map(|found| (found.code, found.line)).collect()
}

#[test]
fn temporaries_are_reused() {
    prints("", &repeat(300, |i| format!("n = (n + {i}) * 2 - n * 2 + (n - {i})\n")), "n", 44851);
    prints(
        "",
        &format!("all := []int{{{}}}", repeat(1000, |i| format!("n + {i},"))),
        "all[999]",
        1000,
    );
    prints("", &format!("n = n{}", " + n".repeat(400)), "n", 401);
    prints("", &format!("s = s{}", " + string(n)".repeat(400)), "len(s)", 400);
    prints("", &repeat(300, |i| format!("{{ x := Vec3{{Z: {i}}}; n += int(x.Z) }}\n")), "n", 44851);
}

#[test]
fn a_vector_counts_as_one_of_255_registers() {
    let locals = repeat(250, |i| format!("c{i} := Color{{A: float(n + {i})}}\n"));
    let sum = repeat(250, |i| format!("n += int(c{i}.A)\n"));
    prints("", &(locals + &sum), "n", 31376);
}

#[test]
fn a_sleeping_coroutine_keeps_250_strings() {
    let locals = repeat(250, |i| format!("s{i} := string(time.Frame() + {i})\n"));
    let sum = repeat(250, |i| format!("n += len(s{i})\n"));
    let sleeper = format!(
        "import \"aego/time\"\nscript Sleeper {{\nfunc Ready() {{ start Run() }}\n\
         func Run() coroutine {{\nn := 0\n{locals}yield\n{sum}log.Info(string(n)) // out: 642\n}}\n}}"
    );
    program(&sleeper, "").verify().unwrap();
}

#[test]
fn too_many_live_values_are_refused_at_the_function() {
    let locals = repeat(20_000, |i| format!("x{i} := rand.Int(0, 9)\n"));
    let sum = repeat(20_000, |i| format!("n = n * 3 + x{}\n", 19_999 - i));
    let case = program("import \"aego/rand\"", &(locals + &sum));
    assert_eq!(errors(&case), [(2029, 7)]);
}

#[test]
fn jumps_cross_32767_operations() {
    let body = "x = x * x + x\n".repeat(16_370);
    let looped = format!("x := n\nfor i := 0; i < 3; i++ {{\nif i != 1 {{\n{body}}}\n}}");
    let wanted = (0..2 * 16_370).fold(1i64, |x, _| x.wrapping_mul(x).wrapping_add(x));
    prints("", &looped, "x", wanted);
}

#[test]
fn a_huge_constant_pool_is_not_truncated() {
    let function = |f: usize| {
        let terms = repeat(1000, |i| format!("x = x * 3 + {}\n", (f * 1000 + i) << 33));
        format!("func f{f}(x int) int {{\n{terms}return x\n}}\n")
    };
    let wanted = (0..70_000i64).fold(1i64, |x, i| x.wrapping_mul(3).wrapping_add(i << 33));
    prints(&repeat(70, function), &repeat(70, |f| format!("n = f{f}(n)\n")), "n", wanted);
}

#[test]
fn signal_parameters_can_fill_255_slots() {
    let script = |count: usize| {
        let params = repeat(count, |i| format!("p{i} Color,"));
        let args = repeat(count, |i| format!("Color{{A: {i}}},"));
        format!(
            "script Bell {{\nsignal Rang({params})\nfunc hear({params}) {{ log.Info(string(p254.A)) }}\n\
             func Ready() {{ Rang.Connect(hear); Rang.Emit({args}) }}\n}}"
        )
    };
    program(&script(255), "// out: 254").verify().unwrap();
    assert!(errors(&program(&script(20_000), "")).iter().any(|&(code, _)| code == 2029));
}

#[test]
fn nesting_works_up_to_its_limit_and_is_refused_past_it() {
    let shapes: [fn(usize) -> String; 6] = [
        |depth| format!("n = {}n{}", "(".repeat(depth), ")".repeat(depth)),
        |depth| format!("n = {}n", "- ".repeat(depth / 2 * 2)),
        |depth| format!("n = {}n{}", "int(".repeat(depth), ")".repeat(depth)),
        |depth| format!("{}n *= 1{}", "{".repeat(depth), "}".repeat(depth)),
        |depth| format!("{}n *= 1{}", "if n > 0 {".repeat(depth / 2), "}".repeat(depth / 2)),
        |depth| format!("var x {}int; n += len(x)", "[]".repeat(depth)),
    ];
    for shape in shapes {
        prints("", &shape(limits::NESTING as usize - 12), "n", 1);
        assert_eq!(errors(&program("", &shape(100_000))), [(1109, 8)]);
    }
}

#[test]
fn broken_text_is_diagnosed() {
    let codes = |bytes: &[u8]| {
        let mut workspace = aego_conformance::lone_workspace().unwrap();
        workspace.set_file("main.aes", &[b"package demo\n", bytes].concat());
        workspace.check().diagnostics.iter().map(|found| found.code.0).collect::<Vec<_>>()
    };
    assert_eq!(codes(b"const A = \"open"), [1002]);
    assert_eq!(codes(b"const A = \"a\xff\xfeb\""), [1007, 1007]);
    assert_eq!(codes(b"const A = 1 \xff"), [1007]);
    assert!(codes(b"const A = 1 // \xff").is_empty());
    assert_eq!(codes("const A = 1 \u{feff}".as_bytes()), [1001]);
    assert!(codes(b"const A = \"a\\\n").contains(&1003));
    assert_eq!(codes(&vec![b' '; limits::FILE_BYTES]), [1009]);
}

#[test]
fn structs_nest_up_to_their_limit() {
    let nested = |depth: u32| {
        let outer =
            repeat(depth as usize - 1, |i| format!("type T{} struct {{ A T{i} }}; ", i + 1));
        format!("type T0 struct {{ A int }}; {outer}")
    };
    let (last, path) = (limits::STRUCT_DEPTH - 1, ".A".repeat(limits::STRUCT_DEPTH as usize));
    let body = format!("var a T{last}; b := a; b{path} = n");
    prints(&nested(limits::STRUCT_DEPTH), &body, "a == b", false);
    assert_eq!(
        errors(&program(&nested(limits::STRUCT_DEPTH + 1), "n = len(s); log.Info(s)")),
        [(2033, 3)]
    );
}

#[test]
fn a_package_cannot_take_the_path_of_a_host_module() {
    let codes = |module: &str| {
        let mut manifest = aego::manifest::of::<aego::Standard>().unwrap();
        manifest.modules[0].path = "game/combat".into();
        let mut workspace = aego::compiler::Workspace::new(&manifest).unwrap();
        workspace.set_module(module);
        workspace.set_file("scripts/combat/combat.aes", b"package combat");
        workspace.check().diagnostics.iter().map(|found| found.code.0).collect::<Vec<_>>()
    };
    assert_eq!([codes("aego"), codes("game"), codes("other")], [vec![4009], vec![4010], vec![]]);
}
