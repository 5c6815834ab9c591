//! The attributes of gridstep. Use them through its prelude, whose names their output needs.

mod argument;
mod arguments;
mod control;
mod function;
mod job;
mod state;
mod values;

use proc_macro::TokenStream;
use quote::quote;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Error, Item, ItemStruct, Result};

/// Makes a job from a device function, or from a struct of arguments.
///
/// On `fn jacobi`, it declares a struct `Jacobi` with a field for each argument and a `shape`. If the
/// last parameter is a `&mut Step`, the function is one phase of a program and the struct is a `Job`.
/// If it is a `&mut Group<G>`, the function is a straight-line kernel and the struct is a `KernelJob`.
///
/// | parameter | field of the job |
/// |---|---|
/// | `&[T]` | `&` a buffer of `T` |
/// | `&mut [T]`, `&mut [Atomic<T>]` | `&mut` a buffer of `T` |
/// | `&mut DoubleSlice<T>` | `&mut DoubleBuffer<T>` |
/// | a number or a `bool` | the same |
/// | `#[comptime] name: T` | the same; each value compiles a kernel |
/// | a reference to a struct with [`macro@arguments`] | its `Host` struct |
/// | `&mut Reduction<T, Op>` | none |
/// | `#[resident] name: &mut Block` or `&Block`, for a type that is `Resident` | what that type says |
/// | `#[scratch] name: &mut [T]` | its length; the runner supplies the memory |
/// | `#[state] name: &mut T` | none; each lane keeps the number between phases |
/// | `#[state(len)] name: &mut [T]` | none; each block keeps the array in local memory |
///
/// State starts as zeros, and `len` may use the `#[comptime]` parameters. A slice of `Vector<T, N>` takes
/// a buffer of `T`, and `#[host(U)]` before a slice makes it take a buffer of `U`.
///
/// On a struct, `#[program(job = Name)]` declares the same job for a `Program` or a `Stateless` one that
/// you implement for the struct, and `#[program(kernel = Name)]` does so for a `Kernel`.
///
/// `bounds = EXPRESSION` sets the job's `BOUNDS`. On a struct, it also leaves it to the shape's coupling to
/// say that the program votes.
#[proc_macro_attribute]
pub fn program(settings: TokenStream, item: TokenStream) -> TokenStream {
    expand(|| {
        let settings = syn::parse(settings)?;
        match syn::parse(item)? {
            Item::Fn(function) => function::expand(function, &settings),
            Item::Struct(item) => job::of_struct(item, &settings),
            other => Err(Error::new_spanned(
                other,
                "`#[program]` goes on a device function, or on a struct of its arguments",
            )),
        }
    })
}

/// Groups arguments that several programs or device functions share.
///
/// On `struct Matrix`, it declares a struct `HostMatrix` with the same fields, which takes their buffers
/// and values. The fields are written as the parameters of a [`macro@program`] are, except that a group
/// inside is no reference.
#[proc_macro_attribute]
pub fn arguments(settings: TokenStream, item: TokenStream) -> TokenStream {
    expand(|| {
        syn::parse::<syn::parse::Nothing>(settings)?;
        Ok(arguments::Arguments::of_struct(syn::parse::<ItemStruct>(item)?)?.group())
    })
}

/// CubeCL's `#[cube]`, with Rust's meaning of values: `let old = state.x` is a copy, each cast of a
/// chain is made, and what the condition of a `while` changes stays changed. It refuses a `break` of an
/// outer loop, which CubeCL would take for one of the innermost.
#[proc_macro_attribute]
pub fn cube(settings: TokenStream, item: TokenStream) -> TokenStream {
    expand(|| {
        let (settings, mut item) = (proc_macro2::TokenStream::from(settings), syn::parse(item)?);
        let mut refusals = control::Refusals::default();
        refusals.visit_item(&item);
        if let Some(errors) = refusals.errors.into_iter().reduce(|mut all, error| {
            all.combine(error);
            all
        }) {
            return Err(errors);
        }
        values::Values::default().visit_item_mut(&mut item);
        Ok(quote!(#[cubecl::prelude::cube(#settings)] #item))
    })
}

fn expand(work: impl FnOnce() -> Result<proc_macro2::TokenStream>) -> TokenStream {
    work().unwrap_or_else(Error::into_compile_error).into()
}
