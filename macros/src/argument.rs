//! One argument: what it is on the device, in a launch and on the host.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, GenericArgument, Generics, Ident, PathArguments, Result};
use syn::{Type, Visibility};

pub(crate) const NUMBERS: [&str; 12] = [
    "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64",
];

pub(crate) struct Argument {
    pub(crate) name: Ident,
    pub(crate) docs: Vec<Attribute>,
    pub(crate) visibility: Visibility,
    pub(crate) kind: Kind,
}

pub(crate) enum Kind {
    Slice {
        element: Type,
        /// The elements of the host's buffer.
        host: TokenStream,
        /// Whether `#[host]` has named those, so that the kernel may see them as anything.
        is_cast: bool,
        is_written: bool,
    },
    /// A number or a flag, and the `Argument` that carries it.
    Scalar(Type, TokenStream),
    Comptime(Type),
    /// Any other `Argument`.
    Group(Type),
    /// The element of a double buffer.
    Double(Type),
    /// A `Resident`, and whether the job has a field for it.
    Resident(Type, bool),
    /// The element of memory that the runner supplies. The job has its length.
    Scratch(Type, TokenStream),
    /// An element, and how many a block has. With no length, each lane has one.
    State(Type, Option<Expr>),
}

impl Argument {
    /// `declared` is the type of a field or a parameter, in an item with these `generics`.
    pub(crate) fn new(
        name: Ident,
        visibility: Visibility,
        attributes: &[Attribute],
        declared: &Type,
        generics: &Generics,
    ) -> Result<Self> {
        let known = ["doc", "comptime", "state", "resident", "scratch", "host"];
        let is_known = |own: &&Attribute| known.iter().any(|name| own.path().is_ident(name));
        if let Some(unknown) = attributes.iter().find(|own| !is_known(own)) {
            let message = "an argument may have `#[comptime]`, `#[state]`, `#[resident]`, `#[scratch]` or `#[host(T)]`";
            return Err(Error::new_spanned(unknown, message));
        }
        if name == "shape" {
            let message = "a job has a `shape` of its own: give this argument another name";
            return Err(Error::new_spanned(name, message));
        }
        let docs = attributes.iter().filter(|own| own.path().is_ident("doc"));
        Ok(Self {
            name,
            docs: docs.cloned().collect(),
            visibility,
            kind: Kind::new(attributes, declared, generics)?,
        })
    }

