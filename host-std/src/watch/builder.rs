//! The thread that turns changed files into generations.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use aego_compiler::BuildOptions;
use aego_vm::bundle::{Bundle, Script};
use aego_vm::{Generation, ScriptId};

use super::{Handover, Message, Update};
use crate::{Compiler, Error, Result};

/// How long the files must rest before they are read. One save is often several events.
const QUIET: Duration = Duration::from_millis(15);
/// A stream of changes that never rests is built this often.
const LONGEST_WAIT: Duration = Duration::from_millis(200);
/// A build that fails may have caught a file in the middle of being saved, so it is held back this long.
const HOLD_FAILURE: Duration = Duration::from_millis(100);
/// Likewise one that loses a script, and for longer: stopping its instances cannot be undone.
const HOLD_LOSS: Duration = Duration::from_millis(750);

pub(super) struct Builder {
    pub compiler: Compiler,
    pub options: BuildOptions,
    pub messages: Receiver<Message>,
    /// The last bundle that was handed over, or the one that the game began with.
    pub latest: std::sync::Arc<[u8]>,
}

/// The watcher is gone.
pub(super) struct Stopped;

impl Builder {
    /// Builds at once, which warms the caches and catches a save made before the watch began.
    pub fn run(mut self, handover: &Handover<Update>) -> Result<(), Stopped> {
        let mut is_first = true;
        loop {
            let (messages, bundle) = self.build();
            let hold = bundle.as_ref().map_or(Some(HOLD_FAILURE), |bundle| {
                self.loses_a_script(bundle).then_some(HOLD_LOSS)
            });
            if !hold.map_or(Ok(false), |time| self.changes_within(time))? {
                match bundle {
                    // Its warnings were printed when it was first built.
                    Some(bundle) if is_first && *bundle == *self.latest => {}
                    bundle => self.hand_over(handover, messages, bundle),
                }
                self.changes_within(Duration::MAX)?;
            }
            is_first = false;
            let begun = Instant::now();
            while begun.elapsed() < LONGEST_WAIT && self.changes_within(QUIET)? {}
        }
    }

    fn changes_within(&self, time: Duration) -> Result<bool, Stopped> {
        match self.messages.recv_timeout(time) {
            Ok(Message::Changed) => Ok(true),
            Err(RecvTimeoutError::Timeout) => Ok(false),
            Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => Err(Stopped),
        }
    }

    fn build(&mut self) -> (Vec<String>, Option<Vec<u8>>) {
        match self.compiler.build(self.options) {
            Ok(compiled) => {
                (compiled.messages(crate::console::has_color()).collect(), compiled.bundle)
            }
            Err(error) => (vec![format!("aego: {error}")], None),
        }
    }

    fn loses_a_script(&self, bundle: &[u8]) -> bool {
        let (Ok(old), Ok(new)) = (Bundle::parse(&self.latest), Bundle::parse(bundle)) else {
            return false;
        };
        (0..old.count::<Script>()).any(|script| ScriptId(script).successor(&old, &new).is_none())
    }

    fn hand_over(
        &mut self,
        handover: &Handover<Update>,
        mut messages: Vec<String>,
        bundle: Option<Vec<u8>>,
    ) {
        let compiled = bundle.is_some();
        if let Some(bundle) = bundle {
            self.latest = bundle.into();
        }
        // Also after a failure: this update may take the place of one that the game has not seen yet.
        let generation = Generation::shared(self.latest.clone())
            .inspect_err(|&cause| messages.push(format!("aego: {}", Error::from(cause))));
        handover.offer(Update { messages, compiled, generation: generation.ok() });
    }
}
