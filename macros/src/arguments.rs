//! A struct of arguments: its device side, its launch, and its fields on the host.

use crate::argument::{Argument, Kind};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Attribute, Error, Fields, Generics, Ident, ItemStruct, Result, Visibility, parse_quote};

pub(crate) struct Arguments {
    pub(crate) name: Ident,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) visibility: Visibility,
    pub(crate) generics: Generics,
    pub(crate) list: Vec<Argument>,
}

impl Arguments {
    pub(crate) fn of_struct(item: ItemStruct) -> Result<Self> {
        if matches!(item.fields, Fields::Unnamed(_)) {
            return Err(Error::new_spanned(item.fields, "arguments need names"));
        }
        let mut list = Vec::new();
        for field in item.fields {
            let Some(name) = field.ident else { continue };
            let own = Argument::new(name, field.vis, &field.attrs, &field.ty, &item.generics)?;
            if matches!(
                own.kind,
                Kind::Double(_) | Kind::Resident(..) | Kind::State(..)
            ) {
                let message = "this must be a parameter of a program's function";
                return Err(Error::new_spanned(field.ty, message));
            }
            list.push(own);
        }
        Ok(Self {
            name: item.ident,
            attributes: item.attrs,
            visibility: item.vis,
            generics: item.generics,
            list,
        })
    }

