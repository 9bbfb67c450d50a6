//! Runs every opcode in a long loop on a small native stack, so that a lost tail call overflows it, and
//! checks that each fused one leaves what the loop dispatcher leaves. Tail calls need `--release`.

use aego::compiler::Manifest;
use aego::vm::bundle::{Bundle, Function, Record, Section};
use aego::vm::isa::{Fused, Instr, Kind, Op, Prologue, Step};
use aego::vm::{
    Capacities, Code, Dispatcher, Fault, Host, LiveState, NodeRef, Registry, ScriptId, Settings,
    StateVisitor, Vm,
};
use fastrand::Rng;

const STACK: usize = 96 << 10;
/// A lost tail call leaks at least 16 bytes a pass.
const PASSES: u32 = if Dispatcher::HAS_TAIL_CALLS { STACK as u32 / 16 } else { 8 };

#[derive(Default)]
struct Faults(Vec<Code>);

impl Host for Faults {
    fn fault(&mut self, fault: &Fault<'_>) {
        self.0.push(fault.code());
    }
}

impl LiveState for Faults {
    fn visit(&mut self, _: &mut StateVisitor<'_>) {}
}

aego::vm::handle!(Never = "test/host.Never");
const RANG: aego::vm::bind::HostSignal<Never, ()> = aego::vm::bind::HostSignal::new("Rang");

fn bindings(registry: &mut Registry<'_, Faults>) {
    registry.module("test/host").func("Echo", |_: &mut Faults, n: i64| n).pure("New", || Never(1));
    registry.handle::<Never>().awaitable(|_, _: Never| false).signal(&RANG, |_, _| Ok(true));
}

fn compile(text: &str) -> Vec<u8> {
    let mut workspace = aego::compiler::Workspace::new(&Manifest::of(&bindings).unwrap()).unwrap();
    workspace.set_lone_file(true);
    workspace.set_file("test.aes", text.as_bytes());
    let built = workspace.build(aego::compiler::BuildOptions {
        optimise: aego::compiler::Optimise::None,
        ..Default::default()
    });
    built.bundle.unwrap_or_else(|| panic!("{:?}", built.checked.diagnostics))
}

/// The faults of two frames, and the state that they leave.
fn run(bytes: &[u8], block: &mut Vec<u8>, copies: u32, settings: Settings) -> (Vec<Code>, u64) {
    let (bundle, mut host, room) = (Bundle::parse(bytes).unwrap(), Faults::default(), copies + 8);
    let capacities = Capacities {
        instances: room,
        coroutines: room,
        connections: room,
        heap: 4 << 20,
        objects: 1 << 16,
        stack: 4096,
        depth: 8,
        imports: 0,
    };
    block.resize(capacities.block_size(&bundle) as usize, 0);
    let mut vm = Vm::new(block, bundle, &capacities, &bindings).unwrap();
    vm.configure(settings);
    (1..=copies).for_each(|node| _ = vm.attach(NodeRef(node.into()), ScriptId(0)).unwrap());
    (0..2).for_each(|_| vm.step(&mut host, 0.5));
    let hash = vm.state_hash(&mut host).unwrap();
    (host.0, hash)
}

fn on_a_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let size = if Dispatcher::HAS_TAIL_CALLS { STACK } else { 16 * STACK };
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(size)
            .spawn_scoped(scope, work)
            .unwrap()
            .join()
            .unwrap()
    })
}

/// The code of `probe` is replaced. The first four fields are what its operands are drawn from.
const PROBE: &str = r#"package test
import "test/host"
type Four struct { A int; B int; C int; D int }
script Main {
    var zero int
    var one int = 1
    var items []int
    var own ScriptRef<Main>
    var stored Four
    var seen Four
    var seenToo Four
    func Ready() {
        items = []int{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, host.Echo(0)}
        own = node.GetScript<Main>()
        for { probe() }
    }
    func leaf() int { return 1 }
    func probe() {}
}"#;
const FIELDS: i64 = 16;
const STORED: i64 = FIELDS + 32;
const SEEN: i64 = STORED + 32;
/// Registers: the four fields, then 16 bytes for each result, then a window.
const RESULTS: i64 = 32;
const WINDOW: i64 = RESULTS + 64;

