//! Joins a job's arguments and the driver's into a launch.
//!
//! These are the steps of CubeCL's `launch_unchecked`, which keeps neither the names of the arguments
//! nor the kernel. Its condition holds here: the control words have a line for each waiting worker,
//! and the job's own accesses are either checked, or vouched for by `Bounds::unchecked`.

use super::binder::{Binder, words};
use super::capture::Prepared;
use super::launch::Launches;
use super::mirror;
use super::names::Signature;
use super::tracker::LaunchTracker;
use crate::barrier::{LaunchParams, LaunchParamsLaunch};
use crate::checking::race::Shadow;
use crate::driver::{Shuffle, ShuffleLaunch, program_kernel::ProgramKernel};
use crate::grid::AnyGrid;
use crate::kernel::grid_kernel::GridKernel;
use crate::{ArgsOf, Bounds, Job, Kernel, KernelJob, Program};
use cubecl::ir::DeviceProperties;
use cubecl::prelude::*;
use cubecl::server::Handle;
use cubecl_common::device::ServiceId;
use std::any::TypeId;
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

pub(super) struct LaunchBuilder<'a> {
    pub(super) client: &'a Client,
    pub(super) service: ServiceId,
    pub(super) tracker: &'a LaunchTracker,
    pub(super) launches: &'a Launches,
    pub(super) turns: Range<u32>,
    pub(super) bounds: Bounds,
    pub(super) empty_buffers: u32,
    pub(super) token: u32,
    /// The shadow in which races are looked for.
    pub(super) shadow: Option<Handle>,
    /// For a straight-line kernel, with room for each worker that may be present.
    pub(super) slots: Option<Handle>,
}

/// Finishes a launch whose buffers are bound.
pub(super) type Bound<'a> = Box<dyn FnOnce(&LaunchBuilder<'_>) -> Prepared + 'a>;

/// A job or a straight-line kernel without its type, so that rustc compiles the runner once.
pub(super) struct AnyJob<'a> {
    /// The program or the kernel.
    pub(super) code: TypeId,
    pub(super) bounds: Bounds,
    pub(super) is_typed: bool,
    pub(super) may_vote: bool,
    pub(super) arguments: &'a dyn Arguments,
}

pub(super) trait Arguments {
    fn bind(&self, binder: &mut Binder) -> Bound<'_>;

    /// What they are at compile time.
    fn signature(&self, binder: &mut Binder, builder: &LaunchBuilder<'_>) -> Box<dyn Signature>;
}

pub(super) struct OfProgram<'a, J>(pub(super) &'a J);
pub(super) struct OfKernel<'a, J>(pub(super) &'a J);

impl<J: Job> OfProgram<'_, J> {
    pub(super) fn erased(&self) -> AnyJob<'_> {
        AnyJob {
            code: TypeId::of::<J::Program>(),
            bounds: J::BOUNDS,
            is_typed: J::IS_TYPED,
            may_vote: J::MAY_VOTE,
            arguments: self,
        }
    }
}

impl<J: KernelJob> OfKernel<'_, J> {
    pub(super) fn erased(&self) -> AnyJob<'_> {
        AnyJob {
            code: TypeId::of::<J::Kernel>(),
            bounds: J::BOUNDS,
            is_typed: J::IS_TYPED,
            may_vote: false,
            arguments: self,
        }
    }
}

impl<J: Job> Arguments for OfProgram<'_, J> {
    fn bind(&self, binder: &mut Binder) -> Bound<'_> {
        let args = self.0.args(binder);
        Box::new(|builder| builder.window::<J::Program>(args))
    }

    fn signature(&self, binder: &mut Binder, builder: &LaunchBuilder<'_>) -> Box<dyn Signature> {
        builder.signature::<<J::Program as Program>::Args>(self.0.args(binder))
    }
}

impl<J: KernelJob> Arguments for OfKernel<'_, J> {
    fn bind(&self, binder: &mut Binder) -> Bound<'_> {
        let args = self.0.args(binder);
        Box::new(|builder| builder.kernel::<J::Kernel>(args))
    }

    fn signature(&self, binder: &mut Binder, builder: &LaunchBuilder<'_>) -> Box<dyn Signature> {
        builder.signature::<<J::Kernel as Kernel>::Args>(self.0.args(binder))
    }
}

