//! Times every choice of the tridiagonal model, on shapes that it was not fitted to.

use crate::Bench;
use crate::board::platform;
use crate::timing::median;
use crate::tridiagonal::ALL_ROWS;
use gridstep::Extent;
use gridstep::tridiagonal::{Batch, Choice, Matrix, Model, Options, Plan, Solver, View};
use gridstep::{AnyBackend, Backend, Buffer, DeviceBuffer, DeviceKind};
use gridstep_benches::{Number, Result, Systems};
use rand::prelude::*;
use serde::{Deserialize, Serialize};
use std::time::Instant;

pub(crate) const NAME: &str = "tridiagonal model";
/// Shapes in each precision.
const SHAPES: usize = 21;
/// A choice that is predicted to take this many times as long as the first is not timed.
const HOPELESS: f64 = 3.0;
/// The seconds of a sample, of which there are five.
const SAMPLE_SECONDS: f64 = 3e-3;
/// Each choice's solution is compared with the first's, in so many unknowns at either end.
const COMPARED: usize = 1024;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Survey {
    pub(crate) platform: String,
    pub(crate) calibration_seconds: f64,
    pub(crate) shapes: Vec<Shape>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub(crate) name: String,
    /// The model's choice, and then the fastest form of each method.
    pub(crate) trials: Vec<Trial>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Trial {
    pub(crate) choice: String,
    pub(crate) predicted: f32,
    pub(crate) measured: f32,
}

impl Shape {
    /// How much longer the model's choice takes than the best, as a share.
    pub(crate) fn loss(&self) -> f64 {
        let best = self
            .trials
            .iter()
            .map(|trial| trial.measured)
            .fold(f32::MAX, f32::min);
        f64::from(self.trials[0].measured / best) - 1.0
    }
}

pub(crate) fn measure(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    let limits = &backend.info().limits;
    if !bench.wants(NAME) || !limits.float64 {
        return Ok(());
    }
    let start = Instant::now();
    let model = Model::calibrate(backend)?;
    let calibration_seconds = start.elapsed().as_secs_f64();
    eprintln!("{NAME}: calibrated in {calibration_seconds:.2} s to {model:?}");
    // The shapes of seeds 2022 to 2026 have had a part in fitting the model.
    let mut rng = StdRng::seed_from_u64(2027);
    let mut shapes = survey::<f32>(backend, &mut rng)?;
    shapes.extend(survey::<f64>(backend, &mut rng)?);
    let platform = platform(backend);
    bench
        .board
        .surveys
        .retain(|survey| survey.platform != platform);
    bench.board.surveys.push(Survey {
        platform,
        calibration_seconds,
        shapes,
    });
    Ok(())
}

fn survey<T: Number>(backend: &AnyBackend, rng: &mut StdRng) -> Result<Vec<Shape>> {
    let on_cpu = backend.info().limits.kind == DeviceKind::Cpu;
    let most = if on_cpu { ALL_ROWS >> 2 } else { ALL_ROWS };
    let systems = Systems::<T>::random(most, true);
    let (matrix, rhs, x) = systems.upload(backend)?;
    let mut shapes = Vec::new();
    for number in 0..SHAPES {
        let all_rows = if number % 3 == 2 {
            most >> rng.random_range(1..7)
        } else {
            most
        };
        let rows = (2f64.powf(rng.random_range(4.0..17.0)) as usize).min(all_rows / 4);
        // Half of the lengths allow wide loads.
        let rows = if rng.random() {
            rows.next_multiple_of(4)
        } else {
            rows
        };
        let interleaved = number % 2 == 1;
        let (layout, batch, stride) = match interleaved {
            false => (
                "contiguous",
                Batch::contiguous(Extent {
                    count: all_rows / rows,
                    len: rows,
                }),
                1,
            ),
            true => (
                "interleaved",
                Batch::interleaved(Extent {
                    count: all_rows / rows,
                    len: rows,
                }),
                all_rows / rows,
            ),
        };
        let name = format!("{} x {rows}, {layout}, {}", batch.systems(), T::NAME);
        let plan = Plan::new::<T>(&batch, &backend.info().limits, &Options::default())?;
        let (mut right, mut trials) = (None, Vec::<(Choice, Trial)>::new());
        for choice in plan.choices() {
            if choice.predicted() > plan.choices()[0].predicted().mul_f64(HOPELESS) {
                break;
            }
            let measured = time_choice(backend, &batch, choice, (&matrix, &rhs, &x))?;
            if right.is_none() {
                let solution = x.download()?;
                systems.check(&batch, stride, &solution)?;
                right = Some(solution);
            }
            compare(&batch, &x, right.as_deref().unwrap_or_default())?;
            let trial = Trial {
                choice: choice.to_string(),
                predicted: choice.predicted().as_secs_f32(),
                measured: measured as f32,
            };
            trials.push((*choice, trial));
        }
        trials[1..].sort_by(|one, other| one.1.measured.total_cmp(&other.1.measured));
        let is_kept = |&(place, (choice, _)): &(usize, &(Choice, Trial))| {
            place == 0
                || trials[1..place]
                    .iter()
                    .all(|(faster, _)| faster.method() != choice.method())
        };
        let trials = trials
            .iter()
            .enumerate()
            .filter(is_kept)
            .map(|(_, (_, trial))| trial.clone())
            .collect();
        let shape = Shape { name, trials };
        eprintln!(
            "{NAME}, {}: {:.1}% above the best",
            shape.name,
            100.0 * shape.loss()
        );
        shapes.push(shape);
    }
    Ok(shapes)
}

fn ends(batch: &Batch) -> [std::ops::Range<usize>; 2] {
    [0..COMPARED, batch.elements() - COMPARED..batch.elements()]
}

fn time_choice<T: Number>(
    backend: &AnyBackend,
    batch: &Batch,
    choice: &Choice,
    (matrix, rhs, x): (&Matrix<T>, &View<T>, &DeviceBuffer<T>),
) -> Result<f64> {
    for end in ends(batch) {
        x.slice(end)?.upload(&[T::from_f32(f32::NAN); COMPARED])?;
    }
    let mut solver = Solver::new(backend, batch, &Options::default().choice(choice))?;
    let mut run = |calls: usize| -> Result<()> {
        (0..calls).try_for_each(|_| solver.enqueue(matrix, rhs, &View::packed(x)))?;
        Ok(solver.finish().map(drop)?)
    };
    run(1)?;
    let calls = (SAMPLE_SECONDS / median(&mut run, 1, 1)?).ceil() as usize;
    median(&mut run, calls, 5)
}

fn compare<T: Number>(batch: &Batch, x: &DeviceBuffer<T>, right: &[T]) -> Result<()> {
    for end in ends(batch) {
        let found = x.slice(end.clone())?.download()?;
        let is_close =
            |(&found, &right): (&T, &T)| (found - right).into().abs() < 64.0 * T::EPSILON;
        if !found.iter().zip(&right[end]).all(is_close) {
            return Err("two methods disagree".into());
        }
    }
    Ok(())
}
