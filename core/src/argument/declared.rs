//! Number types that are chosen at a kernel's launch, so that rustc compiles it once for all.

use super::Argument;
use crate::Binder;
use cubecl::ir::ElemType;
use cubecl::prelude::*;
use std::marker::PhantomData;

/// An argument that says what `T`, from `define_scalar!`, stands for. It must come before every
/// argument that uses `T`, and a slice of `T` takes a buffer of bytes.
#[derive(Debug)]
pub struct Declared<T>(PhantomData<T>);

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
#[derive(Debug)]
pub struct DeclaredSize<N>(PhantomData<N>);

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

impl<T: Send + Sync + 'static> Argument for Declared<T> {
    type Host<'a> = ElemType;

    fn bind(element: &ElemType, _: &mut Binder) -> ElemType {
        *element
    }
}

impl<N: Send + Sync + 'static> Argument for DeclaredSize<N> {
    type Host<'a> = usize;

    fn bind(size: &usize, _: &mut Binder) -> usize {
        *size
    }
}