impl LaunchBuilder<'_> {
    /// Some turns of a program.
    fn window<P: Program>(&self, args: ArgsOf<P::Args>) -> Prepared {
        let (launches, mut launcher) = (self.launches, self.launcher());
        let (args, signature) = self.register::<P::Args>(args, &mut launcher);
        let control = self.register_words(self.tracker.control(), &mut launcher);
        let params = launches.params(&self.turns, [signature, self.empty_buffers, self.token]);
        let kernel = ProgramKernel::<P, AnyGrid>::new(
            launcher.settings.clone(),
            self.client.properties_shared(),
            self.client.target_properties_shared(),
            args,
            control,
            register_params(params, &mut launcher),
            register_shuffle(launches.shuffle(self.turns.start), &mut launcher),
            self.register_shadow(&mut launcher),
            launches.blueprint,
            self.bounds,
        );
        self.prepared(launcher, Box::new(kernel))
    }

    /// A straight-line kernel.
    fn kernel<K: Kernel>(&self, args: ArgsOf<K::Args>) -> Prepared {
        let (launches, mut launcher) = (self.launches, self.launcher());
        let (args, signature) = self.register::<K::Args>(args, &mut launcher);
        let control = self.register_words(self.tracker.control(), &mut launcher);
        let slots = self
            .slots
            .as_ref()
            .expect("the runner allocates them for its first kernel");
        let slots = self.register_words(slots, &mut launcher);
        let params = launches.params(&self.turns, [signature, self.empty_buffers, self.token]);
        let kernel = GridKernel::<K, AnyGrid>::new(
            launcher.settings.clone(),
            self.client.properties_shared(),
            self.client.target_properties_shared(),
            args,
            control,
            slots,
            register_params(params, &mut launcher),
            self.register_shadow(&mut launcher),
            launches.blueprint,
            self.bounds,
        );
        self.prepared(launcher, Box::new(kernel))
    }

    fn signature<A: LaunchArg>(&self, args: ArgsOf<A>) -> Box<dyn Signature> {
        let mut launcher = self.launcher();
        let signature = A::register(args, &mut launcher);
        launcher.discard();
        Box::new(signature)
    }

    fn launcher(&self) -> KernelLauncher {
        launcher(self.client, self.launches.dimensions().1)
    }

    /// Returns what the arguments are at compile time, and the number under which that is kept.
    fn register<A: LaunchArg>(
        &self,
        args: ArgsOf<A>,
        launcher: &mut KernelLauncher,
    ) -> (A::CompilationArg, u32) {
        let signature = A::register(args, launcher);
        let number = match self.bounds == Bounds::CHECKED {
            true => self.tracker.signatures().number(&signature),
            false => u32::MAX,
        };
        (signature, number)
    }

    fn register_words(&self, own: &Handle, launcher: &mut KernelLauncher) -> BufferCompilationArg {
        mirror::register_buffer::<u32>(words(own, self.service), launcher)
    }

    fn register_shadow(&self, launcher: &mut KernelLauncher) -> Option<BufferCompilationArg> {
        Shadow::register(
            self.shadow.as_ref().map(|own| words(own, self.service)),
            launcher,
        )
    }

    fn prepared(&self, launcher: KernelLauncher, kernel: Box<dyn CubeKernel>) -> Prepared {
        Prepared {
            launcher,
            kernel,
            cubes: self.launches.dimensions().0,
        }
    }
}

/// For a kernel whose indices CubeCL does not check.
pub(super) fn launcher(client: &Client, units: CubeDim) -> KernelLauncher {
    let settings = KernelSettings::new(units.into(), ExecutionMode::Unchecked, AddressType::U32);
    let mut launcher = KernelLauncher::new(settings);
    let properties = local_copy(client.properties_shared());
    launcher.with_scope(|scope| scope.state_mut().device_properties = Some(properties.clone()));
    launcher
}

fn register_params(
    words: [u32; 9],
    launcher: &mut KernelLauncher,
) -> <LaunchParams as LaunchArg>::CompilationArg {
    let [a, b, c, d, e, f, g, h, i] = words;
    mirror::note_words(&words);
    LaunchParams::register(LaunchParamsLaunch::new(a, b, c, d, e, f, g, h, i), launcher)
}

fn register_shuffle(
    words: [u32; 4],
    launcher: &mut KernelLauncher,
) -> <Shuffle as LaunchArg>::CompilationArg {
    let [start, stride, lag, phases] = words;
    mirror::note_words(&words);
    Shuffle::register(ShuffleLaunch::new(start, stride, lag, phases), launcher)
}

/// CubeCL's own call would copy the properties for each launch, which takes longer than all the rest.
fn local_copy(shared: Arc<DeviceProperties>) -> Rc<DeviceProperties> {
    type Copied = (Arc<DeviceProperties>, Rc<DeviceProperties>);
    thread_local!(static LAST: Cell<Option<Copied>> = const { Cell::new(None) });
    let last = LAST.take().filter(|(last, _)| Arc::ptr_eq(last, &shared));
    let copy = last.map_or_else(|| Rc::new((*shared).clone()), |(_, copy)| copy);
    LAST.set(Some((shared, copy.clone())));
    copy
}
