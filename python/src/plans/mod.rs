//! The library's solver for each task, kept for the next call.

mod fourier;
mod graphs;
mod order;
mod systems;

pub(crate) use fourier::fast_len;
pub(crate) use systems::doubtful_solves;

use crate::operands::{Copies, Memory, Operands, Place};
use crate::task::{Dtype, Task, Work};
use gridstep::fft::Complex;
use gridstep::{Error, Options, Queue, Report, Result, bf16, f16, kept};
use std::time::{Duration, Instant};

/// A plan whose runs nobody waits for is checked so often, when that needs no wait. Until then a failure poisons
/// all its results.
const CHECK_PERIOD: Duration = Duration::from_secs(1);

trait Plan: Send {
    /// Enqueues the work, and delivers its outputs.
    fn run(&mut self, operands: &mut Operands) -> Result<()>;

    fn finish(&mut self) -> Result<Report>;
}

struct Kept {
    plan: Box<dyn Plan>,
    copies: Copies,
    checked: Instant,
}

/// # Safety
/// As for [`Operands::new`].
pub(crate) unsafe fn run(task: &Task, place: &Place, memory: [&[Memory]; 2]) -> Result<()> {
    let (queue, is_on_host) = (place.queue(), matches!(place, Place::Host(_)));
    let waits = is_on_host || task.waits();
    let make = || {
        Ok(Kept {
            plan: plan(queue, task, is_on_host)?,
            copies: Copies::new(),
            checked: Instant::now(),
        })
    };
    kept::with(queue, &Options::default(), task.clone(), make, |own| {
        if let (Place::Cuda(stream), false) = (place, waits)
            && own.checked.elapsed() >= CHECK_PERIOD
            && stream.is_idle()?
        {
            own.checked = Instant::now();
            let earlier = |cause| format!("an earlier call has left NaN or -1, since {cause}");
            (own.plan.finish()).map_err(|cause| Error::Device(earlier(cause)))?;
        }
        // SAFETY: the caller vouches for it.
        (own.plan).run(&mut unsafe { Operands::new(place, memory, &mut own.copies, waits) })?;
        match waits {
            true => own.plan.finish().map(drop),
            false => Ok(()),
        }
    })
}

fn plan(queue: &Queue, task: &Task, is_on_host: bool) -> Result<Box<dyn Plan>> {
    /// Calls a generic function with the type of the task's dtype.
    macro_rules! typed {
        ($module:ident::$function:ident $arguments:tt for $($dtype:ident: $type:ty),*) => {
            match task.dtype {
                $(Dtype::$dtype => $module::$function::<$type> $arguments,)*
                other => Err(Error::Unusable(format!("this call takes no {other:?}"))),
            }
        };
    }
    macro_rules! of_reals {
        ($module:ident::$function:ident $arguments:tt $(, $dtype:ident: $type:ty)*) => {
            typed!($module::$function $arguments for Float32: f32, Float64: f64 $(, $dtype: $type)*)
        };
    }
    macro_rules! of_numbers {
        ($module:ident::$function:ident $arguments:tt $(, $dtype:ident: $type:ty)*) => {
            of_reals!($module::$function $arguments, Int32: i32, Uint32: u32, Int64: i64, Uint64: u64 $(, $dtype: $type)*)
        };
    }

    match &task.work {
        Work::Select(own) => of_numbers!(order::select(queue, *own), Float16: f16, Bfloat16: bf16),
        Work::Sort(own) => of_numbers!(order::sort(queue, *own), Float16: f16, Bfloat16: bf16),
        Work::Scan { rows, len } => of_numbers!(order::scan(queue, *rows, *len)),
        Work::Transform(own) if matches!(task.dtype, Dtype::Float32 | Dtype::Float64) => {
            of_reals!(fourier::real(queue, own))
        }
        Work::Transform(own) => {
            typed!(fourier::complex(queue, own) for Complex64: f32, Complex128: f64)
        }
        Work::Solve(own) => of_reals!(
            systems::plan(queue, own, is_on_host),
            Complex64: Complex<f32>,
            Complex128: Complex<f64>
        ),
        Work::Forest(own) => of_reals!(graphs::forest(queue, *own)),
        Work::Search(own) => of_reals!(graphs::search(queue, *own)),
        Work::Distances { vertices } => of_reals!(graphs::distances(queue, *vertices)),
    }
}
