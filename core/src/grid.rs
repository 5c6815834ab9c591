//! What a block is: a cube on a GPU, a thread on the CPU.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

use crate::checking::state::Marks;
use crate::collective::tally::LastPuts;
use crate::footprint::{OnStack, admit_local};
use crate::math::Shortcuts;
use crate::run::inspection::is_inspecting;
use cubecl::frontend::slice::from_raw_parts;
use cubecl::ir::dialect::general::ReinterpretCastOp;
use cubecl::ir::types::{ArrayType, AtomicType, PointerType};
use cubecl::ir::{AddressSpace, ContextExt};
use cubecl::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering};

/// Words in a line of the CPU's cache. Arrays start on one, so that vectors do not straddle two.
const LINE_WORDS: usize = 16;

/// The device as a kernel sees it. Write for any number of lanes, from one up.
///
/// Which block this is, and the sync of the whole grid, come with a program's
/// [`Step`](crate::Step) or a straight-line kernel's [`Group`](crate::Group).
#[cube]
pub trait Grid: Layout + Clone + Send + Sync + 'static {
    /// This lane's place in its block.
    fn lane() -> usize;

    /// The number of lanes in a block, known at compile time.
    fn lanes() -> comptime_type!(usize);

    /// The lanes in a plane, or warp, known at compile time. It divides [`lanes`](Grid::lanes), and
    /// is one where CubeCL's plane operations must not be used.
    fn plane_lanes() -> comptime_type!(usize);

    /// Whether a block is a thread of the CPU, known at compile time. Its compiler vectorises plain
    /// loops, where a GPU's needs them unrolled.
    fn is_cpu() -> comptime_type!(bool);

    /// Memory common to the lanes of one block: CUDA's shared memory. Its first contents are unspecified.
    fn local<T: CubePrimitive>(#[comptime] len: usize) -> Box<[T]>;

    /// Memory of one lane. Its first contents are unspecified.
    ///
    /// On a GPU it stays in registers if every loop over it unrolls. On the CPU it is the stack,
    /// and such loops must not unroll if they are to be vectorised: write `#[unroll(!is_cpu)]`.
    fn private<T: CubePrimitive>(#[comptime] len: usize) -> Box<[T]>;

    /// Waits for the block's other lanes, and orders block-local memory.
    fn block_sync();

    /// Waits for the block's other lanes, and orders device memory between them too.
    fn storage_sync();
}

pub(crate) use sealed::Layout;

mod sealed {
    use cubecl::prelude::*;

    /// How blocks map to a launch. It is the driver's business, and seals [`super::Grid`].
    #[cube]
    pub trait Layout {
        /// This worker's place in the launch. A worker runs one block, or several in turn.
        fn worker() -> u32;
        /// How many workers were launched.
        fn workers() -> u32;
    }
}

/// The one [`Grid`], so that rustc compiles each program once. On a GPU a block is a cube. On the CPU it is one
/// unit of a single cube, and has one lane. Which it is becomes known when the kernel is expanded.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AnyGrid;

#[cube]
fn setting() -> comptime_type!(Setting) {
    intrinsic!(|scope| *scope.ctx().aux_ty::<Setting>())
}

#[cube]
impl Layout for AnyGrid {
    fn worker() -> u32 {
        let setting = setting();
        if comptime!(setting.is_cpu) {
            UNIT_POS_X
        } else {
            CUBE_POS_X
        }
    }

    fn workers() -> u32 {
        let setting = setting();
        if comptime!(setting.is_cpu) {
            CUBE_DIM_X
        } else {
            CUBE_COUNT_X
        }
    }
}

#[cube]
impl Grid for AnyGrid {
    fn lane() -> usize {
        let setting = setting();
        if comptime!(setting.is_cpu) {
            0usize.runtime()
        } else {
            UNIT_POS_X as usize
        }
    }

    fn lanes() -> comptime_type!(usize) {
        intrinsic!(|scope| setting::expand(scope).lanes)
    }

    fn plane_lanes() -> comptime_type!(usize) {
        intrinsic!(|scope| setting::expand(scope).plane_lanes)
    }

    fn is_cpu() -> comptime_type!(bool) {
        intrinsic!(|scope| setting::expand(scope).is_cpu)
    }

    fn local<T: CubePrimitive>(#[comptime] len: usize) -> Box<[T]> {
        let setting = setting();
        let len = admit_local::<T>(len, comptime!(setting.is_cpu));
        if comptime!(setting.is_cpu) {
            // Not `Shared`, which is common to all units and capped at the size of L1.
            stack::<T>(len, true)
        } else {
            shared::<T>(len)
        }
    }

    fn private<T: CubePrimitive>(#[comptime] len: usize) -> Box<[T]> {
        let setting = setting();
        stack::<T>(len, comptime!(setting.is_cpu))
    }

    fn block_sync() {
        let setting = setting();
        if comptime!(!setting.is_cpu) {
            sync_cube();
        }
    }

    fn storage_sync() {
        let (setting, is_plain) = (setting(), sync_orders_storage());
        if comptime!(is_plain) {
            sync_cube();
        } else if comptime!(!setting.is_cpu) {
            sync_storage();
        }
    }
}

#[cube]
fn sync_orders_storage() -> comptime_type!(bool) {
    intrinsic!(|scope| scope.ctx().aux_ty::<Shortcuts>().sync_orders_storage)
}

#[cube]
fn shared<T: CubePrimitive>(#[comptime] len: usize) -> Box<[T]> {
    let shared = Shared::<[T]>::new_slice(len);
    // SAFETY: shared memory lives as long as the kernel, and `shared` is not used again.
    let mut memory = unsafe { shared.as_boxed_unchecked() };
    let poison = poison_for::<T>();
    if comptime!(poison.is_some()) {
        sync_cube();
        for at in range_stepped(UNIT_POS_X as usize, len, CUBE_DIM_X as usize) {
            memory[at] = T::cast_from(comptime!(poison.unwrap_or(0)));
        }
        sync_cube();
    }
    memory
}

/// What the grid's functions need to know of the kernel being compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Setting {
    pub(crate) lanes: usize,
    pub(crate) plane_lanes: usize,
    /// Whether the hardware may run several planes as one.
    pub(crate) planes_are_parts: bool,
    pub(crate) local_bytes: usize,
    pub(crate) is_cpu: bool,
    pub(crate) is_emulated: bool,
    pub(crate) is_spirv: bool,
    pub(crate) packed16: bool,
    /// Whether this is checking mode, or the run that it is compared with.
    pub(crate) is_verified: bool,
    /// In checking mode, the value that fills newly declared memory.
    pub(crate) poison: Option<u32>,
}

