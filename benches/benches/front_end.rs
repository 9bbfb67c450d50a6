//! Checking and building from cold, and what an editor waits for after a keystroke.

use std::time::Duration;

use aego_compiler::{BuildOptions, Workspace};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

/// A struct, a function and a script, with `NUMBER` in their names.
const UNIT: &str = include_str!("front_end.txt");
const UNITS_PER_FILE: usize = 5;
const BASE_PATH: &str = "scripts/base/base.aes";
const BASE: &str =
    "package base\n\nfunc Tare(slots int) float {\n    return float(slots) / 10\n}\n";

type File = (String, String);

/// At least `lines` lines, in packages that all import `base`.
fn project(lines: usize, files_per_package: usize) -> Vec<File> {
    let file = |index: usize| {
        let package = index / files_per_package;
        let units =
            (0..UNITS_PER_FILE).map(|unit| UNIT.replace("NUMBER", &format!("{index}x{unit}")));
        let text =
            format!("package p{package}\n\nimport \"game/base\"\n{}", units.collect::<String>());
        (format!("scripts/p{package}/f{index}.aes"), text)
    };
    let count = lines.div_ceil(UNITS_PER_FILE * UNIT.lines().count());
    (0..count).map(file).chain([(BASE_PATH.to_owned(), BASE.to_owned())]).collect()
}

fn one_function(lines: usize) -> Vec<File> {
    let step = |n| {
        format!(
            "    v{n} := sum * 3 + {n}\n    if v{n} > sum {{\n        sum += v{n} % 7\n    }}\n"
        )
    };
    let body: String = (0..lines / 4).map(step).collect();
    vec![(
        "scripts/a/a.aes".to_owned(),
        format!("package a\nfunc f(sum int) int {{\n{body}    return sum\n}}\n"),
    )]
}

fn workspace(files: &[File]) -> Workspace {
    let mut workspace = Workspace::default();
    files.iter().for_each(|(path, text)| workspace.set_file(path, text.as_bytes()));
    workspace
}

fn check(c: &mut Criterion) {
    from_cold(c, "check", |mut workspace| workspace.check().diagnostics.is_empty());
}

fn build(c: &mut Criterion) {
    from_cold(c, "build", |mut workspace| {
        workspace.build(BuildOptions::default()).bundle.is_some()
    });
}

fn from_cold(c: &mut Criterion, name: &str, succeeds: fn(Workspace) -> bool) {
    let mut group = c.benchmark_group(name);
    for lines in [20_000, 200_000] {
        for (shape, files) in
            [("project", project(lines, 10)), ("one function", one_function(lines))]
        {
            group.throughput(Throughput::Elements(
                files.iter().map(|(_, text)| text.lines().count() as u64).sum(),
            ));
            group.bench_function(format!("{shape}/{lines} lines"), |b| {
                b.iter(|| assert!(succeeds(workspace(&files))));
            });
        }
    }
}

/// Times alternating between two versions of a file, each followed by the project's diagnostics.
fn keystroke(
    b: &mut criterion::Bencher,
    workspace: &mut Workspace,
    (path, text): &File,
    typed: (&str, &str),
) {
    let edited = text.replacen(typed.0, typed.1, 1);
    assert_ne!(edited, *text);
    let mut versions = [&edited, text].into_iter().cycle();
    b.iter(|| {
        workspace.set_file(path, versions.next().unwrap().as_bytes());
        workspace.analyse().checked.diagnostics.len()
    });
    workspace.set_file(path, text.as_bytes());
}

fn editor(c: &mut Criterion) {
    for (shape, files_per_package) in [("20 packages", 10), ("one package", usize::MAX)] {
        let files = project(50_000, files_per_package);
        let (first, base, mut workspace) = (&files[0], &files[files.len() - 1], workspace(&files));
        let mut group = c.benchmark_group(format!("editor/{shape}"));
        let edits = [
            ("keystroke in a body", first, ("turns--", "turns-")),
            ("keystroke in a declaration", first, ("var label", "var labels")),
            (
                "keystroke in a declaration that all import",
                base,
                ("func Tare", "const A = 1\nfunc Tare"),
            ),
        ];
        for (name, file, typed) in edits {
            group.bench_function(name, |b| keystroke(b, &mut workspace, file, typed));
        }
        let cursor = first.1.find("heading * ").unwrap() as u32;
        group.bench_function("completion", |b| {
            b.iter(|| {
                assert!(
                    workspace.analyse().file(&first.0).unwrap().completions(cursor).items.len()
                        > 100
                )
            });
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = check, build, editor
}
criterion_main!(benches);
