//! How loading grows with a scene's size: `cargo bench -p aego-benches --bench scenes`.

use std::fmt::Write;
use std::path::Path;
use std::time::Instant;

use aego::compiler::BuildOptions;
use aego::console::Recording;
use aego::{Compiler, Console, Memory, RunOptions, Session, Standard};

const SCRIPT: &str = "package main
script Post {
    @export var Height int
    @export var Next NodeRef
}";

/// Siblings of one name, each with a transform, a sprite, a tag, and a script that names the next.
fn write_project(root: &Path, nodes: u32) -> aego::Result {
    let mut scene = String::from("scene {\n");
    for id in 1..=nodes {
        let next = id % nodes + 1;
        _ = writeln!(
            scene,
            r#"node "{id:032x}" name="Post" {{
                transform {{ position=[{id}, 0] }}
                component "engine.SpriteRenderer" {{ order={id} }}
                component "engine.Tags" {{ tags=["Fence"] }}
                component "engine.Script" {{ script "game.main.Post" {{ Height={id} Next=node("{next:032x}") }} }}
            }}"#
        );
    }
    scene.push('}');
    std::fs::create_dir_all(root.join("scripts/main")).map_err(aego::Error::failed)?;
    let files = [
        ("project.aego", "project {}"),
        ("scripts/main/main.aes", SCRIPT),
        ("fence.aescene", &scene),
    ];
    files.iter().try_for_each(|(name, text)| aego::files::write(&root.join(name), text.as_bytes()))
}

/// The best milliseconds from files to a bundle, and from a bundle to a scene that is ready to run.
fn measure(nodes: u32) -> aego::Result<[f64; 2]> {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scenes");
    write_project(&root, nodes)?;
    let options = RunOptions::from_flags(["--scene", "fence", "--instances", "100000"])?;
    let (console, _) = Console::new(Recording::default());
    let mut best = [f64::INFINITY; 2];
    for _ in 0..9 {
        let mut compiler = Compiler::open(&root, aego::manifest::of::<Standard>()?)?;
        let begun = Instant::now();
        let bundle = compiler.build(BuildOptions::default())?.into_bundle()?;
        let (built, mut memory) = (Instant::now(), Memory::default());
        let session = Session::<Standard>::start(&mut memory, &bundle, &options, &console)?;
        let times = [built - begun, built.elapsed()];
        assert_eq!(session.vm.usage().peak.instances, nodes);
        best = [0, 1].map(|stage| best[stage].min(times[stage].as_secs_f64() * 1e3));
    }
    Ok(best)
}

fn main() -> aego::Result {
    let (small, large) = (measure(10_000)?, measure(100_000)?);
    println!("{:18}{:>14}{:>15}{:>7}", "", "10,000 nodes", "100,000 nodes", "ratio");
    for (stage, name) in ["files to bundle", "bundle to scene"].into_iter().enumerate() {
        let (small, large) = (small[stage], large[stage]);
        println!("{name:18}{small:11.1} ms{large:12.1} ms{:7.1}", large / small);
    }
    Ok(())
}
