//! Frames take nothing from the system's allocator.
#![cfg(feature = "compiler")]

use aego::console::{FaultReport, Level, Output};
use aego::{Console, Memory, RunOptions, Session, Standard};

const BUSY: &str = r#"package busy
import ("aego/log"; "aego/math"; "aego/rand"; "aego/time"; "aego/timer")

script Worker {
    signal Beat(text string, at Vec2)
    var words []string

    func Ready() {
        Beat.Connect(heard)
        start pulse()
    }

    func FixedUpdate(dt float) { node.Get<SpriteRenderer>().Tint.R = rand.Float() }

    func Update(dt float) {
        node.SetPosition(Vec2{math.Sin(time.Elapsed()), 0})
        Beat.Emit(node.Name() + string(time.Frame()), node.Position())
        start brief(Beat.Connect(heard))
    }

    func heard(text string, at Vec2) {
        if len(words) > 50 { words = []string{} }
        words = append(words, text + string(at.X))
    }

    func brief(link Connection) coroutine {
        yield frames(2)
        link.Disconnect()
    }

    func pulse() coroutine {
        for {
            yield wait(0.05)
            yield timer.Start(0.05)
            log.Info(words[0])
        }
    }
}"#;

struct Lines(u32);

impl Output for Lines {
    fn log(&mut self, _: Level, _: &str) {
        self.0 += 1;
    }

    fn fault(&mut self, _: FaultReport) {}
}

#[test]
fn updates_resumes_emits_and_collections_allocate_nothing() {
    let bundle = aego::compile_text(BUSY, &aego::manifest::of::<Standard>().unwrap()).unwrap();
    let ((console, lines), mut memory) = (Console::new(Lines(0)), Memory::default());
    let options = RunOptions { copies: 20, ..RunOptions::default() };
    let mut session = Session::<Standard>::start(&mut memory, &bundle, &options, &console).unwrap();
    let counted = allocation_counter::measure(|| session.run_frames(300));
    assert_eq!((counted.count_total, console.faults()), (0, 0));
    assert!(lines.borrow().0 > 500 && session.vm.usage().collections > 2);
    assert_eq!(allocation_counter::measure(|| drop(Box::new(1))).count_total, 1);
}
