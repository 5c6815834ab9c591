//! Joins a job's arguments and the driver's into a launch.
//!
//! These are the steps of CubeCL's `launch_unchecked`, which keeps neither the names of the arguments
//! nor the kernel. Its condition holds here: the control words have a line for each waiting worker,
//! and the job's own accesses are either checked, or vouched for by `Bounds::unchecked`.

use super::binder::words;
use super::capture::Staged;
use super::launch::Launches;
use super::ledger::Ledger;
use crate::barrier::Terms;
use crate::driver::{Shuffle, drive::Drive};
use crate::kernel::conduct::Conduct;
use crate::{ArgsOf, Bounds, Grid, Job, Kernel, KernelJob, Program};
use cubecl::prelude::*;
use cubecl::server::Handle;
use cubecl_common::device::ServiceId;
use std::ops::Range;

pub(super) struct Stage<'a> {
    pub(super) client: &'a Client,
    pub(super) service: ServiceId,
    pub(super) ledger: &'a Ledger,
    pub(super) launches: &'a Launches,
    pub(super) empty_buffers: u32,
}

impl Stage<'_> {
    /// Some turns of a program.
    pub(super) fn window<J: Job, G: Grid>(
        &self,
        args: ArgsOf<<J::Program as Program>::Args>,
        turns: &Range<u32>,
    ) -> Staged {
        let (launches, bounds) = (self.launches, self.launches.bounds(J::BOUNDS));
        let mut launcher = self.launcher();
        let (args, signature) =
            self.register::<<J::Program as Program>::Args>(args, bounds, &mut launcher);
        let control = self.register_words(self.ledger.control(), &mut launcher);
        let terms = launches.terms(turns, signature, self.empty_buffers);
        let kernel = Drive::<J::Program, G>::new(
            launcher.settings.clone(),
            self.client.properties_shared(),
            self.client.target_properties_shared(),
            args,
            control,
            Terms::register(terms, &mut launcher),
            Shuffle::register(launches.shuffle(turns.start), &mut launcher),
            launches.blueprint,
            bounds,
        );
        self.staged(launcher, Box::new(kernel))
    }

    /// A straight-line kernel. `slots` has room for each worker that may be present.
    pub(super) fn kernel<J: KernelJob, G: Grid>(
        &self,
        args: ArgsOf<<J::Kernel as Kernel>::Args>,
        slots: &Handle,
    ) -> Staged {
        let (launches, bounds) = (self.launches, self.launches.bounds(J::BOUNDS));
        let mut launcher = self.launcher();
        let (args, signature) =
            self.register::<<J::Kernel as Kernel>::Args>(args, bounds, &mut launcher);
        let control = self.register_words(self.ledger.control(), &mut launcher);
        let slots = self.register_words(slots, &mut launcher);
        let terms = launches.terms(&(0..1), signature, self.empty_buffers);
        let kernel = Conduct::<J::Kernel, G>::new(
            launcher.settings.clone(),
            self.client.properties_shared(),
            self.client.target_properties_shared(),
            args,
            control,
            slots,
            Terms::register(terms, &mut launcher),
            launches.blueprint,
            bounds,
        );
        self.staged(launcher, Box::new(kernel))
    }

    fn launcher(&self) -> KernelLauncher {
        let (_, units) = self.launches.dimensions();
        let settings =
            KernelSettings::new(units.into(), ExecutionMode::Unchecked, AddressType::U32);
        let mut launcher = KernelLauncher::new(settings);
        launcher.with_scope(|scope| scope.device_properties(self.client.properties()));
        launcher
    }

    /// Returns what the arguments are at compile time, and the number under which that is kept.
    fn register<A: LaunchArg>(
        &self,
        args: ArgsOf<A>,
        bounds: Bounds,
        launcher: &mut KernelLauncher,
    ) -> (A::CompilationArg, u32) {
        let signature = A::register(args, launcher);
        let number = match bounds == Bounds::CHECKED {
            true => self.ledger.signatures().number(&signature),
            false => u32::MAX,
        };
        (signature, number)
    }

    fn register_words(&self, own: &Handle, launcher: &mut KernelLauncher) -> BufferCompilationArg {
        <[u32]>::register(words(own, self.service), launcher)
    }

    fn staged(&self, launcher: KernelLauncher, kernel: Box<dyn CubeKernel>) -> Staged {
        Staged {
            launcher,
            kernel,
            cubes: self.launches.dimensions().0,
        }
    }
}