    /// The device's struct, and the host's for its place among other arguments.
    pub(crate) fn group(&self) -> TokenStream {
        let (name, host) = (&self.name, format_ident!("Host{}", self.name));
        let doc = format!("The buffers and values of a `{name}`.");
        let (device, bound) = (self.device(), self.bound());
        let host_struct = self.host(&host, &quote!(#[doc = #doc]), &quote!());
        let (bounded, with_lifetime) = (self.bounded_generics(), self.host_generics());
        let (parameters, types, bounds) = bounded.split_for_impl();
        let (_, host_types, _) = with_lifetime.split_for_impl();
        quote! {
            #device
            #host_struct
            impl #parameters __gridstep::Argument for #name #types #bounds {
                type Host<'a> = #host #host_types;

                fn bind(host: &Self::Host<'_>, bind: &mut __gridstep::Binder) -> Self::RuntimeArg {
                    #bound
                }
            }
        }
    }

    /// The struct that kernels see, as a `LaunchArg`. Its launch is a list of nested pairs.
    pub(crate) fn device(&self) -> TokenStream {
        let Self {
            name,
            attributes,
            visibility,
            generics,
            list,
        } = self;
        let (parameters, types, bounds) = generics.split_for_impl();
        let fields = list.iter().map(|own| {
            let (docs, visibility, name) = (&own.docs, &own.visibility, &own.name);
            let comptime = own
                .launch_type()
                .is_none()
                .then(|| quote!(#[cube(comptime)]));
            let device_type = own.device_type();
            quote!(#(#docs)* #comptime #visibility #name: #device_type)
        });
        let launch_arg = quote!(cubecl::prelude::LaunchArg);
        let [mut runtime, mut signature, mut pattern, mut registered] =
            [(); 4].map(|()| quote!(()));
        let (mut registrations, mut expansions) = (Vec::new(), Vec::new());
        for own in list.iter().rev() {
            let (field, value) = (&own.name, format_ident!("own_{}", own.name));
            let (at_launch, at_compilation) = match own.launch_type() {
                Some(launch) => {
                    let register = match own.element() {
                        Some(element) => quote!(__gridstep::register_buffer::<#element>),
                        None => quote!(<#launch as #launch_arg>::register),
                    };
                    registrations.push(quote!(let #value = #register(#value, launcher);));
                    expansions.push((
                        field,
                        quote!(<#launch as #launch_arg>::expand(&rest.value, builder)),
                    ));
                    (
                        quote!(<#launch as #launch_arg>::RuntimeArg),
                        quote!(<#launch as #launch_arg>::CompilationArg),
                    )
                }
                None => {
                    expansions.push((field, quote!(::core::clone::Clone::clone(&rest.value))));
                    (own.device_type(), own.device_type())
                }
            };
            let label = field.to_string();
            runtime = quote!((#at_launch, #runtime));
            signature = quote!(__gridstep::Field<#at_compilation, #signature>);
            pattern = quote!((#value, #pattern));
            registered =
                quote!(__gridstep::Field { name: #label, value: #value, rest: #registered });
        }
        let registrations = registrations.iter().rev();
        let (names, expansions): (Vec<_>, Vec<_>) = expansions.into_iter().rev().unzip();
        let values = Vec::from_iter(names.iter().map(|name| format_ident!("own_{name}")));
        let expand_name = format_ident!("{name}Expand");
        quote! {
            #(#attributes)*
            #[derive(cubecl::prelude::CubeType)]
            #[allow(dead_code, missing_docs)]
            #visibility struct #name #parameters #bounds { #(#fields),* }

            #[allow(non_snake_case, unused_variables, clippy::all)]
            impl #parameters #launch_arg for #name #types #bounds {
                type RuntimeArg = #runtime;
                type CompilationArg = #signature;

                fn register(
                    #pattern: Self::RuntimeArg,
                    launcher: &mut cubecl::prelude::KernelLauncher,
                ) -> Self::CompilationArg {
                    #(#registrations)*
                    #registered
                }

                fn expand(
                    rest: &Self::CompilationArg,
                    builder: &mut cubecl::prelude::KernelBuilder,
                ) -> #expand_name #types {
                    #(let (#values, rest) = (#expansions, &rest.rest);)*
                    #expand_name { #(#names: #values),* }
                }
            }
        }
    }

    /// The host's struct, with some `further` fields.
    pub(crate) fn host(
        &self,
        name: &Ident,
        docs: &TokenStream,
        further: &TokenStream,
    ) -> TokenStream {
        let (visibility, generics) = (&self.visibility, self.host_generics());
        let bounds = &generics.where_clause;
        let fields = self.list.iter().filter_map(|own| {
            let (docs, name, host_type) = (&own.docs, &own.name, own.host_type()?);
            Some(quote!(#(#docs)* #visibility #name: #host_type,))
        });
        quote! {
            #docs
            #[allow(missing_docs)]
            #visibility struct #name #generics #bounds { #(#fields)* #further }
        }
    }

    /// The statements that turn `host` into a launch's arguments.
    pub(crate) fn bound(&self) -> TokenStream {
        let constants = self.constants().map(|name| {
            quote!(#[allow(unused_variables)] let #name = ::core::clone::Clone::clone(&host.#name);)
        });
        let has_state = (self.list.iter()).any(|own| matches!(own.kind, Kind::State(..)));
        let constants = constants.filter(|_| has_state);
        let list = (self.list.iter().rev()).fold(quote!(()), |rest, own| {
            let own = own.bound();
            quote!((#own, #rest))
        });
        quote! {
            #[allow(unused_imports)]
            use __gridstep::Buffer as _;
            #(#constants)*
            #list
        }
    }

    /// The names of those that are known at compile time.
    pub(crate) fn constants(&self) -> impl Iterator<Item = &Ident> {
        let constants = (self.list.iter()).filter(|own| matches!(own.kind, Kind::Comptime(_)));
        constants.map(|own| &own.name)
    }

    /// With the lifetime of the buffers, if there are any.
    pub(crate) fn host_generics(&self) -> Generics {
        let mut generics = self.bounded_generics();
        if self.list.iter().any(Argument::borrows) {
            generics.params.insert(0, parse_quote!('a));
        }
        generics
    }

    /// The host can only hold plain data.
    fn bounded_generics(&self) -> Generics {
        let mut generics = self.generics.clone();
        for own in self.generics.type_params() {
            let name = &own.ident;
            let is_element = |argument: &Argument| match &argument.kind {
                Kind::Slice { host, .. } | Kind::Scratch(_, host) => *name == host.to_string(),
                Kind::State(element, _) => *name == quote!(#element).to_string(),
                _ => false,
            };
            if self.list.iter().any(is_element) {
                (generics.make_where_clause().predicates)
                    .push(parse_quote!(#name: __gridstep::Pod));
            }
        }
        generics
    }
}
