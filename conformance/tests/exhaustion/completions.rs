//! The completion queue is the host's, so a full one refuses the host's worker and no script.

use aego::Reserve;
use aego::compiler::Manifest;
use aego::vm::bundle::Bundle;
use aego::vm::completions::Completions;
use aego::vm::{Capacities, Fault, Host, NodeRef, Registry, ScriptId, handle};

handle!(Job = "test/jobs.Job");

const JOBS: usize = 8;

const SCRIPT: &str = r#"package demo
import "test/jobs"
script Asker {
    func Ready() { for id := 1; id <= 8; id++ { start follow(id) } }
    func follow(id int) coroutine { yield jobs.Start(id); jobs.Woke(id) }
}"#;

#[derive(Default)]
struct Game {
    results: Vec<(u64, usize)>,
    woken: Vec<u64>,
}

impl Host for Game {
    fn fault(&mut self, fault: &Fault<'_>) {
        panic!("{}", fault.code());
    }
}

fn bindings(registry: &mut Registry<'_, Game>) {
    registry.module("test/jobs").pure("Start", |id: u64| Job(id));
    registry.module("test/jobs").func("Woke", |game: &mut Game, id: u64| game.woken.push(id));
    registry
        .handle::<Job>()
        .awaitable(|game: &mut Game, job: Job| game.results.iter().any(|&(id, _)| id == job.0));
}

/// A worker finishes up to `burst` jobs in each frame, and offers a refused result again in the next.
fn sweep<const N: usize>(bundle: &[u8]) {
    for burst in 1..=JOBS {
        let (mut memory, mut game) = (Reserve::default(), Game::default());
        let capacities = Capacities { coroutines: 8, objects: 16, ..Capacities::TINY };
        let mut vm = memory.load(Bundle::parse(bundle).unwrap(), &capacities, &bindings).unwrap();
        vm.attach(NodeRef(1), ScriptId(0)).unwrap();
        vm.step(&mut game, 0.1);
        let mut queue = Completions::<Job, usize, N>::new();
        let (mut completer, mut inbox) = queue.split();
        let (mut sent, room) = (0, N - 1);
        while sent < JOBS {
            let (before, end) = (sent, JOBS.min(sent + burst));
            for job in before + 1..=end {
                let fits = job - before <= room;
                let answer = completer.complete(Job(job as u64), 100 + job);
                assert_eq!(answer, if fits { Ok(()) } else { Err(100 + job) }, "{room} of {burst}");
                sent += usize::from(fits);
            }
            inbox.deliver(&mut vm, |_, job, result| game.results.push((job.0, result)));
            vm.step(&mut game, 0.1);
            assert_eq!(game.woken, Vec::from_iter(1..=sent as u64), "{room} of {burst}");
        }
        assert_eq!(game.results, Vec::from_iter((1..=JOBS).map(|job| (job as u64, 100 + job))));
    }
}

#[test]
fn completions() {
    let bundle = aego::compile_text(SCRIPT, &Manifest::of(&bindings).unwrap()).unwrap();
    let sweeps = [
        sweep::<2>, sweep::<3>, sweep::<4>, sweep::<5>, sweep::<6>, sweep::<7>, sweep::<8>,
        sweep::<9>,
    ];
    sweeps.iter().for_each(|sweep| sweep(&bundle));
}
