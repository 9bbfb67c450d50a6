//! Crossing between a Rust host and its scripts, in Aego VM and in Luau through mlua.

use std::hint::black_box;

use aego::vm::bind::Component;
use aego::vm::{Fault, Host, Registry, ScriptId};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use mlua::{Function, UserData, UserDataFields};

const PASSES: u64 = 10_000;

#[derive(Default)]
struct Body {
    mass: i64,
}

impl Component for Body {
    const NAME: &'static str = "bench.Body";
}

impl UserData for Body {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("Mass", |_, body| Ok(body.mass));
        fields.add_field_method_set("Mass", |_, body, mass| {
            body.mass = mass;
            Ok(())
        });
    }
}

struct Game(Vec<Body>);

impl Host for Game {
    fn fault(&mut self, fault: &Fault<'_>) {
        panic!("{fault}");
    }
}

fn bindings(registry: &mut Registry<'_, Game>) {
    registry.module("bench/host").func("Mix", |_: &mut Game, a: i64, b: i64| black_box(a ^ b));
    registry
        .component(|game: &mut Game, node| game.0.get_mut(node.0 as usize))
        .field("Mass", |body| &mut body.mass);
}

const SCRIPT: &str = r#"package bench
import "bench/host"
script Main {
    func Calls(n int) int { sum := 0; for i := 0; i < n; i++ { sum = host.Mix(sum, i) }; return sum }
    func Fields(n int) int { body := node.Get<Body>(); for i := 0; i < n; i++ { body.Mass += 1 }; return 0 }
    func Echo(n int) int { return n + 1 }
}"#;

const TWIN: &str = "local mix, body = ...
return function(n) local sum = 0; for i = 0, n - 1 do sum = mix(sum, i) end; return sum end,
    function(n) for _ = 1, n do body.Mass += 1 end; return 0 end,
    function(n) return n + 1 end";

fn boundary(c: &mut Criterion) {
    let mut game = Game(vec![Body::default(), Body::default()]);
    let (mut vm, instance) = aego_peers::aego(SCRIPT, &mut game, &bindings).unwrap();
    let lua = aego_peers::luau().unwrap();
    let mix = lua.create_function(|_, (a, b): (i64, i64)| Ok(black_box(a ^ b))).unwrap();
    let (calls, fields, echo): (Function, Function, Function) =
        lua.load(TWIN).call((mix, Body::default())).unwrap();

    for (name, method, twin, crossings) in [
        ("bound function call", "Calls", calls, PASSES),
        ("component field access", "Fields", fields, 2 * PASSES),
        ("call from the host", "Echo", echo, 1),
    ] {
        let method = vm.method(ScriptId(0), method).unwrap();
        let mut ours =
            || vm.call::<_, i64>(&mut game, instance, method, (black_box(PASSES),)).unwrap();
        let theirs = || twin.call::<i64>(black_box(PASSES)).unwrap();
        assert_eq!(ours(), theirs());
        let mut group = c.benchmark_group(name);
        group.throughput(Throughput::Elements(crossings));
        group.bench_function("Aego", |b| b.iter(&mut ours));
        group.bench_function("Luau through mlua", |b| b.iter(theirs));
    }
}

criterion_group!(benches, boundary);
criterion_main!(benches);
