//! The `Program` of a function that has `#[state]` or `#[resident]` parameters. Its state is a tuple of them.

use crate::argument::{Argument, Kind};
use crate::arguments::Arguments;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Index;

pub(crate) fn kept(arguments: &Arguments) -> impl Iterator<Item = &Argument> {
    (arguments.list.iter()).filter(|own| matches!(own.kind, Kind::State(..) | Kind::Resident(..)))
}

/// The trait's items for the struct `own`, where `body` calls the function.
pub(crate) fn items(arguments: &Arguments, own: &TokenStream, body: &TokenStream) -> TokenStream {
    let (mut types, mut declared, mut loads, mut saves) = (vec![], vec![], vec![], vec![]);
    let mut residents = Vec::new();
    for (nth, Argument { name, kind, .. }) in kept(arguments).enumerate() {
        let nth = Index::from(nth);
        match kind {
            Kind::State(element, Some(len)) => {
                let generics = quote!(::<GridOfRun, #element>);
                types.push(quote!(Box<[#element]>));
                declared.push(
                    quote!(GridOfRun::local::<#element>(comptime!({ let len: usize = #len; len }))),
                );
                loads.push(
                    quote!(__gridstep::load_array #generics (&args.#name, &mut state.#nth, at);),
                );
                saves.push(
                    quote!(__gridstep::save_array #generics (&mut args.#name, &state.#nth, at);),
                );
            }
            Kind::State(element, None) => {
                let generics = quote!(::<GridOfRun, #element>);
                types.push(quote!(#element));
                declared.push(quote!(__gridstep::zero::<#element>()));
                loads.push(
                    quote!(state.#nth = __gridstep::load_number #generics (&args.#name, at);),
                );
                saves.push(
                    quote!(__gridstep::save_number #generics (&mut args.#name, state.#nth, at);),
                );
            }
            Kind::Resident(block, _) => {
                let (path, place) = (quote!(<#block as __gridstep::Resident>), residents.len());
                types.push(quote!(#block));
                declared.push(quote!(#path::declare::<GridOfRun>(&args.#name, #place)));
                loads.push(quote!(#path::load::<GridOfRun>(&mut state.#nth, at);));
                saves.push(quote!(#path::save::<GridOfRun>(&state.#nth, &mut args.#name, at);));
                residents.push((path, nth));
            }
            _ => {}
        }
    }
    let stage = |name: &str, at: TokenStream| {
        let name = format_ident!("{name}");
        let calls = residents.iter();
        let calls =
            calls.map(|(path, nth)| quote!(#path::#name::<GridOfRun>(&mut state.#nth, #at);));
        quote!(#(#calls)*)
    };
    let [open, begin, end] = ["open", "begin", "end"].map(|name| stage(name, quote!(&*at)));
    let close = stage("close", quote!(at));
    let sync = (!residents.is_empty()).then(|| quote!(GridOfRun::block_sync();));
    let (grid, step) = (
        quote!(<GridOfRun: __gridstep::Grid>),
        quote!(__gridstep::Step),
    );
    let (state, constants) = (quote!((#(#types,)*)), Vec::from_iter(arguments.constants()));
    quote! {
        type State = #state;

        fn state #grid (args: &#own) -> #state {
            #(let #constants = comptime!(::core::clone::Clone::clone(&args.#constants));)*
            (#(#declared,)*)
        }

        fn load #grid (args: &#own, state: &mut #state, at: &#step) { #(#loads)* }

        fn step #grid (args: &mut #own, state: &mut #state, at: &mut #step) {
            #open #sync #begin #body #sync #end #sync #close
        }

        fn save #grid (args: &mut #own, state: &#state, at: &#step) { #(#saves)* }
    }
}
