//! `gridstep fft`.

use crate::common::{Common, Precision};
use crate::error::{Error, Result};
use crate::input::{self, Reading, holds_more, reads};
use crate::output::{Cell, Contents, Float, Outputs, Table, render, write_shortened};
use crate::size::Size;
use gridstep::fft::{self, Complex, Real, Transform};
use gridstep::{AnyBackend, Backend, Report};
use gridstep_io::signal::{self, Sampling, Signal};
use gridstep_io::{Array, Values};
use serde::Serialize;
use std::fmt::{self, Debug};
use std::path::PathBuf;
use std::time::Instant;

const EXAMPLE: &str = r"Example:
  printf 'time (s),value\n0,1\n0.25,0\n0.5,-1\n0.75,0\n' | gridstep fft - --real";
/// How far --rate may be from that of a file's times, which are rounded.
const RATE_TOLERANCE: f64 = 0.01;

#[derive(clap::Args)]
#[command(after_help = EXAMPLE, mut_args(reads(signal::FORMATS, &["value", "re", "im", "time", "name"])))]
pub(crate) struct Arguments {
    /// A real or complex .npy array, or a table with values or re,im, and perhaps times. - reads standard input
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
    /// The samples a second, from which the bins get their frequencies [default: by a column of times]
    #[arg(long, value_name = "HZ", conflicts_with = "inverse", value_parser = rate)]
    rate: Option<f64>,
    /// What to compute in [default: f32 for an array of f16 or f32, and else f64]
    #[arg(long, ignore_case = true)]
    precision: Option<Precision>,
    #[command(flatten)]
    reading: Reading,
}

fn rate(text: &str) -> std::result::Result<f64, &'static str> {
    (text
        .parse()
        .ok()
        .filter(|rate: &f64| rate.is_finite() && *rate > 0.0))
    .ok_or("give a positive number")
}

#[derive(Serialize)]
struct Record<'a, T> {
    re: Vec<T>,
    im: Vec<T>,
    shape: &'a [usize],
    #[serde(flatten)]
    bins: Option<&'a Bins>,
    backend: &'static str,
    sync: String,
    seconds: f64,
}

#[derive(Serialize)]
struct Bins {
    frequencies: Vec<f64>,
    /// Unless the times have none.
    frequency_unit: Option<String>,
}

trait Number:
    Real + for<'a> Into<Cell<'a>> + Default + Debug + Into<f64> + Serialize + npyz::AutoSerialize
{
}
impl Number for f32 {}
impl Number for f64 {}

