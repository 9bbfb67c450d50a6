//! What each thing that a game does many times a frame costs, and what loading costs.

use aego::console::Recording;
use aego::vm::bundle::Bundle;
use aego::{Console, Memory, RunOptions, Session, Standard};
use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};

/// Loops in the scripts below run this many times a frame.
const PASSES: u64 = 10_000;

fn compile(members: &str) -> Vec<u8> {
    let text = format!("package bench\nconst Passes = {PASSES}\nscript Main {{\n{members}\n}}");
    aego::compile_text(&text, &aego::manifest::of::<Standard>().unwrap()).unwrap()
}

/// Runs `work` on `copies` instances of a script with those members, after their first frames.
fn with_game(members: &str, copies: u64, work: impl FnOnce(&mut Session<'_, Standard>)) {
    let (bundle, mut memory) = (compile(members), Memory::default());
    let room =
        ["nodes", "instances", "coroutines", "connections"].map(|flag| format!("--{flag}=100000"));
    let flags = [format!("--copies={copies}"), "--budget=100000000".to_owned()];
    let options = RunOptions::from_flags(room.into_iter().chain(flags)).unwrap();
    let (console, _) = Console::new(Recording::default());
    let mut session = Session::start(&mut memory, &bundle, &options, &console).unwrap();
    session.run_frames(2);
    work(&mut session);
    assert_eq!(console.faults(), 0);
}

fn time_frames(
    c: &mut Criterion,
    name: &str,
    members: &str,
    copies: &[u64],
    things: impl Fn(u64) -> u64,
) {
    let mut group = c.benchmark_group(name);
    for &copies in copies {
        group.throughput(Throughput::Elements(things(copies)));
        with_game(members, copies, |session| {
            group.bench_function(BenchmarkId::from_parameter(copies), |b| {
                b.iter(|| session.run_frames(1))
            });
        });
    }
}

fn entries(c: &mut Criterion) {
    let handler = r#"
        signal Rang(by int)
        var n int
        func Ready() { first := node.Find("/Main").GetScript<Main>(); first.Rang.Connect(hear); first.begin() }
        func begin() { if n == 0 { n = 1; start ring() } }
        func ring() coroutine { for { yield; Rang.Emit(1) } }
        func hear(by int) { n += by }"#;
    for (name, members) in [
        ("Update, of this many", "var n int\nfunc Update(dt float) { n++ }"),
        (
            "resume, of this many",
            "var n int\nfunc Ready() { start run() }\nfunc run() coroutine { for { n++; yield } }",
        ),
        ("handler, of this many", handler),
    ] {
        time_frames(c, name, members, &[10_000, 100_000], |copies| copies);
    }
    let asleep = "func Ready() { start run() }\nfunc run() coroutine { yield wait(1e12) }";
    time_frames(c, "frame, with this many instances asleep", asleep, &[1, 100_000], |_| 1);
}

fn operations(c: &mut Criterion) {
    let helpers = "
        var n int
        var text string
        var items []int
        func Leaf(by int) { n += by }
        func Deep(by int) { n += by; if by < 0 { start never() } }
        func never() coroutine {}
        func brief() coroutine { n++ }";
    for (name, statement) in [
        ("ScriptRef call", "other.Deep(i)"),
        ("ScriptRef call, inlined", "other.Leaf(i)"),
        ("binding call", "node.SetRotation(dt)"),
        ("component field", "sprite.Layer = i"),
        ("start, to its end", "start brief()"),
        ("allocation of a string", "text = \"item \" + string(i)"),
        ("allocation of a slice", "items = []int{i, i, i}"),
    ] {
        let members = format!(
            "{helpers}
            func Update(dt float) {{
                other := node.GetScript<Main>()
                sprite := node.Get<SpriteRenderer>()
                for i := 0; i < Passes; i++ {{ {statement} }}
            }}"
        );
        with_game(&members, 1, |session| {
            let mut group = c.benchmark_group("in a loop");
            group
                .throughput(Throughput::Elements(PASSES))
                .bench_function(name, |b| b.iter(|| session.run_frames(1)));
        });
    }
}

fn collection(c: &mut Criterion) {
    for mebibytes in [1, 10] {
        // Each string takes 24 bytes, and 8 in the slice.
        let members = format!(
            "var kept []string
            func Ready() {{ for i := 0; i < {mebibytes} * 32768; i++ {{ kept = append(kept, \"a string of text \" + string(i)) }} }}"
        );
        with_game(&members, 1, |session| {
            c.bench_function(&format!("collection/{mebibytes} MiB live"), |b| {
                b.iter(|| session.vm.collect())
            });
        });
    }
}

/// Ten lines of typical statements.
fn statements(n: usize) -> String {
    format!(
        "for i := 0; i < len(items); i++ {{
            if items[i] % 7 == {} && total > i {{
                total += items[i] * {n}
            }} else {{
                at = at + Vec2{{float(i), 1}} * 0.5
            }}
        }}
        if at.X > {n} {{
            label = \"far \" + string(total)
        }}
",
        n % 7
    )
}

const FIELDS: &str = "var items []int\nvar total int\nvar at Vec2\nvar label string\n";

fn program(lines: usize, per_function: usize) -> String {
    let function = |index: usize| {
        let body: String = (0..per_function / 10).map(|n| statements(index + n)).collect();
        format!("func Step{index}() {{ {body} }}\n")
    };
    FIELDS.to_owned() + &(0..lines / per_function).map(function).collect::<String>()
}

fn loading(c: &mut Criterion) {
    let (bytes, options) = (compile(&program(20_000, 20)), RunOptions::default());
    let (console, _) = Console::new(Recording::default());
    let mut group = c.benchmark_group("20,000 lines");
    group.bench_function("verify", |b| b.iter(|| Bundle::parse(&bytes).unwrap().verify().unwrap()));
    group.bench_function("verify and load", |b| {
        b.iter(|| {
            Session::<Standard>::load(&mut Memory::default(), &bytes, &options, &console)
                .map(drop)
                .unwrap()
        });
    });
}

criterion_group!(costs, entries, operations, collection, loading);
criterion_main!(costs);
