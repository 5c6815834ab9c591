//! Bar charts of the board, on a logarithmic scale.

use crate::board::{Board, Row, duration};
use crate::{barrier, knapsack};
use gridstep_benches::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::path::Path;

const WIDTH: i32 = 820;
const LINE: i32 = 20;
const TOP: i32 = 40;
/// Where the bars start, and how long the longest is.
const LEFT: i32 = 330;
const LONGEST: f64 = 410.0;
const OURS: RGBColor = RGBColor(38, 110, 190);
const PEER: RGBColor = RGBColor(214, 120, 30);

pub(crate) fn draw_all(board: &Board, folder: &Path) -> Result<()> {
    for (benchmark, file) in [
        (barrier::STEP, "step.svg"),
        (knapsack::LARGE, "knapsack.svg"),
    ] {
        let rows: Vec<&Row> = board.rows(benchmark).collect();
        if !rows.is_empty() {
            draw(benchmark, &rows, &folder.join(file))?;
        }
    }
    Ok(())
}

fn draw(title: &str, rows: &[&Row], path: &Path) -> Result<()> {
    let height = TOP + LINE * (rows.len() as i32 + 1);
    let area = SVGBackend::new(path, (WIDTH as u32, height as u32)).into_drawing_area();
    area.fill(&WHITE)?;
    let style =
        |size: i32, side| TextStyle::from(("sans-serif", size)).pos(Pos::new(side, VPos::Center));
    let title = format!("{title} (logarithmic; shorter is faster; peers in orange)");
    area.draw_text(&title, &style(18, HPos::Center), (WIDTH / 2, TOP / 2))?;

    let times = || rows.iter().map(|row| row.seconds);
    let (floor, most) = (
        times().fold(f64::MAX, f64::min) / 2.0,
        times().fold(0.0, f64::max),
    );
    for (row, line) in rows.iter().zip(0..) {
        let middle = TOP + line * LINE + LINE / 2;
        let end = LEFT + (LONGEST * (row.seconds / floor).ln() / (most / floor).ln()) as i32;
        let colour = if row.is_peer { PEER } else { OURS };
        area.draw(&Rectangle::new(
            [(LEFT, middle - 7), (end, middle + 7)],
            colour.filled(),
        ))?;
        let label = format!("{}: {}", row.platform, row.variant);
        area.draw_text(&label, &style(15, HPos::Right), (LEFT - 8, middle))?;
        area.draw_text(
            &duration(row.seconds),
            &style(15, HPos::Left),
            (end + 6, middle),
        )?;
    }
    Ok(area.present()?)
}