struct Outcome<F> {
    points: Vec<Complex<F>>,
    shape: Vec<usize>,
    report: Report,
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let outputs = Outputs::new(common, &[], None)?;
    if arguments.rate.is_some() && arguments.axes.len() > 1 {
        return Err(Error::Usage(
            "--rate is that of one axis, and --axes names several".into(),
        ));
    }
    let (
        Signal {
            array, sampling, ..
        },
        summary,
    ) = input::read(common, &arguments.file, |input| {
        signal::read(input, &arguments.reading.options())
    })?;
    if holds_more(&summary, &["value", "values", "re", "im"]) {
        outputs.spare(0, &[&arguments.file])?;
    }
    let Array {
        shape,
        values,
        is_complex,
    } = array;
    if arguments.real && !arguments.inverse && is_complex {
        return Err(Error::in_file(
            &arguments.file,
            "--real needs a real signal, and this is complex",
        ));
    }
    let axis = |&axis: &isize| {
        let found = if axis < 0 {
            shape.len().checked_add_signed(axis)
        } else {
            Some(axis as usize)
        };
        found.ok_or_else(|| {
            Error::in_file(
                &arguments.file,
                format!("an array of shape {shape:?} has no axis {axis}"),
            )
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
        rate: arguments.rate_with(sampling)?,
        outputs,
    };
    let own = match values {
        Values::F16(_) | Values::F32(_) => Precision::F32,
        _ => Precision::F64,
    };
    if arguments.precision.unwrap_or(own) == Precision::F64 {
        return request.answer(points.collect());
    }
    let sizes = (0..values.len())
        .map(|at| values.get(at).abs())
        .filter(|size| size.is_finite());
    // A bin adds up all points.
    let (greatest, sum) = sizes.fold((0.0, 0.0), |(greatest, sum), size| {
        (size.max(greatest), sum + size)
    });
    let is_tiny = greatest > 0.0 && greatest < f64::from(f32::MIN_POSITIVE / f32::EPSILON);
    if own == Precision::F64 && (is_tiny || sum > f64::from(f32::MAX)) {
        let cause = format!(
            "values of up to {greatest:e} are beyond the range of f32; give --precision f64"
        );
        return Err(Error::in_file(&arguments.file, cause));
    }
    request.answer(
        points
            .map(|point| Complex::new(point.re as f32, point.im as f32))
            .collect(),
    )
}

impl Arguments {
    /// Times without a unit may only count the samples, so --rate overrides those.
    fn rate_with(&self, sampling: Option<Sampling>) -> Result<Option<(f64, Option<String>)>> {
        Ok(match (self.rate, sampling) {
            (
                Some(given),
                Some(Sampling {
                    rate,
                    unit: Some(unit),
                    ..
                }),
            ) if unit != "s" || (given / rate - 1.0).abs() > RATE_TOLERANCE => {
                return Err(Error::in_file(
                    &self.file,
                    format!(
                        "the times have a rate of {rate} per {unit}, unlike --rate; leave that out, or the times with --columns skip=NAME"
                    ),
                ));
            }
            (Some(given), _) => Some((given, Some("Hz".into()))),
            (None, Some(Sampling { rate, unit, .. })) if !self.inverse => Some((
                rate,
                unit.map(|unit| {
                    if unit == "s" {
                        "Hz".into()
                    } else {
                        format!("1/{unit}")
                    }
                }),
            )),
            (None, _) => None,
        })
    }
}

struct Request<'a> {
    common: &'a Common,
    arguments: &'a Arguments,
    shape: Vec<usize>,
    axes: Vec<usize>,
    /// With the unit of the frequencies.
    rate: Option<(f64, Option<String>)>,
    outputs: Outputs,
}

impl Request<'_> {
    fn answer<F: Number>(&self, points: Vec<Complex<F>>) -> Result<()>
    where
        Complex<F>: npyz::AutoSerialize,
    {
        let backend = (self.common).open_to_compute(Size::of_transform(points.len()), F::KIND)?;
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

        let bins = self.bins(&shape);
        let is_real = self.arguments.real && self.arguments.inverse;
        let reals = Vec::from_iter(points.iter().filter(|_| is_real).map(|point| point.re));
        let frequency = bins.as_ref().map(|Bins { frequencies, .. }| {
            let stride: usize = own_shape[1..].iter().product();
            move |row: usize| frequencies[row / stride % frequencies.len()].into()
        });
        self.outputs.write(&[Contents::Table(match is_real {
            true => Table::array(&["value"], &reals, &shape),
            false => Table::new(&["re", "im"], points.len(), |row, column| {
                [points[row].re, points[row].im][column].into()
            })
            .with_labels("frequency", frequency)
            .with_array(&points, &shape),
        })])?;
        let line = |points: &[Complex<F>]| {
            let record = Record {
                re: points.iter().map(|point| Float(point.re)).collect(),
                im: points.iter().map(|point| Float(point.im)).collect(),
                shape: own_shape,
                bins: bins.as_ref(),
                backend: backend.info().backend,
                sync: report.way.to_string(),
                seconds,
            };
            render(self.common, &record)
        };
        self.outputs
            .print(&problems.map(line).collect::<Result<Vec<_>>>()?)
    }

    /// In NumPy's order: the upper half of a full transform has the negative frequencies.
    fn bins(&self, transformed: &[usize]) -> Option<Bins> {
        let ((rate, unit), &axis) = (self.rate.as_ref()?, self.axes.first()?);
        let len = self.shape[axis];
        let cycles = |bin: usize| {
            bin as f64
                - if self.arguments.real || 2 * bin < len {
                    0.0
                } else {
                    len as f64
                }
        };
        Some(Bins {
            frequencies: (0..transformed[axis])
                .map(|bin| cycles(bin) * rate / len as f64)
                .collect(),
            frequency_unit: unit.clone(),
        })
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
        write_shortened(formatter, "re", &self.re)?;
        write_shortened(formatter, "\nim", &self.im)?;
        let Some(Bins {
            frequencies,
            frequency_unit,
        }) = self.bins
        else {
            return Ok(());
        };
        let unit = frequency_unit
            .as_ref()
            .map(|unit| format!(" ({})", unit.escape_debug()))
            .unwrap_or_default();
        write_shortened(formatter, &format!("\nfrequencies{unit}"), frequencies)
    }
}
