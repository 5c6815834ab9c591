//! Bar charts of the board, on a logarithmic scale.

use crate::board::{Board, Row, duration};
use crate::survey::Survey;
use crate::{barrier, knapsack};
use gridstep::tridiagonal::Method;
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
    if let Some(survey) = board
        .surveys
        .iter()
        .find(|survey| survey.platform.starts_with("cuda"))
    {
        draw_survey(survey, &folder.join("model.svg"))?;
    }
    Ok(())
}

/// A point for the fastest form of each method on each shape.
fn draw_survey(survey: &Survey, path: &Path) -> Result<()> {
    let area = SVGBackend::new(path, (640, 560)).into_drawing_area();
    area.fill(&WHITE)?;
    let microseconds = || (10.0..4000.0f32).log_scale();
    let mut chart = ChartBuilder::on(&area)
        .caption(
            format!("tridiagonal model, {}", survey.platform),
            ("sans-serif", 20),
        )
        .margin(15)
        .set_left_and_bottom_label_area_size(55)
        .build_cartesian_2d(microseconds(), microseconds())?;
    let whole = |value: &f32| format!("{value:.0}");
    (chart.configure_mesh().light_line_style(TRANSPARENT))
        .x_desc("predicted, µs")
        .y_desc("measured, µs")
        .label_style(("sans-serif", 15))
        .x_label_formatter(&whole)
        .y_label_formatter(&whole)
        .draw()?;
    chart.draw_series([PathElement::new([(10.0, 10.0), (4000.0, 4000.0)], BLACK)])?;
    for (number, method) in Method::ALL.iter().enumerate() {
        let colour = Palette99::pick(number).mix(0.8).filled();
        let trials = survey.shapes.iter().flat_map(|shape| &shape.trials);
        let own = trials.filter(|trial| trial.choice.starts_with(method.name()));
        let points =
            own.map(|trial| Circle::new((trial.predicted * 1e6, trial.measured * 1e6), 3, colour));
        (chart.draw_series(points)?.label(method.name()))
            .legend(move |at| Circle::new(at, 4, colour));
    }
    (chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft))
    .label_font(("sans-serif", 15))
    .background_style(WHITE)
    .draw()?;
    Ok(area.present()?)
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
