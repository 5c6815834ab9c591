//! From a device function to its arguments, its job, and the trait that calls it.

use crate::argument::{Argument, Kind, bare, last_name};
use crate::arguments::Arguments;
use crate::job::{self, Form, Settings};
use crate::state::{self, kept};
use heck::ToUpperCamelCase;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, FnArg, GenericParam, Generics, Ident, Index, ItemFn, Pat, PatType, Result};
use syn::{ReturnType, Type, TypeParamBound, Visibility, parse_quote};

const LAST: &str = "the last parameter must be `at: &mut Step` for a phase of a program, or \
                    `grid: &mut Group<G>` for a straight-line kernel";

/// The code around the call of the function.
#[derive(Default)]
struct Call {
    before: Vec<TokenStream>,
    passed: Vec<TokenStream>,
}

pub(crate) fn expand(mut function: ItemFn, settings: &Settings) -> Result<TokenStream> {
    let signature = &mut function.sig;
    if let ReturnType::Type(_, returned) = &signature.output {
        let message = "a program returns nothing: write its result to a `&mut [T]`";
        return Err(Error::new_spanned(returned, message));
    }
    let mut parameters = Vec::new();
    for input in std::mem::take(&mut signature.inputs) {
        match input {
            FnArg::Typed(typed) => parameters.push(typed),
            own => return Err(Error::new_spanned(own, "a program has no `self`")),
        }
    }
    let last = (parameters.pop()).ok_or_else(|| Error::new_spanned(&signature.ident, LAST))?;
    let form = match bare(&last.ty) {
        Type::Reference(own) if last_name(&own.elem) == "Step" => Form::Program {
            may_vote: own.mutability.is_some(),
        },
        Type::Reference(own) if last_name(&own.elem) == "Group" => Form::Kernel,
        _ => return Err(Error::new_spanned(last, LAST)),
    };
    let is_kernel = form == Form::Kernel;

    let name = (settings.job.clone().or(settings.kernel.clone())).unwrap_or_else(|| {
        let name = signature.ident.to_string().to_upper_camel_case();
        Ident::new(&name, signature.ident.span())
    });
    let (generics, turbofish) = without_grid(&signature.generics)?;
    let mut arguments = Arguments {
        name: format_ident!("{name}Args"),
        attributes: vec![parse_quote!(#[doc(hidden)])],
        visibility: function.vis.clone(),
        generics,
        list: Vec::new(),
    };
    let mut call = Call::default();
    for mut parameter in parameters {
        let argument = argument_of(&parameter, &arguments.generics, is_kernel)?;
        // These only say what a type stands for.
        if !["Declared", "DeclaredSize"].contains(&last_name(&parameter.ty).as_str()) {
            call.add(&argument, &parameter.ty, kept(&arguments).count())?;
            parameter
                .attrs
                .retain(|own| own.path().is_ident("comptime"));
            signature.inputs.push(FnArg::Typed(parameter));
        }
        arguments.list.push(argument);
    }
    let at = match bare(&last.ty) {
        Type::Reference(own) if own.mutability.is_none() => quote!(&*at),
        _ => quote!(at),
    };
    signature.inputs.push(FnArg::Typed(last));

    let (function_name, Call { before, passed }) = (&signature.ident, call);
    let body = quote! {
        #(#before)*
        #function_name::<#(#turbofish),*>(#(#passed,)* #at);
    };
    let implementation = implementation(&arguments, &body, is_kernel);
    let docs = function
        .attrs
        .iter()
        .filter(|own| own.path().is_ident("doc"));
    let job = job::declare(&arguments, &name, &quote!(#(#docs)*), form, settings);
    let device = arguments.device();
    function.vis = Visibility::Inherited;
    Ok(quote! {
        #[__gridstep::cube]
        #function
        #device
        #implementation
        #job
    })
}

fn argument_of(parameter: &PatType, generics: &Generics, is_kernel: bool) -> Result<Argument> {
    let Pat::Ident(name) = &*parameter.pat else {
        return Err(Error::new_spanned(
            &parameter.pat,
            "an argument needs a name",
        ));
    };
    let (name, declared) = (name.ident.clone(), &parameter.ty);
    let argument = Argument::new(
        name,
        Visibility::Inherited,
        &parameter.attrs,
        declared,
        generics,
    )?;
    match argument.kind {
        Kind::Double(_) | Kind::Resident(..) | Kind::State(..) if is_kernel => {
            let message =
                "a straight-line kernel has no phases: use variables, slices and `grid.sum`";
            Err(Error::new_spanned(parameter, message))
        }
        _ => Ok(argument),
    }
}

/// The generics of the job, and the function's own as they are passed to it.
fn without_grid(generics: &Generics) -> Result<(Generics, Vec<Ident>)> {
    let is_grid = |bound: &TypeParamBound| matches!(bound, TypeParamBound::Trait(own) if own.path.segments.last().is_some_and(|last| last.ident == "Grid"));
    let (mut kept, mut passed) = (generics.clone(), Vec::new());
    kept.params.clear();
    for parameter in &generics.params {
        match parameter {
            GenericParam::Type(own) if own.bounds.iter().any(is_grid) => {
                passed.push(format_ident!("GridOfRun"));
            }
            GenericParam::Type(own) => {
                passed.push(own.ident.clone());
                kept.params.push(parameter.clone());
            }
            _ => {
                let message = "a program is generic over types alone: use `#[comptime]` for a size";
                return Err(Error::new_spanned(parameter, message));
            }
        }
    }
    Ok((kept, passed))
}

impl Call {
    /// `nth` is its place in the state, if it is part of that.
    fn add(&mut self, argument: &Argument, declared: &Type, nth: usize) -> Result<()> {
        let (name, view) = (&argument.name, format_ident!("own_{}", argument.name));
        let (span, nth) = (declared.span(), Index::from(nth));
        let passed = match (&argument.kind, bare(declared)) {
            (
                Kind::Slice {
                    is_written: true, ..
                }
                | Kind::Scratch(..),
                _,
            ) => quote!(&mut args.#name),
            (Kind::Slice { .. } | Kind::Scalar(..), _) => quote!(args.#name),
            (Kind::Comptime(_), _) => quote!(comptime!(::core::clone::Clone::clone(&args.#name))),
            (Kind::Group(_), Type::Reference(own)) => {
                let mutability = own.mutability;
                quote!(&#mutability args.#name)
            }
            (Kind::Group(_), _) => {
                let message = "this is no number, so it must be `#[comptime]`, or a reference to a struct with `#[arguments]`";
                return Err(Error::new_spanned(declared, message));
            }
            (Kind::Resident(..), Type::Reference(own)) if own.mutability.is_none() => {
                quote!(&state.#nth)
            }
            (Kind::State(..) | Kind::Resident(..), _) => quote!(&mut state.#nth),
            (Kind::Double(element), _) => {
                self.before.push(quote_spanned! {span=>
                    let mut #view = __gridstep::begin_double::<GridOfRun, #element>(&mut args.#name, &*at);
                });
                quote!(&mut #view)
            }
        };
        self.passed.push(passed);
        Ok(())
    }
}

/// `Kernel`, `Stateless` or `Program`, for the struct of the arguments.
fn implementation(arguments: &Arguments, body: &TokenStream, is_kernel: bool) -> TokenStream {
    let (parameters, types, bounds) = arguments.generics.split_for_impl();
    let (name, grid) = (&arguments.name, quote!(<GridOfRun: __gridstep::Grid>));
    let (own, step) = (quote!(#name #types), quote!(__gridstep::Step));
    let (own_trait, items) = if is_kernel {
        let run =
            quote!(fn run #grid (args: &mut #own, at: &mut __gridstep::Group<GridOfRun>) { #body });
        (quote!(Kernel), run)
    } else if kept(arguments).next().is_none() {
        (
            quote!(Stateless),
            quote!(fn step #grid (args: &mut #own, at: &mut #step) { #body }),
        )
    } else {
        (quote!(Program), state::items(arguments, &own, body))
    };
    quote! {
        #[allow(non_snake_case, unused_variables, clippy::all)]
        const _: () = {
            #[cubecl::prelude::cube]
            impl #parameters __gridstep::#own_trait for #own #bounds {
                type Args = #own;
                #items
            }
        };
    }
}