/// `steps` with operands by chance, after code that fills the registers and before code that keeps them.
fn probe(steps: &[Step], variant: u8, random: &mut Rng) -> Vec<Instr> {
    let mut pick = |count: i64| random.i64(0..count);
    let mut code = vec![
        Instr::new(Op::ZeroN, &[RESULTS, 80]),
        Instr::new(Op::LoadFieldN, &[0, FIELDS, 32]),
        Instr::new(Op::View, &[0, 16, 8]),
        Instr::new(Op::Deref, &[0, 24]),
        Instr::new(Op::StoreElem8, &[0, 0, 8 * pick(4)]),
        Instr::new(Op::StoreElem8, &[0, 8, 8 * pick(4)]),
    ];
    if let Some(link) = steps[0].link {
        let filler = [Op::Move4, Op::Move8, Op::Move16]
            [steps[0].op.operands()[usize::from(link)] as usize - Kind::In4 as usize];
        code.push(Instr::new(
            filler,
            &[WINDOW, 8 * pick(if filler == Op::Move16 { 3 } else { 4 })],
        ));
    }
    let first = code.len();
    for (result, step) in (RESULTS..).step_by(16).zip(steps) {
        let writes_record = step.op.name().starts_with("Store")
            || step.op.name().starts_with("Field") && step.op != Op::FieldView;
        let operands = step.op.operands().iter().map(|kind| match kind {
            Kind::In4 => 4 * pick(8),
            Kind::In8 | Kind::HostArgs => 8 * pick(4),
            Kind::In16 | Kind::InN => 8 * pick(3),
            Kind::Out4
            | Kind::Out8
            | Kind::Out16
            | Kind::OutN
            | Kind::Result
            | Kind::HostResult => result,
            Kind::Offset4 | Kind::Offset8 | Kind::Offset16 | Kind::OffsetN if writes_record => {
                STORED
            }
            Kind::Offset4 | Kind::Offset8 | Kind::Offset16 | Kind::OffsetN => 8 * pick(6),
            Kind::Bytes | Kind::Stride => 8,
            Kind::Window => WINDOW,
            Kind::Cost => 1,
            Kind::Int | Kind::Long | Kind::Float | Kind::Small | Kind::Word => pick(2),
            _ => 0,
        });
        let mut instr = Instr::new(step.op, &Vec::from_iter(operands));
        step.link
            .inspect(|&link| instr.operands[usize::from(link)] = code[code.len() - 1].operands[0]);
        code.push(instr);
    }
    code[first].variant = variant;
    code.extend([Instr::new(Op::StoreFieldN, &[SEEN, RESULTS, 64]), Instr::new(Op::Return, &[])]);
    code
}

/// `base` with `body` for the code of its last function. Jumps back go to its start, and calls to `leaf`.
fn with_body(base: &Bundle<'_>, body: Vec<Instr>) -> Vec<u8> {
    let mut functions = Vec::from_iter(base.all::<Function>().map(|(_, function)| function));
    let [.., leaf, last] = &mut functions[..] else { panic!("there are three functions") };
    assert_eq!([leaf.name, last.name].map(|name| base.name(name)), ["leaf", "probe"]);
    let prologue = Prologue { frame: WINDOW as u16 + 16, ..base.prologue(last.code).unwrap() };
    let mut code =
        [&base.section(Section::Code)[..leaf.end as usize], &prologue.to_bytes()].concat();
    let mut starts = Vec::from_iter(instruction_starts(base, last.code));
    for mut instr in body {
        starts.push(code.len());
        let end = (code.len() + instr.op.size()) as i64;
        for (kind, operand) in instr.op.operands().iter().zip(&mut instr.operands) {
            match kind {
                Kind::Back => *operand = end - i64::from(last.code),
                Kind::Callee => *operand = i64::from(leaf.code) - end,
                _ => {}
            }
        }
        instr.encode(&mut code);
    }
    last.end = code.len() as u32;
    let (mut bits, mut records) = (vec![0; code.len().div_ceil(16)], Vec::new());
    starts.iter().for_each(|start| bits[start / 16] |= 1 << (start / 2 % 8));
    functions.iter().for_each(|function| function.write(&mut records));
    let mut parts = base.parts();
    for (section, bytes) in
        [(Section::Code, &code), (Section::Starts, &bits), (Section::Functions, &records)]
    {
        parts.sections[section as usize] = bytes;
    }
    let mut bytes = vec![0; parts.size()];
    parts.write(&mut bytes);
    bytes
}

/// Where the instructions before `limit` begin.
fn instruction_starts(bundle: &Bundle<'_>, limit: u32) -> impl Iterator<Item = usize> {
    let code = bundle
        .all::<Function>()
        .flat_map(|(_, function)| bundle.instructions(function.code, function.end));
    code.map(|(at, _)| at).take_while(move |&at| at < limit).map(|at| at as usize)
}

