//! Names and hierarchy, at sizes where a search or a recursion would show.

use std::collections::BTreeSet;

use aego::vm::world::{self, Random, Space};
use aego::vm::{NodeRef, Vec2};

use crate::Play;

impl Play {
    fn add(&mut self, parent: NodeRef, name: &str) -> NodeRef {
        self.session.host.world.add_node(parent, name, Space::Flat).unwrap()
    }

    fn destroy(&mut self, node: NodeRef) {
        world::destroy(&mut self.session.host, &mut self.session.vm, node).unwrap();
    }
}

#[test]
fn a_clash_takes_the_first_free_number() {
    let (mut play, mut random) = (<Play>::new(&[]), Random::new(7));
    let (mut nodes, mut free) = (Vec::new(), BTreeSet::from_iter(1..5000));
    // It grows past 32 * 32 names, so the third level of the tree is used, and then shrinks.
    for round in 0..12 {
        for _ in 0..if round < 6 { 700 } else { 150 } {
            let (node, number) = (play.add(NodeRef::NIL, "Ant"), free.pop_first().unwrap());
            let name = if number == 1 { "Ant".into() } else { format!("Ant_{number}") };
            assert_eq!(play.session.host.world.name(node), *name);
            assert_eq!(play.session.host.world.find(NodeRef::NIL, &name), node);
            nodes.push((node, number));
        }
        for _ in 0..400 {
            let (node, number) = nodes.swap_remove(random.int(0, nodes.len() as i64) as usize);
            play.destroy(node);
            free.insert(number);
        }
        play.frames(1);
    }
}

#[test]
fn endings_that_only_look_like_numbers() {
    let mut play = <Play>::new(&[]);
    let wanted = [
        "A_3",
        "A_3",
        "A_3",
        "A_1",
        "A_1",
        "A_02",
        "A_",
        "A_",
        "_2",
        "_2",
        "Ёж_9999999999",
        "Ёж_9999999999",
    ];
    let given = [
        "A_3",
        "A_2",
        "A_4",
        "A_1",
        "A_5",
        "A_02",
        "A_",
        "A__2",
        "_2",
        "_3",
        "Ёж_9999999999",
        "Ёж_2",
    ];
    for (wanted, given) in wanted.into_iter().zip(given) {
        let node = play.add(NodeRef::NIL, wanted);
        assert_eq!(play.session.host.world.name(node), given);
        assert_eq!(play.session.host.world.find(NodeRef::NIL, given), node);
    }
}

#[test]
fn a_hundred_thousand_siblings_and_as_many_generations() {
    let mut play = <Play>::new(&[]);
    let top = play.add(NodeRef::NIL, "Top");
    let last = (0..100_000).map(|_| play.add(top, "Wide")).last().unwrap();
    assert_eq!(play.session.host.world.find(top, "Wide_100000"), last);
    play.destroy(top);
    play.frames(1);

    let top = play.add(NodeRef::NIL, "Top");
    let leaf = (0..100_000).fold(top, |parent, _| {
        play.session.host.world.transform(parent).unwrap().position.x = 1.0;
        play.add(parent, "Deep")
    });
    assert_eq!(play.session.host.world.world_position(leaf), Some(Vec2::new(100_000.0, 0.0)));
    play.destroy(top);
    let world = &play.session.host.world;
    assert!(
        !world.is_alive(leaf) && !world.is_alive(last) && world.node_after(NodeRef::NIL).is_none()
    );
    assert_eq!(world.peak().nodes, 100_001);
}
