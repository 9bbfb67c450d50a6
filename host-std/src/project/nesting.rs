//! Orders the scenes and prefabs so that each follows those it places. It measures them before any is
//! written out, so a few small files cannot ask for endless memory.

use aego_vm::world::format::Asset;

use super::{Catalog, Report};
use crate::aetext::{Block, Pair, Position, Value};

/// Blocks and values in all scenes and prefabs, with every placed prefab written out.
pub const MOST_ITEMS: u64 = 10_000_000;

#[derive(Clone, Copy)]
enum Progress {
    Unseen,
    Open,
    Weighs(u64),
}

fn pairs_weight(pairs: &[Pair]) -> u64 {
    pairs.iter().map(|pair| weight(&pair.value)).sum()
}

fn weight(value: &Value) -> u64 {
    1 + match value {
        Value::List(items) => items.iter().map(weight).sum(),
        Value::Struct(pairs) => pairs_weight(pairs),
        Value::String(text) | Value::Name(text) => text.len() as u64 / 64,
        _ => 0,
    }
}

/// Gives the block's own weight, and lists the prefabs that it places.
fn survey(catalog: &Catalog, block: &Block, placed: &mut Vec<(usize, Position)>) -> u64 {
    let prefab = block.attribute("prefab").filter(|_| block.head == "node");
    placed.extend(
        prefab
            .and_then(|prefab| catalog.find(prefab, Asset::PREFAB))
            .map(|index| (index, block.at)),
    );
    let inner: u64 = block.blocks.iter().map(|inner| survey(catalog, inner, placed)).sum();
    1 + pairs_weight(&block.fields) + inner
}

/// The files' indices. Empty after an error.
pub fn order(catalog: &Catalog, report: &mut Report) -> Vec<usize> {
    let (mut progress, mut order, mut total) =
        (vec![Progress::Unseen; catalog.files.len()], Vec::new(), 0);
    let is_tree =
        |&index: &usize| matches!(catalog.files[index].kind, Asset::SCENE | Asset::PREFAB);
    for first in (0..catalog.files.len()).filter(is_tree) {
        // Each entry is a file, its weight so far, and the placed prefabs that are still to be counted.
        let open = |index: usize| {
            let mut placed = Vec::new();
            (index, survey(catalog, &catalog.files[index].block, &mut placed), placed)
        };
        let mut stack =
            Vec::from_iter(matches!(progress[first], Progress::Unseen).then(|| open(first)));
        while let Some((index, sum, placed)) = stack.last_mut() {
            let file = &catalog.files[*index];
            progress[*index] = Progress::Open;
            if *sum + total > MOST_ITEMS {
                let text =
                    "AES7002 with their prefabs written out, the scenes and prefabs have more than";
                report.error(
                    &file.path,
                    file.block.at,
                    format_args!("{text} {MOST_ITEMS} blocks and values"),
                );
                return Vec::new();
            }
            match placed.last().map(|&(inner, at)| (inner, at, progress[inner])) {
                Some((inner, _, Progress::Unseen)) => stack.push(open(inner)),
                Some((inner, at, Progress::Open)) => {
                    let inner = &catalog.files[inner].path;
                    report.error(
                        &file.path,
                        at,
                        format_args!("AES7001 the prefab {inner} contains itself"),
                    );
                    return Vec::new();
                }
                Some((.., Progress::Weighs(weight))) => {
                    *sum += weight;
                    placed.pop();
                }
                None => {
                    (progress[*index], total) = (Progress::Weighs(*sum), total + *sum);
                    order.push(*index);
                    stack.pop();
                }
            }
        }
    }
    order
}
