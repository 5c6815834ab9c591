//! `gridstep tridiagonal` and `gridstep banded`, which differ only in the matrices that they read.

mod answer;
mod arguments;
mod layout;
mod narrow;
mod residual;

pub(crate) use arguments::{Arguments, BandedArguments};

use crate::common::Common;
use crate::error::{Error, Result, complain};
use crate::input;
use crate::output::{Cell, Contents, Float, Outputs, render};
use crate::size::Size;
use answer::{Record, Unknowns, Written};
use arguments::{Precision, Solving};
use bytemuck::{Pod, cast_slice};
use gridstep::element::{Complex, Element};
use gridstep::tridiagonal::{self, Entry, Options, Outcomes, Plan, Status};
use gridstep::{Backend, f16};
use gridstep_io::banded::{self, Request, Sides, Structure, Systems};
use gridstep_io::{Array, Values, with_values};
use layout::Layout;
use std::any::Any;
use std::borrow::Cow;
use std::path::Path;
use std::time::Instant;

/// Enough for a condition of some thousands.
const REFINEMENTS: u32 = 4;

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let structure = (arguments.blocks).map_or(Structure::Tridiagonal, |rows| {
        Structure::Blocks(rows.into())
    });
    Job::read(common, &arguments.file, structure, &arguments.solving)?.run()
}

pub(crate) fn run_banded(common: &Common, arguments: &BandedArguments) -> Result<()> {
    let below = arguments.below.map(usize::from);
    Job::read(
        common,
        &arguments.file,
        Structure::Banded { below },
        &arguments.solving,
    )?
    .run()
}

struct Job<'a> {
    common: &'a Common,
    solving: &'a Solving,
    outputs: Outputs,
    systems: Systems,
    rhs: Sides,
    layout: Layout,
    /// Of each number that is computed with: 2 if the matrix or a right-hand side is complex.
    parts: usize,
}

struct Solved<W> {
    x: Vec<W>,
    outcomes: Outcomes,
    backend: &'static str,
    /// Of each system.
    seconds: f64,
}

impl<'a> Job<'a> {
    fn read(
        common: &'a Common,
        file: &Path,
        structure: Structure,
        solving: &'a Solving,
    ) -> Result<Self> {
        let second = solving.rhs.as_deref();
        if file == Path::new("-") && second == Some(file) {
            return Err(Error::Usage(
                "the matrix and --rhs cannot both be standard input".into(),
            ));
        }
        let outputs = Outputs::new(common, &[file, second.unwrap_or(file)], None)?;
        let request = Request::new(structure)
            .periodic(solving.periodic)
            .separate_rhs(second.is_some());
        let options = solving
            .reading
            .options_for(|role| role != "rhs" || second.is_none());
        let (mut systems, _) =
            input::read(common, file, |input| banded::read(input, request, &options))?;
        let rhs = match systems.rhs.take() {
            Some(own) => own,
            None => {
                let options = solving.reading.columns_for(|role| role == "rhs");
                let read = |input| banded::read_rhs(input, &systems, &options);
                input::read(common, second.unwrap_or(file), read)?.0
            }
        };
        let layout = Layout {
            below: systems.below,
            above: systems.above,
            matrices: systems.batch.unwrap_or(1),
            sides: rhs.array.shape[1],
            rows: systems.rows,
            block: systems.block,
            is_periodic: solving.periodic,
            is_transposed: solving.transpose || solving.adjoint,
            is_conjugated: solving.adjoint && systems.bands.is_complex,
        };
        let parts = 1 + usize::from(systems.bands.is_complex || rhs.array.is_complex);
        Ok(Self {
            common,
            solving,
            outputs,
            systems,
            rhs,
            layout,
            parts,
        })
    }

    /// By default it computes in the wider type of the matrix and the right-hand sides.
    fn run(&self) -> Result<()> {
        let arrays = [&self.systems.bands, &self.rhs.array];
        let own_bits = arrays.iter().fold(0, |bits, array| match array.values {
            Values::F16(_) => bits.max(16),
            Values::F32(_) => bits.max(32),
            _ => 64,
        });
        let bits = (self.solving.precision)
            .map_or(own_bits, |own| if own == Precision::F32 { 32 } else { 64 });
        match (bits, self.parts) {
            (16, 1) => {
                self.answer(self.solve::<f16, f16, f32>(arrays.map(|own| self.converted(own)))?)
            }
            (64, 1) => {
                self.answer(self.solve::<f64, f64, f64>(arrays.map(|own| self.converted(own)))?)
            }
            (64, _) => self.answer(
                self.solve::<Complex<f64>, f64, f64>(arrays.map(|own| self.converted(own)))?,
            ),
            (_, parts) => {
                let single = match own_bits {
                    64 => {
                        let [bands, rhs] = arrays.map(|own| self.converted(own));
                        narrow::to_f32(&self.layout, &bands, &rhs, parts).map(Cow::Owned)
                    }
                    _ => arrays.map(|own| self.converted(own)),
                };
                self.answer(match parts {
                    1 => self.solve::<f32, f32, f32>(single)?,
                    _ => self.solve::<Complex<f32>, f32, f32>(single)?,
                })
            }
        }
    }

