//! Every interleaving of the watcher's thread and the game's, under loom.

use loom::sync::{Arc, Mutex};

#[path = "../src/watch/handover.rs"]
mod handover;

#[test]
fn generations_arrive_in_order_once_each_and_the_last_is_never_lost() {
    loom::model(|| {
        let handover = Arc::new(handover::Handover::default());
        let builder = loom::thread::spawn({
            let handover = handover.clone();
            // loom fails the test if one of these is leaked.
            move || (1..=3).for_each(|number| handover.offer(Arc::new(number)))
        });
        let frame = || handover.take().map(|generation| *generation);
        let mut seen = Vec::from_iter([frame(), frame(), frame()].into_iter().flatten());
        builder.join().unwrap();
        seen.extend(frame());
        assert!(seen.is_sorted_by(|a, b| a < b) && seen.last() == Some(&3), "{seen:?}");
        assert_eq!(frame(), None);
    });
}

/// Dropping a stale generation is the slow part of an offer. A frame that runs meanwhile must get the
/// new one; if it had to wait for the lock, this would deadlock.
#[test]
fn a_frame_does_not_wait_for_a_stale_generation_to_be_freed() {
    struct Generation(Option<Box<dyn FnOnce() + Send>>);

    impl Drop for Generation {
        fn drop(&mut self) {
            self.0.take().into_iter().for_each(|while_freeing| while_freeing());
        }
    }

    loom::model(|| {
        let handover = Arc::new(handover::Handover::default());
        let game = handover.clone();
        let frame =
            move || assert!(loom::thread::spawn(move || game.take().is_some()).join().unwrap());
        handover.offer(Generation(Some(Box::new(frame))));
        handover.offer(Generation(None));
        assert!(handover.take().is_none());
    });
}
