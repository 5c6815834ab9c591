//! The curve of energy against time, as SVG.

use gridstep::schedule::Plan;
use plotters::prelude::*;

const COLOUR: RGBColor = RGBColor(38, 110, 190);

pub(super) fn draw(curve: &[Plan]) -> Result<String, Box<dyn std::error::Error>> {
    let points: Vec<_> = curve
        .iter()
        .map(|plan| (plan.makespan, plan.energy.unwrap_or_default()))
        .collect();
    let axis = |of: fn(&(f64, f64)) -> f64| {
        0.0..(1.05 * points.iter().map(of).fold(0.0, f64::max)).max(1e-30)
    };
    let is_modelled = curve.iter().any(|plan| plan.is_modelled);
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (720, 480)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .caption(
                if is_modelled {
                    "energy against time, modelled"
                } else {
                    "energy against time"
                },
                ("sans-serif", 20),
            )
            .margin(20)
            .x_label_area_size(50)
            .y_label_area_size(90)
            .build_cartesian_2d(axis(|point| point.0), axis(|point| point.1))?;
        let short = |value: &f64| format!("{value:.1e}");
        (chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .x_desc("makespan")
            .y_desc("energy"))
        .label_style(("sans-serif", 15))
        .x_label_formatter(&short)
        .y_label_formatter(&short)
        .draw()?;
        chart.draw_series([PathElement::new(points.clone(), COLOUR)])?;
        chart.draw_series(
            points
                .iter()
                .map(|&point| Circle::new(point, 4, COLOUR.filled())),
        )?;
        area.present()?;
    }
    Ok(svg)
}
