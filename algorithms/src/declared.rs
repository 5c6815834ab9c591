//! Number types that are chosen at a kernel's launch, so that rustc compiles it once for all.

use cubecl::ir::ElemType;
use gridstep_core::prelude::*;
use std::marker::PhantomData;

/// An argument that says what `T`, from `define_scalar!`, stands for. It must come before every
/// argument that uses `T`.
pub(crate) struct Declared<T>(PhantomData<T>);

impl<T> CubeType for Declared<T> {
    type ExpandType = ();
}

impl<T: Send + Sync + 'static> LaunchArg for Declared<T> {
    type RuntimeArg = ElemType;
    type CompilationArg = ElemType;

    fn register(element: ElemType, launcher: &mut KernelLauncher) -> ElemType {
        launcher.with_scope(|scope| scope.register_type::<T>(element));
        element
    }

    fn expand(element: &ElemType, builder: &mut KernelBuilder) {
        builder.scope.register_type::<T>(*element);
    }
}

/// The same for a vector's size from `define_size!`.
pub(crate) struct DeclaredSize<N>(PhantomData<N>);

impl<N> CubeType for DeclaredSize<N> {
    type ExpandType = ();
}

impl<N: Send + Sync + 'static> LaunchArg for DeclaredSize<N> {
    type RuntimeArg = usize;
    type CompilationArg = usize;

    fn register(size: usize, launcher: &mut KernelLauncher) -> usize {
        launcher.with_scope(|scope| scope.register_size::<N>(size));
        size
    }

    fn expand(size: &usize, builder: &mut KernelBuilder) {
        builder.scope.register_size::<N>(*size);
    }
}
