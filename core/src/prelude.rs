//! What a kernel of one's own needs: CubeCL's prelude, and gridstep's attributes, traits and types.

pub use crate::collective::{Max, Min, Reduction, Sum};
pub use crate::element::Real;
pub use crate::loops::overlapped;
pub use crate::{Backend, Binder, Buffer, Coupling, DeviceBuffer, Grid, Group};
pub use crate::{Declared, DeclaredSize, DoubleBuffer, DoubleSlice};
pub use crate::{Job, Kernel, KernelJob, Options, Program, Runner, Shape, Stateless, Step, Way};
pub use cubecl::{self, prelude::*};
pub use gridstep_macros::{arguments, cube, program};

/// All that the attributes' output names.
#[doc(hidden)]
pub mod __gridstep {
    pub use crate::argument::double::{Halves, begin_double, bind_double};
    pub use crate::argument::state::*;
    pub use crate::argument::{Counted, Field, Flag, Index, Uniform};
    pub use crate::kernel::admit_kernel;
    pub use crate::run::mirror::register_buffer;
    pub use crate::*;

    pub mod value {
        pub use crate::value::{ByValue as _, Compound as _, Moved as _};
    }
}
