//! The second part of the guide: state, a reduction, a program between two library calls, and a check.

use gridstep::prelude::*;
use gridstep::{Rows, scan, sort};

/// Moves the outliers among `values` to within `reach` of their mean, again and again.
#[program]
fn clip<G: Grid>(
    values: &mut [f32],
    reach: f32,
    sum: &mut Reduction<f32>,
    #[state] last_mean: &mut f32,
    at: &mut Step,
) {
    let mut mean = 0.0f32;
    if at.phase > 0 {
        mean = sum.total() / values.len() as f32;
    }
    for i in at.share::<G>(values.len()) {
        if at.phase > 0 {
            values[i] = clamp(values[i], mean - reach, mean + reach);
        }
        sum.add(values[i]);
    }
    if at.phase < 2 || (mean - *last_mean).abs() > 1e-3 {
        at.go_on();
    }
    *last_mean = mean;
}

/// The running totals of the clipped values, from the least up.
fn totals(backend: &impl Backend, options: &Options, data: &[f32]) -> gridstep::Result<Vec<f32>> {
    let len = data.len();
    let (mut sorted, totals) = (backend.allocate(len)?, backend.allocate(len)?);
    let mut sorter =
        sort::Sorter::<f32>::new(backend, &Rows::single(len), &sort::Options::default())?;
    let mut scanner = scan::Scanner::new(backend, len, &Options::default())?;
    let mut runner = Runner::new(backend, options)?;

    sorter.enqueue(&backend.upload(data)?, &sorted)?;
    runner.enqueue(&Clip {
        values: &mut sorted,
        reach: 10.0,
        shape: Shape::covering(backend, len, 16),
    })?;
    scanner.enqueue_inclusive(&sorted, &totals)?;
    totals.download()
}

fn main() -> gridstep::Result<()> {
    let backend = AnyBackend::from_env()?;
    let mut data = [4.0, 6.0].repeat(500);
    (data[7], data[500]) = (30.0, -20.0);
    let totals = gridstep::verify(|options| totals(&backend, options, &data))?;
    println!(
        "the least value is {}, and the sum {}",
        totals[0], totals[999]
    );
    assert_eq!((totals[0], totals[999]), (-5.0, 5000.0));
    Ok(())
}