static COMPILED: AtomicU64 = AtomicU64::new(0);

/// For gridstep's own tests: the kernels that this process has compiled, other than from a cache.
#[doc(hidden)]
pub fn kernels_compiled() -> u64 {
    COMPILED.load(Ordering::Relaxed)
}

/// Makes `setting` known to all code that is expanded after it.
#[cube]
#[allow(unused_variables)]
pub(crate) fn adopt(#[comptime] setting: Setting) {
    intrinsic!(|scope| {
        COMPILED.fetch_add(u64::from(!is_inspecting()), Ordering::Relaxed);
        scope.ctx_mut().set_aux_ty(setting);
        scope.ctx_mut().set_aux_ty(OnStack::default());
        scope.ctx_mut().set_aux_ty(LastPuts::default());
        scope.ctx_mut().set_aux_ty(Marks::default());
        Shortcuts::default().adopt(scope);
    })
}

#[cube]
#[allow(clippy::extra_unused_type_parameters)]
fn poison_for<T: CubePrimitive>() -> comptime_type!(Option<u32>) {
    intrinsic!(|scope| {
        let atomic = T::__expand_as_type(scope)
            .deref(scope.ctx())
            .is::<AtomicType>();
        scope.ctx().aux_ty::<Setting>().poison.filter(|_| !atomic)
    })
}

#[cube]
fn stack<T: CubePrimitive>(#[comptime] len: usize, #[comptime] aligned: bool) -> Box<[T]> {
    let mut memory = uninitialised::<T>(len, aligned);
    let poison = poison_for::<T>();
    if comptime!(poison.is_some()) {
        for at in 0..len {
            memory[at] = T::cast_from(comptime!(poison.unwrap_or(0)));
        }
    }
    memory
}

/// `Array::new` zeroes with one store of the whole array, which stalls the CPU compiler once the
/// array has tens of thousands of elements.
#[cube]
#[allow(unused_variables)]
fn uninitialised<T: CubePrimitive>(#[comptime] len: usize, #[comptime] aligned: bool) -> Box<[T]> {
    intrinsic!(|scope| {
        let array = ArrayType::get(scope.ctx(), T::__expand_as_type(scope), len.max(1));
        let lines = len
            .saturating_mul(T::__expand_size(scope))
            .div_ceil(4 * LINE_WORDS);
        let memory = if aligned && lines > 1 {
            // The CPU compiler aligns an array as its element, whatever it is asked.
            let line = Vector::<u32, Const<LINE_WORDS>>::__expand_as_type(scope);
            let lines = scope.create_local_mut(ArrayType::get(scope.ctx(), line, lines), None);
            let pointer = PointerType::get(scope.ctx(), array.into(), AddressSpace::Local);
            scope.register_with_result(&ReinterpretCastOp::new(
                scope.ctx_mut(),
                pointer.to_handle(),
                lines,
            ))
        } else {
            scope.create_local_mut(array, None)
        };
        let (start, len) = (0usize.into_expand(scope), len.into_expand(scope));
        from_raw_parts::<T>(scope, memory, start, len).expand.into()
    })
}
