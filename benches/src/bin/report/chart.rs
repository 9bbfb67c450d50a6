//! The speed-ups as a bar chart.

use crate::workloads::Row;

const LEFT: f64 = 100.0;
const PER_TIMES: f64 = 90.0;
const ROW: f64 = 17.0;
const TOP: f64 = 46.0;

pub fn svg(sets: &[(&str, Vec<Row>)]) -> String {
    let speed_up = |row: &Row| row.speed_up(0).unwrap_or_default();
    let most = sets.iter().flat_map(|(_, rows)| rows).map(speed_up).fold(1.0, f64::max).ceil();
    let (mut body, mut y) = (String::new(), TOP);
    for (set, rows) in sets {
        y += ROW * 1.4;
        body += &format!("<text x='8' y='{y:.0}' font-weight='bold'>{set}</text>\n");
        for row in rows {
            y += ROW;
            let (name, times) = (&row.name, speed_up(row));
            let width = times * PER_TIMES;
            body += &format!(
                "<text x='{}' y='{y:.0}' text-anchor='end'>{name}</text><rect x='{LEFT}' y='{:.0}' width='{width:.0}' height='12' \
                 fill='#2f6fb5'/><text x='{:.0}' y='{y:.0}'>{times:.1}×</text>\n",
                LEFT - 8.0,
                y - 10.0,
                LEFT + width + 5.0
            );
        }
    }
    let (width, height) = (LEFT + most * PER_TIMES + 50.0, y + ROW);
    let lines = String::from_iter((1..=most as u32).map(|times| {
        let (x, colour) = (LEFT + f64::from(times) * PER_TIMES, if times == 1 { "#c0392b" } else { "#ddd" });
        format!("<path d='M{x} {}V{y:.0}' stroke='{colour}'/><text x='{x}' y='{TOP}' text-anchor='middle'>{times}×</text>\n", TOP + 6.0)
    }));
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height:.0}' width='{width}' font-family='sans-serif' font-size='12' fill='#222'>
<rect width='100%' height='100%' fill='#fff'/>
<text x='8' y='20' font-size='13'>The interpreter's speed over the fastest of Luau, LuaJIT -joff and Lua 5.4</text>
{lines}{body}</svg>\n"
    )
}
