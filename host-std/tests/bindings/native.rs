//! A game's own bindings on the standard engine.

use aego::console::Recording;
use aego::vm::bind::{Component, Event};
use aego::vm::{NodeRef, Registry, Runtime, StateVisitor};
use aego::{Console, Game, Memory, Native, RunOptions, Session, Standard};

#[derive(Default)]
struct Weather {
    gusts: i64,
    kites: Vec<(NodeRef, Kite)>,
}

struct Kite {
    height: f32,
}

impl Component for Kite {
    const NAME: &str = "game.Kite";
}

const ON_GUST: Event<(i64,)> = Event::new("OnGust");

impl Native for Weather {
    fn bindings(registry: &mut Registry<'_, Game<'_, Self>>) {
        registry.event(&ON_GUST);
        registry.nodes().func("Tie", |game: &mut Game<'_, Self>, node: NodeRef| {
            game.native.kites.push((node, Kite { height: 0.0 }));
        });
        registry
            .component::<Kite>(|game, node| {
                game.native.kites.iter_mut().find(|kite| kite.0 == node).map(|kite| &mut kite.1)
            })
            .field("Height", |kite| &mut kite.height);
        registry.module("aego/rand").func("Seed", |_: &mut Game<'_, Self>| "overridden");
    }

    fn before_frame<'m>(game: &mut Game<'m, Self>, vm: &mut Runtime<Game<'m, Self>>) {
        game.native.gusts += 1;
        let (node, gust) = (game.world.find(NodeRef::NIL, "Flyer"), game.native.gusts);
        vm.send(game, node, &ON_GUST, (gust,)).unwrap();
    }

    fn physics<'m>(game: &mut Game<'m, Self>, _: &mut Runtime<Game<'m, Self>>, _: f32) {
        game.native.kites.iter_mut().for_each(|kite| kite.1.height += 2.0);
    }

    fn node_destroyed<'m>(
        game: &mut Game<'m, Self>,
        _: &mut Runtime<Game<'m, Self>>,
        node: NodeRef,
    ) {
        game.native.kites.retain(|kite| kite.0 != node);
    }

    fn visit(&mut self, state: &mut StateVisitor<'_>) {
        state.value(&mut self.gusts);
    }
}

const FLYER: &str = r#"package demo
import ("aego/log"; "aego/rand")
script Flyer {
    func Ready() { node.Tie(); log.Info(rand.Seed()) }
    func OnGust(gust int) {
        if gust == 3 { log.Info(string(node.Get<Kite>().Height)); node.Destroy() }
    }
}"#;

#[test]
fn native_bindings_take_part_in_the_worlds_frame() {
    type Engine = Standard<Weather>;
    let bundle = aego::compile_text(FLYER, &aego::manifest::of::<Engine>().unwrap()).unwrap();
    let ((console, heard), mut memory) = (Console::new(Recording::default()), Memory::default());
    let options = RunOptions::default();
    let mut session = Session::<Engine>::start(&mut memory, &bundle, &options, &console).unwrap();
    session.run_frames(5);
    assert_eq!((&*heard.borrow().stdout, console.faults()), ("overridden\n4\n", 0));
    assert!(session.host.native.kites.is_empty());
    let hash = session.state_hash().unwrap();
    session.host.native.gusts += 1;
    assert_ne!(session.state_hash().unwrap(), hash);
}
