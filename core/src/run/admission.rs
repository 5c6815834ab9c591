//! What a runner settles about a job before its first launch: whether it is bound rightly, whether it
//! votes, and whether its races are looked for.

use super::builder::{AnyJob, LaunchBuilder};
use super::inspection::Inspection;
use super::launch::{Launches, Policy};
use super::{Binder, Runner};
use crate::checking::shadow::Trace;
use crate::{Bounds, Coupling, Result, Shape};
use cubecl::server::Handle;
use cubecl_common::device::ServiceId;
use std::ops::Range;

/// A job that is ready to be launched.
pub(super) struct Admitted<'a> {
    pub(super) job: AnyJob<'a>,
    pub(super) launches: Launches,
    pub(super) is_kernel: bool,
    pub(super) shadow: Option<Handle>,
}

impl Runner {
    pub(super) fn admit<'a>(
        &self,
        job: AnyJob<'a>,
        shape: Shape,
        is_kernel: bool,
    ) -> Result<Admitted<'a>> {
        let session = self.options.session.as_ref();
        let shape = session.map_or(shape, |session| session.admit(shape));
        let launches = match is_kernel {
            true => Launches::of_kernel(
                Policy {
                    waits: self.kernels_wait,
                    barrier: self.kernel_barrier,
                    ..self.policy()
                },
                shape,
            )?,
            false => Launches::of_program(self.policy(), shape)?,
        };
        let mut own = Admitted {
            job,
            launches,
            is_kernel,
            shadow: None,
        };

        // A job that does without bounds checks is the library's or an expert's, and may race on purpose.
        let is_checked = own.job.bounds == Bounds::CHECKED;
        let tracer = session.filter(|_| is_checked && self.options.checking.is_some());
        let may_vote =
            own.job.may_vote && matches!(shape.coupling, Coupling::All | Coupling::Neighbours);
        let compiler = self.queue.device_info().compiler;
        // WGSL cannot even bind a buffer that is shorter than one of the kernel's vectors.
        if own.job.is_typed && !may_vote && tracer.is_none() && !(is_checked && compiler == "wgsl")
        {
            return Ok(own);
        }

        let service = self.queue.service();
        let mut builder = self.builder(&own, service, 0..1);
        let (aliased, bindings) = (self.binder(&own, service))
            .aliases(|binder| own.job.arguments.signature(binder, &builder));
        let subject = (own.job.code, own.launches.blueprint.setting, compiler);
        let inspection = Inspection::of(subject, aliased, || {
            let mut binder = self.binder(&own, service);
            let bound = own.job.arguments.bind(&mut binder);
            binder.finish()?;
            // SAFETY: this kernel is never launched.
            builder.bounds = unsafe { Bounds::unchecked() };
            Ok(bound(&builder))
        })?;
        inspection.check(&bindings)?;
        if may_vote && inspection.votes {
            own.launches =
                Launches::of_program(self.policy(), shape.with_coupling(Coupling::Vote))?;
        }
        if let Some((session, buffers)) =
            tracer.and_then(|own| Some((own, inspection.traced(&bindings)?)))
        {
            let trace = Trace::new(&self.queue, buffers, own.launches.present_shape(is_kernel))?;
            own.shadow = Some(trace.words.window(trace.words.bytes()));
            session.keep(&trace);
        }
        Ok(own)
    }

    pub(super) fn binder(&self, own: &Admitted<'_>, service: ServiceId) -> Binder {
        Binder::new(&self.queue, service, self.tracker.pools(), &own.launches)
    }

    pub(super) fn builder<'a>(
        &'a self,
        own: &'a Admitted<'_>,
        service: ServiceId,
        turns: Range<u32>,
    ) -> LaunchBuilder<'a> {
        let slots = self.slots.as_ref().filter(|_| own.is_kernel);
        LaunchBuilder {
            client: self.queue.idle_client(),
            service,
            tracker: &self.tracker,
            launches: &own.launches,
            turns,
            bounds: own.launches.bounds(own.job.bounds),
            empty_buffers: 0,
            token: 0,
            shadow: own.shadow.clone(),
            slots: slots.map(|slots| slots.window(slots.bytes())),
        }
    }
}
