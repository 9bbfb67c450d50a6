//! Rewrites the tables and the chart of `docs/performance.md`. `benches/report` builds what it needs.
//!
//! The arguments name the tables to measure again: `workloads`, `pauses` and `costs`.

mod chart;
mod workloads;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use workloads::{CONTESTANTS, Row};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const PAGE: &str = "docs/performance.md";

fn workloads(target: &Path) -> Result<String> {
    let (mut sets, mut table) = (
        Vec::new(),
        format!("| CPU ms | {} | Speed-up | Native |\n|---|", CONTESTANTS.join(" | ")),
    );
    table += &("--:|".repeat(CONTESTANTS.len() + 2) + "\n");
    for set in ["classic", "tuning", "held-out"] {
        let rows =
            workloads::folders(set)?.into_iter().map(|folder| workloads::measure(&folder, target));
        let rows = rows.collect::<Result<Vec<Row>>>()?;
        for row in &rows {
            let times = row
                .seconds
                .map(|time| time.map_or(String::new(), |time| format!("{:.0}", time * 1000.0)));
            let [interpreted, native] =
                [0, 1].map(|contestant| row.speed_up(contestant).unwrap_or_default());
            table += &format!(
                "| {} | {} | {interpreted:.2}× | {native:.1}× |\n",
                row.name,
                times.join(" | ")
            );
        }
        let [interpreted, native] = [0, 1].map(|contestant| {
            let logs = rows.iter().filter_map(|row| row.speed_up(contestant)).map(f64::ln);
            (logs.sum::<f64>() / rows.len() as f64).exp()
        });
        let gap = " |".repeat(CONTESTANTS.len());
        table += &format!(
            "| **{set}, geometric mean** |{gap} **{interpreted:.2}×** | **{native:.1}×** |\n"
        );
        sets.push((set, rows));
    }
    fs::write("docs/performance.svg", chart::svg(&sets))?;
    Ok(table)
}

/// What criterion measured last, for each element.
fn costs(target: &Path) -> Result<String> {
    let mut rows = Vec::new();
    for path in glob::glob(&format!(
        "{}/criterion/**/new/benchmark.json",
        glob::Pattern::escape(&target.to_string_lossy())
    ))? {
        let path = path?;
        let read = |path: &Path| -> Result<Value> { Ok(serde_json::from_slice(&fs::read(path)?)?) };
        let (benchmark, estimates) = (read(&path)?, read(&path.with_file_name("estimates.json"))?);
        let whole =
            estimates["median"]["point_estimate"].as_f64().ok_or("criterion gave no median")?;
        let nanoseconds = whole / benchmark["throughput"]["Elements"].as_f64().unwrap_or(1.0);
        let (scale, unit) = [(1e6, "ms"), (1e3, "µs")]
            .into_iter()
            .find(|&(scale, _)| nanoseconds >= scale)
            .unwrap_or((1.0, "ns"));
        let name = benchmark["full_id"].as_str().unwrap_or_default().replace('/', ": ");
        rows.push(format!("| {name} | {:.1} {unit} |\n", nanoseconds / scale));
    }
    rows.sort_by_key(|row| row.to_lowercase());
    Ok("| Benchmark | Median |\n|---|--:|\n".to_owned() + &rows.concat())
}

fn main() -> Result {
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or("target".into(), PathBuf::from);
    for name in std::env::args().skip(1) {
        let table = match name.as_str() {
            "workloads" => workloads(&target)?,
            "pauses" => workloads::run(&mut Command::new(target.join("release/pauses")))?.0,
            "costs" => costs(&target)?,
            _ => return Err(format!("there is no table {name}").into()),
        };
        let (page, begin) = (fs::read_to_string(PAGE)?, format!("<!-- {name} -->\n"));
        let (before, rest) =
            page.split_once(&begin).ok_or("the page has no place for the table")?;
        let (_, after) = rest.split_once("<!-- end -->").ok_or("the table has no end")?;
        fs::write(PAGE, format!("{before}{begin}{table}<!-- end -->{after}"))?;
        print!("{table}");
    }
    Ok(())
}
