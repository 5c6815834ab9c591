//! The host's struct of a program, as a `Job` or a `KernelJob`.

use crate::argument::{Argument, Kind};
use crate::arguments::Arguments;
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Ident, ItemStruct, Result, Token};

/// What stands in the attribute's brackets.
#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) job: Option<Ident>,
    pub(crate) kernel: Option<Ident>,
    bounds: Option<Expr>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Program { may_vote: bool },
    Kernel,
}

impl Parse for Settings {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut settings = Self::default();
        while !input.is_empty() {
            let name: Ident = input.parse()?;
            input.parse::<Token![=]>()?;
            match name.to_string().as_str() {
                "job" => settings.job = Some(input.parse()?),
                "kernel" => settings.kernel = Some(input.parse()?),
                "bounds" => settings.bounds = Some(input.parse()?),
                _ => {
                    return Err(Error::new_spanned(
                        name,
                        "expected `job`, `kernel` or `bounds`",
                    ));
                }
            }
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(settings)
    }
}

pub(crate) fn of_struct(item: ItemStruct, settings: &Settings) -> Result<TokenStream> {
    // Looking for a vote costs an expansion of the kernel, which a job that is tuned by hand does without.
    let may_vote = settings.bounds.is_none();
    let (name, form) = match (&settings.job, &settings.kernel) {
        (Some(name), None) => (name, Form::Program { may_vote }),
        (None, Some(name)) => (name, Form::Kernel),
        _ => {
            let message = "name the host's struct with either `job = Name` or `kernel = Name`";
            return Err(Error::new_spanned(item.ident, message));
        }
    };
    let arguments = Arguments::of_struct(item)?;
    let device = arguments.device();
    let doc = format!("The job of `{}`.", arguments.name);
    let job = declare(&arguments, name, &quote!(#[doc = #doc]), form, settings);
    Ok(quote!(#device #job))
}

/// The device's struct of `arguments` is also the program.
pub(crate) fn declare(
    arguments: &Arguments,
    name: &Ident,
    docs: &TokenStream,
    form: Form,
    settings: &Settings,
) -> TokenStream {
    let (device, visibility) = (&arguments.name, &arguments.visibility);
    let shape = quote! {
        /// Its blocks, lanes and phases.
        #visibility shape: __gridstep::Shape,
    };
    let (host, bound) = (arguments.host(name, docs, &shape), arguments.bound());
    let generics = arguments.host_generics();
    let (parameters, types, where_clause) = generics.split_for_impl();
    let (_, device_types, _) = arguments.generics.split_for_impl();
    let bounds = settings.bounds.iter();
    let (own_trait, own_items, check) = match form {
        Form::Kernel => (
            quote!(KernelJob),
            quote! {
                type Kernel = #device #device_types;

                fn blocks(&self) -> u32 {
                    self.shape.blocks
                }

                fn lanes(&self) -> u32 {
                    self.shape.lanes
                }
            },
            quote!(__gridstep::admit_kernel(&self.shape, bind);),
        ),
        Form::Program { may_vote } => {
            let doubles = (arguments.list.iter()).filter(|own| matches!(own.kind, Kind::Double(_)));
            let doubles = Vec::from_iter(doubles.map(|own| &own.name));
            let has_doubles = !doubles.is_empty();
            let (mut residents, mut zeroed) = (Vec::new(), Vec::new());
            for Argument { name, kind, .. } in &arguments.list {
                if let Kind::Resident(own, has_field) = kind {
                    let own = quote!(<#own as __gridstep::Supplied>);
                    zeroed.extend(has_field.then(|| quote!(#own::zeroed(&self.#name))));
                    residents.push(own);
                }
            }
            let items = quote! {
                type Program = #device #device_types;

                const MAY_VOTE: bool = #may_vote #(|| #residents::MAY_VOTE)*;

                fn shape(&self) -> __gridstep::Shape {
                    self.shape.with_full_barrier_if(#has_doubles #(|| #residents::NEEDS_ALL_BLOCKS)*)
                }

                fn zeroed_buffers(&self) -> ::std::vec::Vec<__gridstep::DeviceBuffer<u32>> {
                    ::core::iter::empty()#(.chain(#zeroed))*.collect()
                }

                fn double_buffers(&self) -> ::std::vec::Vec<__gridstep::Halves> {
                    ::std::vec![#(__gridstep::Halves::of(&*self.#doubles)),*]
                }
            };
            (quote!(Job), items, quote!())
        }
    };
    quote! {
        #host

        impl #parameters __gridstep::#own_trait for #name #types #where_clause {
            #own_items
            #(const BOUNDS: __gridstep::Bounds = #bounds;)*
            const IS_TYPED: bool = true;

            #[allow(unused_variables, clippy::unused_unit)]
            fn args(&self, bind: &mut __gridstep::Binder) -> __gridstep::ArgsOf<#device #device_types> {
                #check
                let host = self;
                #bound
            }
        }
    }
}
