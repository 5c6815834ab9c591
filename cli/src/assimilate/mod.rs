//! `gridstep assimilate`.

mod arguments;
mod inputs;
mod record;
mod results;
mod tables;

pub(crate) use arguments::Arguments;

use crate::common::{Common, Precision};
use crate::error::{Error, Result, complain};
use crate::output::{Cell, Float, render};
use crate::progress::with_bar;
use crate::size::Size;
use gridstep::element::Kind;
use gridstep::ocean::{self, Diagnosis, Fate, Misfit, Real};
use gridstep::ranks::{self, Ranks};
use gridstep::{AnyBackend, Backend, BackendKind};
use inputs::Inputs;
use record::{Fit, Record};
use std::time::Instant;

trait Number: Real + Into<f64> + for<'a> Into<Cell<'a>> + npyz::AutoSerialize {}
impl Number for f32 {}
impl Number for f64 {}

/// Why a member's values could not be read, with its file.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
struct Unread(String);

impl gridstep::Reason for Unread {}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let ranks = ranks::join().map_err(|error| Error::Usage(error.to_string()))?;
    Request {
        common,
        arguments,
        ranks: &*ranks,
    }
    .run()
    .map_err(|error| fail(&*ranks, error))
}

/// Ends all ranks, since the others may be deep in their own work. A single one gets its error back.
fn fail(ranks: &dyn Ranks, error: Error) -> Error {
    if ranks.count() == 1 {
        return error;
    }
    if let Error::Device(own) = &error
        && let Some(ranks::Reason::Failed { rank, message }) = own.reason()
    {
        // This rank may end the one that failed before that has spoken.
        complain(&format_args!("rank {rank}: {message}"));
    } else {
        complain(&format_args!("rank {}: {error}", ranks.rank()));
    }
    ranks.abort(error.exit_status())
}

/// Every rank reads its own part of the files, and the first one writes and prints.
struct Request<'a> {
    common: &'a Common,
    arguments: &'a Arguments,
    ranks: &'a dyn Ranks,
}

impl Request<'_> {
    fn run(&self) -> Result<()> {
        let inputs = self.read()?;
        match self
            .arguments
            .precision
            .map_or(inputs.ensemble.is_single, |precision| {
                precision == Precision::F32
            }) {
            true => self.answer::<f32>(&inputs),
            false => self.answer::<f64>(&inputs),
        }
    }

    fn open(&self, size: Size, number: Kind) -> Result<AnyBackend> {
        if self.ranks.count() == 1 {
            return self.common.open_to_compute(size, number);
        }
        let name = self.common.kind().map_or("auto", BackendKind::name);
        Ok(AnyBackend::named_for_rank(name, self.ranks)?)
    }

    fn options(&self, inputs: &Inputs) -> Result<ocean::Options> {
        let arguments = self.arguments;
        let options = (ocean::Options::default().run(self.common.options()))
            .inflation(arguments.inflation)
            .relaxation(arguments.relaxation)
            .gross_error(Some(arguments.gross_error).filter(|own| own.is_finite()));
        let options = arguments
            .vertical_radius_m
            .into_iter()
            .fold(options, ocean::Options::vertical_radius_m);
        match arguments.window(inputs.ensemble.time) {
            Some([time, seconds]) => Ok(options.window(time, seconds)),
            None if arguments.has_window() => Err(Error::Usage(
                "--window needs --time, since the ensemble has no date".into(),
            )),
            None => Ok(options),
        }
    }

    fn answer<F: Number>(&self, inputs: &Inputs) -> Result<()> {
        let (
            options,
            Inputs {
                ensemble,
                domain,
                observations,
                ..
            },
        ) = (self.options(inputs)?, inputs);
        let outputs = (self.ranks.rank() == 0)
            .then(|| self.outputs(inputs))
            .transpose()?;
        let ocean::Size {
            members,
            layers,
            points,
        } = domain.size();
        let (backend, start) = (
            self.open(
                Size::of_analysis(members * layers * points, members, observations.len()),
                F::KIND,
            )?,
            Instant::now(),
        );
        let read = |member, rows| {
            let path = self.arguments.ensemble[ensemble.file_of(member)].display();
            Ok(ensemble
                .member(member, rows, F::nearest)
                .map_err(|cause| Unread(format!("{path}: {cause}")))?)
        };
        let analyse = || {
            ocean::assimilate(
                &backend,
                self.ranks,
                domain.clone(),
                read,
                observations,
                self.arguments.radius_km,
                &options,
            )
        };
        let analysis = with_bar(|watch| gridstep::watch(watch, analyse))
            .map_err(|error| inputs.explain(error))?;
        let Some(outputs) = outputs else {
            results::serve(self.ranks, &analysis);
            return Ok(());
        };
        let (diagnoses, seconds) = (&analysis.diagnoses, start.elapsed().as_secs_f64());
        let (fates, misfit) = (
            Diagnosis::tally(diagnoses),
            Misfit::of(observations, diagnoses),
        );
        let fit = |variable: usize| {
            let (own, found): (Vec<_>, Vec<_>) = observations
                .iter()
                .zip(diagnoses)
                .filter(|own| own.1.variable == variable)
                .unzip();
            let Misfit {
                count, bias, rms, ..
            } = Misfit::of(&own, &found)?;
            let ([bias_before, bias_after], [rms_before, rms_after]) =
                (bias.map(Float), rms.map(Float));
            Some(Fit {
                name: inputs.name_of(variable).into(),
                observations_used: count,
                bias_before,
                bias_after,
                rms_before,
                rms_after,
            })
        };
        let record = Record {
            points: analysis.points,
            members,
            observations_used: fates[Fate::Used as usize].1,
            observations_skipped: observations.len() - fates[Fate::Used as usize].1,
            fates,
            warning: Diagnosis::warning(diagnoses).or_else(|| inputs.date_warning(diagnoses)),
            rms_before: misfit.map(|own| Float(own.rms[0])),
            rms_after: misfit.map(|own| Float(own.rms[1])),
            variables: (0..ensemble.variables.len()).filter_map(fit).collect(),
            imbalance: analysis.imbalance,
            ranks: self.ranks.count(),
            backend: backend.info().backend,
            sync: analysis.report.way.to_string(),
            seconds,
        };
        self.write(&outputs, inputs, &analysis)?;
        record
            .warning
            .iter()
            .for_each(|own| complain(&format_args!("warning: {own}")));
        outputs.print(&[render(self.common, &record)?])
    }
}
