use std::sync::Mutex;

use aego::vm::completions::Completions;

use crate::game::Request;
use crate::rig::Rig;

const FETCHER: &str = r#"script A {
    func Ready() { start fetch() }
    func fetch() coroutine {
        request := net.Get()
        request.Answered.Connect(answered)
        yield request
        host.Say("woke " + string(request.Status()) + " " + string(request.Done()))
        host.Say(string(request.Answered.Connect(answered).Connected()))
    }
    func answered(status int) { host.Say("signal " + string(status)) }
}"#;

#[test]
fn a_coroutine_sleeps_until_its_handle_completes() {
    let mut rig = Rig::new(FETCHER);
    assert_eq!([rig.frame(), rig.frame(), rig.frame()], [""; 3]);
    rig.vm.complete(Request(2));
    assert_eq!(rig.frame(), "");
    rig.game.answer(&mut rig.vm, Request(1), 200);
    rig.vm.complete(Request(1));
    assert_eq!(rig.said(), "signal 200");
    assert_eq!(rig.frame(), "woke 200 true|false");
}

#[test]
fn a_completion_in_mid_frame_wakes_in_the_next() {
    let mut rig = Rig::new(FETCHER);
    rig.frame();
    rig.vm.begin_frame();
    rig.vm.update(&mut rig.game, 0.25);
    rig.game.answer(&mut rig.vm, Request(1), 1);
    rig.vm.complete(Request(1));
    rig.vm.resume(&mut rig.game, 0.25);
    assert_eq!(rig.said(), "signal 1");
    assert_eq!(rig.frame(), "woke 1 true|false");
}

#[test]
fn a_nil_handle_is_done() {
    let mut rig = Rig::new(
        r#"script A {
            func Ready() { start go1() }
            func go1() coroutine { var none net.Request; yield none; host.Say(string(none.Done())) }
        }"#,
    );
    assert_eq!(rig.frame() + &rig.frame(), "true");
}

#[test]
fn a_full_queue_gives_the_result_back() {
    let mut rig = Rig::new(FETCHER);
    rig.frame();
    let mut queue = Completions::<Request, i64, 2>::new();
    let (mut completer, mut inbox) = queue.split();
    assert_eq!(completer.complete(Request(1), 404), Ok(()));
    assert_eq!(completer.complete(Request(1), 500), Err(500));
    inbox.deliver(&mut rig.vm, |vm, request, status| {
        rig.game.answer(vm, request, status);
        // It has room again, and this one waits for the next delivery.
        assert_eq!(completer.complete(request, 0), Ok(()));
    });
    assert_eq!(rig.frame(), "signal 404|woke 404 true|false");
}

#[test]
fn results_from_many_threads_each_wake_their_waiter_once() {
    let mut rig = Rig::new(
        "script A {
            func Ready() { for i := 0; i < 200; i++ { start fetch() } }
            func fetch() coroutine { request := net.Get(); yield request; host.Add(request.Status()) }
        }",
    );
    rig.frame();
    let mut queue = Completions::<Request, i64, 8>::new();
    let (completer, mut inbox) = queue.split();
    let completer = &Mutex::new(completer);
    std::thread::scope(|scope| {
        for worker in 0..4 {
            scope.spawn(move || {
                for id in (1..=200).filter(|id| id % 4 == worker) {
                    while completer.lock().unwrap().complete(Request(id), id as i64).is_err() {
                        std::thread::yield_now();
                    }
                }
            });
        }
        while rig.game.requests.contains(&None) {
            inbox.deliver(&mut rig.vm, |vm, request, status| rig.game.answer(vm, request, status));
            rig.frame();
            std::thread::yield_now();
        }
    });
    rig.frame();
    assert_eq!(rig.game.total, 200 * 201 / 2);
}
