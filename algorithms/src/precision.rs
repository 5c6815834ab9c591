//! The two float types, for code that learns at run time which it has.

use crate::scratch::Bytes;
use cubecl::ir::{ElemType, FloatKind};
use gridstep_core::{Backend, Buffer, Error, Queue, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(unreachable_pub, reason = "sealed traits name it")]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    pub(crate) fn element(self) -> ElemType {
        ElemType::Float(if self == Self::Single {
            FloatKind::F32
        } else {
            FloatKind::F64
        })
    }

    pub(crate) fn bytes(self) -> usize {
        self.element().size()
    }

    /// `what` names the work in an error.
    pub(crate) fn check_support(self, queue: &Queue, what: &str) -> Result<()> {
        match self == Self::Single || queue.info().limits.float64 {
            true => Ok(()),
            false => Err(Error::Unsupported {
                what: format!("{what} in f64"),
                device: queue.info().name.clone(),
            }),
        }
    }

    pub(crate) fn allocate(self, queue: &Queue, len: usize) -> Result<Bytes> {
        Ok(match self {
            Self::Single => queue.allocate::<f32>(len)?.as_bytes(),
            Self::Double => queue.allocate::<f64>(len)?.as_bytes(),
        })
    }

    pub(crate) fn upload(self, queue: &Queue, numbers: &[f64]) -> Result<Bytes> {
        Ok(match self {
            Self::Single => queue
                .upload(
                    &numbers
                        .iter()
                        .map(|&number| number as f32)
                        .collect::<Vec<_>>(),
                )?
                .as_bytes(),
            Self::Double => queue.upload(numbers)?.as_bytes(),
        })
    }

    pub(crate) fn download(self, numbers: &Bytes) -> Result<Vec<f64>> {
        let bytes = numbers.download()?;
        Ok(match self {
            Self::Single => bytemuck::pod_collect_to_vec::<_, f32>(&bytes)
                .into_iter()
                .map(f64::from)
                .collect(),
            Self::Double => bytemuck::pod_collect_to_vec(&bytes),
        })
    }
}
