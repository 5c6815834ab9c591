//! What the options of all algorithms have in common.

/// Declares an algorithm's `Options` from its own fields and their defaults, and adds `run`.
macro_rules! options {
    ($(#[$attribute:meta])* { $($field:ident: $type:ty = $default:expr,)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq)]
        #[must_use]
        pub struct Options {
            pub(crate) run: gridstep_core::Options,
            $(pub(crate) $field: $type,)*
        }

        impl Default for Options {
            fn default() -> Self {
                Self {
                    run: gridstep_core::Options::default(),
                    $($field: $default,)*
                }
            }
        }

        impl Options {
            /// How the device's programs run.
            pub fn run(mut self, run: gridstep_core::Options) -> Self {
                self.run = run;
                self
            }
        }
    };
}

/// Declares an algorithm's `Method` from each variant and its name.
macro_rules! methods {
    ($(#[$attribute:meta])* { $($(#[$own:meta])* $method:ident = $name:literal,)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Method {
            $($(#[$own])* $method,)*
        }

        impl Method {
            /// Every method.
            pub const ALL: &[Self] = &[$(Self::$method),*];

            /// Its name in lower case.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$method => $name,)*
                }
            }
        }

        impl std::fmt::Display for Method {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }
    };
}