    /// Its type among the kernel's arguments.
    pub(crate) fn device_type(&self) -> TokenStream {
        match &self.kind {
            Kind::Slice {
                element,
                is_written: false,
                ..
            } => quote!(&'static [#element]),
            Kind::Slice { element, .. }
            | Kind::Scratch(element, _)
            | Kind::Double(element)
            | Kind::State(element, _) => {
                quote!(Box<[#element]>)
            }
            Kind::Resident(own, _) => {
                quote_spanned!(own.span()=> <#own as __gridstep::Supplied>::Args)
            }
            Kind::Scalar(own, _) | Kind::Comptime(own) | Kind::Group(own) => quote!(#own),
        }
    }

    /// Its `LaunchArg`, unless it is known at compile time.
    pub(crate) fn launch_type(&self) -> Option<TokenStream> {
        match &self.kind {
            Kind::Comptime(_) => None,
            Kind::Scalar(_, carrier) => Some(carrier.clone()),
            _ => Some(self.device_type()),
        }
    }

    /// The element, if it is launched as a slice.
    pub(crate) fn element(&self) -> Option<&Type> {
        match &self.kind {
            Kind::Slice { element, .. }
            | Kind::Scratch(element, _)
            | Kind::Double(element)
            | Kind::State(element, _) => Some(element),
            _ => None,
        }
    }

    /// The type of its field on the host, unless the runner supplies it.
    pub(crate) fn host_type(&self) -> Option<TokenStream> {
        Some(match &self.kind {
            Kind::Slice {
                host, is_written, ..
            } => {
                let mutability = is_written.then(|| quote!(mut));
                quote!(&'a #mutability dyn __gridstep::Buffer<#host>)
            }
            Kind::Scalar(own, _) | Kind::Comptime(own) => quote!(#own),
            Kind::Group(own) => {
                quote_spanned!(own.span()=> <#own as __gridstep::Argument>::Host<'a>)
            }
            Kind::Double(element) => quote!(&'a mut __gridstep::DoubleBuffer<#element>),
            Kind::Resident(own, true) => {
                quote_spanned!(own.span()=> <#own as __gridstep::Supplied>::Host<'a>)
            }
            Kind::Scratch(element, _) => quote!(<#element as __gridstep::Counted>::Len),
            Kind::Resident(_, false) | Kind::State(..) => return None,
        })
    }

    /// Whether that type names the lifetime.
    pub(crate) fn borrows(&self) -> bool {
        matches!(
            self.kind,
            Kind::Slice { .. } | Kind::Group(_) | Kind::Double(_) | Kind::Resident(_, true)
        )
    }

    /// Its part of a launch, from `host` and `bind`.
    pub(crate) fn bound(&self) -> TokenStream {
        let name = &self.name;
        match &self.kind {
            Kind::Slice {
                is_written,
                is_cast,
                ..
            } => {
                let method = if *is_written {
                    quote!(output)
                } else {
                    quote!(input)
                };
                match is_cast {
                    true => quote!(bind.#method(&host.#name.device_buffer().as_bytes())),
                    false => quote!(bind.#method(host.#name.device_buffer())),
                }
            }
            Kind::Scalar(_, own) => quote!(<#own as __gridstep::Argument>::bind(&host.#name, bind)),
            Kind::Group(own) => quote!(<#own as __gridstep::Argument>::bind(&host.#name, bind)),
            Kind::Comptime(_) => quote!(::core::clone::Clone::clone(&host.#name)),
            Kind::Double(_) => quote!(__gridstep::bind_double(&*host.#name, bind)),
            Kind::Resident(own, true) => {
                quote!(<#own as __gridstep::Supplied>::bind(&host.#name, bind))
            }
            Kind::Resident(own, false) => quote!(<#own as __gridstep::Supplied>::bind(&(), bind)),
            Kind::Scratch(_, host) => quote!(bind.scratch::<#host>(host.#name)),
            Kind::State(element, len) => {
                let len =
                    (len.as_ref()).map_or(quote!(bind.shape().lanes as usize), |len| quote!(#len));
                quote!(bind.scratch::<#element>((bind.shape().blocks as usize).saturating_mul(#len)))
            }
        }
    }
}

impl Kind {
    fn new(attributes: &[Attribute], declared: &Type, generics: &Generics) -> Result<Self> {
        let attribute = |name| attributes.iter().find(|own| own.path().is_ident(name));
        let refuse = |message| Err(Error::new_spanned(declared, message));
        let (target, is_mutable) = match bare(declared) {
            Type::Reference(own) => (bare(&own.elem), own.mutability.is_some()),
            own => (own, false),
        };
        let element = match target {
            Type::Slice(slice) => Some(bare(&slice.elem).clone()),
            _ => None,
        };
        if attribute("comptime").is_some() {
            return Ok(Self::Comptime(declared.clone()));
        }
        if let Some(state) = attribute("state") {
            return match (element, state.meta.require_path_only()) {
                _ if !is_mutable => refuse("state is a `&mut T` or a `&mut [T]`"),
                (Some(element), Err(_)) => Ok(Self::State(element, Some(state.parse_args()?))),
                (None, Ok(_)) => Ok(Self::State(target.clone(), None)),
                (Some(_), Ok(_)) => refuse("an array of state needs its length: `#[state(len)]`"),
                (None, Err(_)) => refuse("only a slice has a length: write `#[state]`"),
            };
        }
        if attribute("resident").is_some() {
            return match (bare(declared), element) {
                (Type::Reference(_), None) => Ok(Self::Resident(target.clone(), true)),
                _ => refuse(
                    "`#[resident]` goes before a reference to a building block, such as `&mut OwnSlice<T>`",
                ),
            };
        }
        if attribute("scratch").is_some() {
            return match element.filter(|_| is_mutable) {
                Some(element) => Ok(Self::Scratch(
                    element.clone(),
                    host_element(&element, generics),
                )),
                None => refuse("scratch is a `&mut [T]`"),
            };
        }
        if let Some(element) = element {
            if last_name(&element) == "Atomic" && !is_mutable {
                return refuse("atomics can be written, so this must be a `&mut [Atomic<T>]`");
            }
            let host = match attribute("host") {
                Some(host) => host.parse_args()?,
                None => host_element(&element, generics),
            };
            return Ok(Self::Slice {
                element,
                host,
                is_cast: attribute("host").is_some(),
                is_written: is_mutable,
            });
        }
        let (name, first) = (last_name(target), first_parameter(target));
        let carrier = match name.as_str() {
            "bool" => quote!(__gridstep::Flag),
            "usize" => quote!(__gridstep::Index),
            _ if is_number(target, generics) => quote!(__gridstep::Uniform<#target>),
            "Box" => return refuse("write `&[T]` for an input, and `&mut [T]` for an output"),
            "Reduction" | "DoubleSlice" if !is_mutable => {
                return refuse("this must be a `&mut` parameter of a program's function");
            }
            "Reduction" => return Ok(Self::Resident(target.clone(), false)),
            "DoubleSlice" => {
                return first
                    .cloned()
                    .map(Self::Double)
                    .map_or_else(|| refuse("name the type of its elements"), Ok);
            }
            _ => return Ok(Self::Group(target.clone())),
        };
        match bare(declared) {
            Type::Reference(_) => refuse(
                "a number is passed by value: use `#[state]` to keep one, or `&mut [T]` to return one",
            ),
            _ => Ok(Self::Scalar(target.clone(), carrier)),
        }
    }
}

/// The elements of a buffer that a kernel sees as these.
fn host_element(element: &Type, generics: &Generics) -> TokenStream {
    match (last_name(element).as_str(), first_parameter(element)) {
        ("Atomic" | "Vector", Some(inner)) => host_element(inner, generics),
        _ if is_number(element, generics) => quote!(#element),
        _ => quote_spanned!(element.span()=> <#element as __gridstep::Stored>::Host),
    }
}

fn is_number(own: &Type, generics: &Generics) -> bool {
    let name = last_name(own);
    NUMBERS.contains(&name.as_str()) || generics.type_params().any(|own| own.ident == name)
}

/// Without the invisible groups that a declarative macro leaves.
pub(crate) fn bare(own: &Type) -> &Type {
    match own {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(group) => bare(&group.elem),
        _ => own,
    }
}

pub(crate) fn last_name(own: &Type) -> String {
    let Type::Path(path) = bare(own) else {
        return String::new();
    };
    (path.path.segments.last()).map_or_else(String::new, |segment| segment.ident.to_string())
}

fn first_parameter(own: &Type) -> Option<&Type> {
    let Type::Path(path) = bare(own) else {
        return None;
    };
    let PathArguments::AngleBracketed(parameters) = &path.path.segments.last()?.arguments else {
        return None;
    };
    match parameters.args.first()? {
        GenericArgument::Type(first) => Some(first),
        _ => None,
    }
}
