//! `gridstep tridiagonal`.

mod narrow;
mod residual;

use crate::common::{Common, choice_parser};
use crate::error::{Error, Result, complain};
use crate::input::{self, Reading, reads};
use crate::output::{Cell, Contents, Float, Outputs, Table, render, write_shortened};
use crate::size::Size;
use clap::ValueEnum;
use gridstep::Extent;
use gridstep::element::Floating;
use gridstep::tridiagonal::{self, Batch, Method, Options, Plan, Status};
use gridstep::{Backend, f16};
use gridstep_io::Values;
use gridstep_io::tridiagonal::{FORMATS, Systems};
use serde::Serialize;
use std::borrow::Cow;
use std::fmt::{self, Debug};
use std::path::PathBuf;
use std::time::Instant;

const EXAMPLE: &str = r"Example:
  printf 'lower,diag,upper,rhs\n0,2,1,4\n1,2,1,8\n1,2,0,8\n' | gridstep tridiagonal -";
/// Enough for a condition of some thousands.
const REFINEMENTS: u32 = 4;

#[derive(clap::Args)]
#[command(after_help = EXAMPLE, mut_args(reads(FORMATS, &["lower", "diag", "upper", "rhs", "name"])))]
pub(crate) struct Arguments {
    /// A table with the columns lower, diag, upper and rhs; a .npy array shaped (4, n) or
    /// (4, batch, n); or a .dat matrix of the STCollection. - reads standard input
    file: PathBuf,
    /// The first lower multiplies the last unknown, and the last upper the first
    #[arg(long)]
    periodic: bool,
    /// What to compute in [default: an array's own type, and f64 for text]
    #[arg(long, ignore_case = true)]
    precision: Option<Precision>,
    /// Tries this method first, in place of the model's choice
    #[arg(long, value_parser = choice_parser(Method::ALL, Method::name))]
    method: Option<Method>,
    /// Says on standard error what the model expects of each method
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Precision {
    F32,
    F64,
    /// f32, refined to the accuracy of f64
    Refined,
}

#[derive(Serialize)]
#[serde(bound = "Float<T>: Serialize")]
struct Record<'a, T> {
    x: Vec<Float<T>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    names: Option<Vec<Cell<'a>>>,
    status: String,
    backward_error: Float<f64>,
    method: &'static str,
    backend: &'static str,
    sync: String,
    seconds: f64,
}

/// A type to compute in.
trait Number: Floating + Into<f64> {
    /// What results are written as.
    type Written: From<Self>
        + Copy
        + Into<f64>
        + for<'a> Into<Cell<'a>>
        + Debug
        + Serialize
        + npyz::AutoSerialize;
    fn of(values: &Values) -> Cow<'_, [Self]>;
}

macro_rules! numbers {
    ($($number:ty: $own:ident, $written:ty, $nearest:expr;)*) => {$(
        impl Number for $number {
            type Written = $written;
            fn of(values: &Values) -> Cow<'_, [Self]> {
                match values {
                    Values::$own(own) => Cow::Borrowed(own),
                    _ => (0..values.len()).map(|at| values.get(at)).map($nearest).collect(),
                }
            }
        }
    )*};
}
numbers! {
    f16: F16, f32, f16::from_f64;
    f32: F32, f32, |value| value as f32;
    f64: F64, f64, |value| value;
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let outputs = Outputs::new(common, &[&arguments.file], None)?;
    let read = |input| {
        gridstep_io::tridiagonal::read(input, arguments.periodic, &arguments.reading.options())
    };
    let (systems, _) = input::read(common, &arguments.file, read)?;
    let solve = match (arguments.precision, &systems.array.values) {
        (None, Values::F16(_)) => solve::<f16>,
        (None, Values::F32(_)) | (Some(Precision::F32), _) => solve::<f32>,
        _ => solve::<f64>,
    };
    solve(common, arguments, &systems, &outputs)
}

fn solve<T: Number>(
    common: &Common,
    arguments: &Arguments,
    Systems { array, names, .. }: &Systems,
    outputs: &Outputs,
) -> Result<()> {
    let shape = &array.shape[1..];
    let (rows, len) = (shape[shape.len() - 1], array.values.len() / 4);
    let batch = Batch::contiguous(Extent {
        count: len / rows.max(1),
        len: rows,
    })
    .periodic(arguments.periodic);
    let backend = common.open_for(Size::of_tridiagonal(len))?;
    let is_refined = arguments.precision == Some(Precision::Refined);
    let options = Options::default()
        .run(common.options())
        .refine(if is_refined { REFINEMENTS } else { 0 });
    let options = arguments.method.into_iter().fold(options, Options::method);
    if arguments.explain {
        complain(
            &Plan::new::<T>(&batch, &backend.info().limits, &options)?
                .to_string()
                .trim_end(),
        );
    }

    let narrowed = match (&array.values, arguments.precision) {
        (Values::F64(bands), Some(Precision::F32)) => {
            Some(Values::F32(narrow::to_f32(bands, rows, arguments.periodic)))
        }
        _ => None,
    };
    let values = T::of(narrowed.as_ref().unwrap_or(&array.values));
    let [lower, diag, upper, rhs] = [0, 1, 2, 3].map(|band| &values[band * len..][..len]);
    let start = Instant::now();
    let solution = tridiagonal::solve_batch(&backend, &batch, [lower, diag, upper], rhs, &options)?;
    let seconds = start.elapsed().as_secs_f64() / batch.systems() as f64;

    let x: Vec<T::Written> = solution.x.into_iter().map(T::Written::from).collect();
    let (mut lines, mut failed) = (Vec::new(), 0);
    for (system, outcome) in solution.outcomes.systems.iter().enumerate() {
        let x = &x[system * rows..][..rows];
        let row = |row: usize| {
            [0, 1, 2, 3].map(|band| array.values.get(band * len + system * rows + row))
        };
        let wide: Vec<f64> = x.iter().map(|&x| x.into()).collect();
        let record = Record {
            x: x.iter().copied().map(Float).collect(),
            names: names
                .as_ref()
                .map(|names| names.iter().map(Cell::Name).collect()),
            status: outcome.status.to_string(),
            backward_error: Float(residual::backward_error(row, &wide, arguments.periodic)),
            method: outcome.method.name(),
            backend: backend.info().backend,
            sync: solution.outcomes.report.way.to_string(),
            seconds,
        };
        lines.push(render(common, &record)?);
        failed += usize::from(outcome.status == Status::Failed);
    }
    // The failed systems of a batch are NaN there, so that the others are not lost.
    if failed < lines.len().max(1) {
        let name = names
            .as_ref()
            .map(|names| |row: usize| Cell::Name(&names[row]));
        outputs.write(&[Contents::Table(
            Table::array(&["x"], &x, shape).with_labels("name", name),
        )])?;
    }
    outputs.print(&lines)?;
    Error::if_any(
        failed,
        lines.len(),
        "systems failed: the matrix is singular, the data is not finite, or the solution does not fit its type",
    )
}

impl<T: Debug> fmt::Display for Record<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.status, self.method)?;
        if self.backward_error.0.is_nan() {
            return Ok(());
        }
        write!(
            formatter,
            ", backward error {:.1e}, ",
            self.backward_error.0
        )?;
        write_shortened(formatter, "x", &self.x)?;
        self.names
            .iter()
            .try_for_each(|names| write_shortened(formatter, "\nnames", names))
    }
}
