//! `gridstep fft`.

mod formats;

use crate::arguments::Common;
use crate::array::{Array, Values};
use crate::error::{BadInput, Error, Result};
use crate::input::{self, Contents};
use crate::output::{Float, OutputFile, print, render, write_shortened};
use gridstep::fft::{self, Complex, Real, Transform};
use gridstep::{AnyBackend, Backend, Report};
use serde::Serialize;
use std::fmt::{self, Debug};
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A real or complex .npy array, or text with one column or re,im. - reads standard input
    file: PathBuf,
    /// Transforms back, and divides by the number of points
    #[arg(long)]
    inverse: bool,
    /// For a real signal: gives only the first half of its bins, or with --inverse takes those
    #[arg(long)]
    real: bool,
    /// The length of the real signal [default: twice the bins, less two]
    #[arg(long, value_name = "N", requires_all = ["real", "inverse"])]
    length: Option<usize>,
    /// The axes to transform, from 0, or from -1 backwards
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "-1",
        allow_hyphen_values = true
    )]
    axes: Vec<isize>,
}

#[derive(Serialize)]
struct Record<'a, T> {
    re: Vec<T>,
    im: Vec<T>,
    shape: &'a [usize],
    backend: &'static str,
    sync: String,
    seconds: f64,
}

trait Number: Real + Default + Debug + Into<f64> + Serialize + npyz::AutoSerialize {}
impl Number for f32 {}
impl Number for f64 {}

struct Outcome<F> {
    points: Vec<Complex<F>>,
    shape: Vec<usize>,
    report: Report,
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let file = OutputFile::of(common)?;
    let in_file = |cause: BadInput| cause.in_file(&arguments.file);
    let Array {
        shape,
        values,
        is_complex,
    } = match input::read_maybe_complex(&arguments.file)? {
        Contents::Array(array) => array,
        Contents::Text(text) => formats::read(&text).map_err(in_file)?,
    };
    if arguments.real && !arguments.inverse && is_complex {
        return Err(in_file(BadInput::of_file(
            "--real needs a real signal, and this is complex",
        )));
    }
    let axis = |&axis: &isize| {
        let found = if axis < 0 {
            shape.len().checked_add_signed(axis)
        } else {
            Some(axis as usize)
        };
        found.ok_or_else(|| {
            in_file(BadInput::of_file(format!(
                "an array of shape {shape:?} has no axis {axis}"
            )))
        })
    };
    let axes = arguments
        .axes
        .iter()
        .map(axis)
        .collect::<Result<Vec<_>>>()?;
    let parts = 1 + usize::from(is_complex);
    let point = |at| {
        Complex::new(
            values.get(at),
            if is_complex { values.get(at + 1) } else { 0.0 },
        )
    };
    let points = (0..values.len()).step_by(parts).map(point);
    let request = Request {
        common,
        arguments,
        shape,
        axes,
        file,
    };
    match values {
        Values::F16(_) | Values::F32(_) => request.answer(
            points
                .map(|point| Complex::new(point.re as f32, point.im as f32))
                .collect(),
        ),
        _ => request.answer(points.collect()),
    }
}

struct Request<'a> {
    common: &'a Common,
    arguments: &'a Arguments,
    shape: Vec<usize>,
    axes: Vec<usize>,
    file: Option<OutputFile>,
}

impl Request<'_> {
    fn answer<F: Number>(&self, points: Vec<Complex<F>>) -> Result<()>
    where
        Complex<F>: npyz::AutoSerialize,
    {
        let backend = self.common.open()?;
        let start = Instant::now();
        let Outcome {
            points,
            shape,
            report,
        } = self.transform(&backend, points)?;
        // The axes before the first that is transformed number the problems.
        let own_shape = &shape[self.axes.iter().copied().min().unwrap_or(0)..];
        let problems = points.chunks(own_shape.iter().product::<usize>().max(1));
        let seconds = start.elapsed().as_secs_f64() / problems.len().max(1) as f64;

        match (&self.file, self.arguments.real && self.arguments.inverse) {
            (None, _) => {}
            (Some(file), true) => file.write_array(
                &points.iter().map(|point| point.re).collect::<Vec<_>>(),
                &shape,
            )?,
            (Some(file), false) if file.is_npy() => {
                file.write_npy(points.iter().copied(), &shape)?
            }
            (Some(file), false) => {
                file.write_rows(points.iter().map(|point| [point.re, point.im]))?
            }
        }
        let line = |points: &[Complex<F>]| {
            let record = Record {
                re: points.iter().map(|point| Float(point.re)).collect(),
                im: points.iter().map(|point| Float(point.im)).collect(),
                shape: own_shape,
                backend: backend.info().backend,
                sync: report.way.to_string(),
                seconds,
            };
            render(self.common, &record)
        };
        print(&problems.map(line).collect::<Result<Vec<_>>>()?)
    }

    fn transform<F: Number>(
        &self,
        backend: &AnyBackend,
        points: Vec<Complex<F>>,
    ) -> Result<Outcome<F>> {
        let options = &fft::Options::default().run(self.common.options());
        let mut array = fft::Array::new(&self.shape).along(&self.axes);
        let (points, report) = match (self.arguments.real, self.arguments.inverse) {
            (false, false) => Transform::forward(backend, &array, options)?.run(&points)?,
            (false, true) => Transform::inverse(backend, &array, options)?.run(&points)?,
            (true, false) => {
                let mut transform = Transform::forward_real(backend, &array, options)?;
                array = array.halved();
                transform.run(&points.iter().map(|point| point.re).collect::<Vec<_>>())?
            }
            (true, true) => {
                array = self.real_array()?;
                let (reals, report) =
                    Transform::inverse_real(backend, &array, options)?.run(&points)?;
                (
                    reals
                        .into_iter()
                        .map(|re| Complex::new(re, F::default()))
                        .collect(),
                    report,
                )
            }
        };
        Ok(Outcome {
            points,
            shape: array.shape().to_vec(),
            report,
        })
    }

    /// The array whose bins were given.
    fn real_array(&self) -> Result<fft::Array> {
        let mut shape = self.shape.clone();
        if let Some(len) = self
            .axes
            .last()
            .and_then(|&axis| shape.get_mut(axis))
            .filter(|len| **len > 0)
        {
            let bins = *len;
            *len = self.arguments.length.unwrap_or((2 * bins - 2).max(1));
            if *len / 2 + 1 != bins {
                return Err(Error::Usage(format!(
                    "a real signal of length {len} has {} bins, not {bins}",
                    *len / 2 + 1
                )));
            }
        }
        Ok(fft::Array::new(&shape).along(&self.axes))
    }
}

impl<T: Debug> fmt::Display for Record<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "re")?;
        write_shortened(formatter, &self.re)?;
        write!(formatter, "\nim")?;
        write_shortened(formatter, &self.im)
    }
}