    /// The parts of an array's numbers, copied only if they change.
    fn converted<'b, P: Element>(&self, array: &'b Array) -> Cow<'b, [P]> {
        let same =
            with_values!(&array.values, values => (values as &dyn Any).downcast_ref::<Vec<P>>());
        let values = (0..array.values.len()).map(|at| P::nearest(array.values.get(at)));
        match (self.parts == 2 && !array.is_complex, same) {
            (true, _) => values.flat_map(|re| [re, P::nearest(0.0)]).collect(),
            (false, Some(same)) => Cow::Borrowed(same),
            (false, None) => values.collect(),
        }
    }

    /// Computes in `T`, whose parts are `P`.
    fn solve<T: Entry + Pod, P: Element, W: From<P>>(
        &self,
        [bands, rhs]: [Cow<[P]>; 2],
    ) -> Result<Solved<W>> {
        let (layout, solving, batch) = (&self.layout, self.solving, self.layout.batch());
        let size = Size::of_banded(
            rhs.len() / self.parts,
            layout.bands() * layout.block * self.parts,
        );
        let backend = self.common.open_to_compute(size, P::KIND)?;
        let is_refined = solving.precision == Some(Precision::Refined);
        let options = Options::default()
            .run(self.common.options())
            .refine(if is_refined { REFINEMENTS } else { 0 });
        let options = solving.method.into_iter().fold(options, Options::method);
        if solving.explain {
            let plan = Plan::new::<T>(&batch, &backend.info().limits, &options)?;
            complain(&plan.to_string().trim_end());
        }
        let (bands, start) = (layout.split(cast_slice(&bands)), Instant::now());
        let solution =
            tridiagonal::solve_batch::<T>(&backend, &batch, bands, cast_slice(&rhs), &options)?;
        Ok(Solved {
            seconds: start.elapsed().as_secs_f64() / (layout.matrices * layout.sides) as f64,
            x: cast_slice::<T, P>(&solution.x)
                .iter()
                .map(|&part| part.into())
                .collect(),
            outcomes: solution.outcomes,
            backend: backend.info().backend,
        })
    }

    fn answer<W: Written>(&self, solved: Solved<W>) -> Result<()> {
        let (names, len) = (
            self.systems.names.as_ref(),
            self.layout.unknowns() * self.parts,
        );
        let (mut lines, mut failed) = (Vec::new(), 0);
        for (system, outcome) in solved.outcomes.systems.iter().enumerate() {
            let x = &solved.x[system * len..][..len];
            let record = Record {
                unknowns: Unknowns::new(x, self.parts),
                names: names.map(|names| names.iter().map(Cell::Name).collect()),
                status: outcome.status.to_string(),
                backward_error: Float(self.backward_error(system, x)),
                method: outcome.method.name(),
                backend: solved.backend,
                sync: solved.outcomes.report.way.to_string(),
                seconds: solved.seconds,
            };
            lines.push(render(self.common, &record)?);
            failed += usize::from(outcome.status == Status::Failed);
        }
        // The failed systems of a batch are NaN there, so that the others are not lost.
        if failed < lines.len().max(1) {
            let x = answer::in_order_of(&self.rhs, solved.x, self.parts);
            self.outputs.write(&[Contents::Table(answer::table(
                &self.rhs, &x, self.parts, names,
            ))])?;
        }
        self.outputs.print(&lines)?;
        Error::if_any(
            failed,
            lines.len(),
            "systems failed: the matrix is singular, the data is not finite, or the solution does not fit its type",
        )
    }

    fn backward_error<W: Written>(&self, system: usize, x: &[W]) -> f64 {
        let element = |array: &Array, place: usize| match array.is_complex {
            true => Complex::new(array.values.get(2 * place), array.values.get(2 * place + 1)),
            false => array.values.get(place).into(),
        };
        let widened = |parts: &[W]| {
            Complex::new(
                parts[0].widened(),
                parts.get(1).map_or(0.0, |im| im.widened()),
            )
        };
        let x = Vec::from_iter(x.chunks(self.parts).map(widened));
        let rhs = (0..x.len()).map(|at| element(&self.rhs.array, system * x.len() + at));
        let band = |place| element(&self.systems.bands, place);
        residual::backward_error(&self.layout, system / self.layout.sides, band, rhs, &x)
    }
}
