//! The playground's engine. The page writes a JSON request into its memory and reads a JSON answer;
//! `page/protocol.ts` has their shapes. To start over, the page makes a new instance of the module.
#![allow(unsafe_code, reason = "exports must keep their names")]

mod game;
mod inspector;

use std::cell::RefCell;

use aego_compiler::{BuildOptions, Diagnostic, Manifest, Workspace};
use game::Game;
use serde_json::{Value, json};

struct Playground {
    workspace: Workspace,
    game: Option<Game>,
    /// The request, and then the answer.
    text: Vec<u8>,
}

thread_local!(static PLAYGROUND: RefCell<Playground> = RefCell::new(Playground::new()));

impl Playground {
    fn new() -> Self {
        let manifest = Manifest::of(&game::bindings).expect("the standard bindings are sound");
        let mut workspace = Workspace::new(&manifest).expect("the standard bindings are sound");
        workspace.set_lone_file(true);
        Self { workspace, game: None, text: Vec::new() }
    }

    /// Starts the game, or reloads it. Text with errors leaves it as it is.
    fn compile(&mut self, source: &str, copies: u32, answer: &mut Value) {
        self.workspace.set_file("game.aes", source.as_bytes());
        let built = self.workspace.build(BuildOptions::default());
        answer["diagnostics"] = built.checked.diagnostics.iter().map(Diagnostic::to_json).collect();
        let Some(bundle) = built.bundle else { return };
        answer["bytecode"] =
            aego_compiler::dump(&built.checked.program, &bundle, "", None).ok().into();
        let done = match &mut self.game {
            Some(game) => game.reload(bundle),
            None => Game::start(bundle, copies).map(|game| self.game = Some(game)),
        };
        answer["failure"] = done.err().map(|fail| fail.to_string()).into();
    }

    fn answer(&mut self, request: &Value) -> Value {
        let mut answer = json!({});
        if let Some(source) = request["source"].as_str() {
            self.compile(source, request["copies"].as_u64().unwrap_or(1) as u32, &mut answer);
        }
        let Some(game) = &mut self.game else { return answer };
        if let Some(moment) = request["seek"].as_u64() {
            game.seek(moment as usize);
        }
        let mut edits = request["edits"].as_array().into_iter().flatten();
        if let Err(fail) = edits.try_for_each(|edit| inspector::set(&mut game.vm, edit)) {
            answer["failure"] = fail.to_string().into();
        }
        (0..request["frames"].as_u64().unwrap_or(0)).for_each(|_| game.frame());
        answer["scene"] = game.scene();
        answer
    }
}

/// Room for a request of `len` bytes; with the length of the last answer, that answer.
#[unsafe(no_mangle)]
pub extern "C" fn text(len: usize) -> *mut u8 {
    PLAYGROUND.with_borrow_mut(|playground| {
        playground.text.resize(len, 0);
        playground.text.as_mut_ptr()
    })
}

/// Replaces the request with its answer, and gives the answer's length.
#[unsafe(no_mangle)]
pub extern "C" fn answer() -> usize {
    PLAYGROUND.with_borrow_mut(|playground| {
        let request = serde_json::from_slice(&playground.text).unwrap_or_default();
        playground.text = playground.answer(&request).to_string().into_bytes();
        playground.text.len()
    })
}