/// Sequences are chosen by the sizes of operands, so a few take a number for a slice or a reference, or
/// the reverse. Those always fault, and the compiler never emits them.
fn is_ill_typed(steps: &[Step]) -> bool {
    steps.windows(2).any(|pair| {
        let wanted = pair[1].link.map(|link| pair[1].op.operand_names()[usize::from(link)]);
        let copies = ["Load", "Move"].iter().any(|name| pair[0].op.name().starts_with(name));
        let takes_text = matches!(pair[1].op, Op::TextEq | Op::TextLt);
        wanted.is_some_and(|name| {
            !copies
                && (pair[0].op.may_collect() || takes_text || ["slice", "target"].contains(&name))
        })
    })
}

/// The script below has these.
fn needs_a_script(op: Op) -> bool {
    op >= Op::MissingReturn
}

#[test]
fn every_plain_and_fused_opcode_keeps_its_tail_call_and_its_meaning() {
    let base = compile(PROBE);
    let base = Bundle::parse(&base).unwrap();
    let plain = Vec::from_iter(
        Op::ALL.iter().filter(|&&op| !needs_a_script(op)).map(|&op| [Step { op, link: None }]),
    );
    let fused = Op::ALL
        .iter()
        .flat_map(|&op| Fused::beginning_with(op))
        .map(|(variant, fused)| (variant, fused.steps));
    // Without tail calls no fused handler exists, and a sample shows that the test itself works.
    let fused = fused.step_by(if Dispatcher::HAS_TAIL_CALLS { 1 } else { 20 });
    on_a_small_stack(|| {
        let (mut random, mut block) = (Rng::with_seed(1), Vec::new());
        for (variant, steps) in plain.iter().map(|steps| (0, &steps[..])).chain(fused) {
            let mut ran = 0;
            for _ in 0..2000 {
                let bundle = with_body(&base, probe(steps, variant, &mut random));
                let mut run = |dispatcher, budget| {
                    run(
                        &bundle,
                        &mut block,
                        1,
                        Settings { dispatcher, budget, ..Settings::default() },
                    )
                };
                let looped = run(Dispatcher::Loop, 20);
                assert_eq!(run(Dispatcher::Fastest, 20), looped, "{steps:?}");
                if looped.0 == [Code::Budget]
                    && run(Dispatcher::Fastest, 3 * u64::from(PASSES)).0 == looped.0
                {
                    ran += 1;
                }
                // Several, so that jumps go both ways.
                if ran == 6 {
                    break;
                }
            }
            assert!(ran > 0 || is_ill_typed(steps), "no operands let {steps:?} run");
        }
    });
}

const EVENTS: &str = r#"package test
import "test/host"
script Main {
    signal Rang()
    var began bool
    func Ready() { start tick() }
    func tick() coroutine { for { yield } }
    func brief() coroutine {}
    func hear() {}
    func sleep(how int, other Coroutine) coroutine {
        switch how {
        case 0: yield
        case 1: yield frames(how)
        case 2: yield fixed(how)
        case 3: yield wait(float(how))
        case 4: yield other
        default: yield host.New()
        }
    }
    func Update(dt float) {
        if began || host.Echo(0) != 0 { return }
        began = true
        for i := 0; i < Passes; i++ {
            for how := 0; how < 6; how++ {
                sleeper := start sleep(how, start brief())
                if sleeper.Running() { sleeper.Stop() }
            }
            link := node.GetScript<Main>().Rang.Connect(hear)
            Rang.Emit()
            if link.Connected() { link.Disconnect() }
            host.New().Rang.Connect(hear).Disconnect()
        }
    }
}"#;

#[test]
fn coroutines_signals_and_passes_keep_their_tail_calls() {
    // A long loop in one instance, then one pass in each of many.
    for (passes, copies) in [(PASSES, 1), (1, PASSES)] {
        let bytes = compile(&format!("{EVENTS}\nconst Passes = {passes}"));
        let bundle = Bundle::parse(&bytes).unwrap();
        let code = bundle
            .all::<Function>()
            .flat_map(|(_, function)| bundle.instructions(function.code, function.end));
        let used = Vec::from_iter(code.map(|(_, instr)| instr.op));
        let wanted = Op::ALL
            .iter()
            .filter(|&&op| needs_a_script(op) && !op.is_internal() && op != Op::MissingReturn);
        assert_eq!(Vec::from_iter(wanted.filter(|op| !used.contains(op))), [&Op::Return; 0]);
        assert_eq!(
            on_a_small_stack(|| run(&bytes, &mut Vec::new(), copies, Settings::default()).0),
            []
        );
    }
}
