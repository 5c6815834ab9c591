//! Control flow that CubeCL would give another meaning than Rust does: it is rewritten, or refused.

use syn::visit::{self, Visit};
use syn::{
    BinOp, Error, Expr, ExprBinary, ExprForLoop, ExprWhile, Label, Lit, Pat, RangeLimits,
    parse_quote,
};

/// A `while` whose condition is inside the loop. CubeCL evaluates a condition once more after a `break`,
/// and its SPIR-V loses what one changes.
pub(crate) fn as_loop(own: &ExprWhile) -> Expr {
    let ExprWhile {
        attrs,
        label,
        cond,
        body,
        ..
    } = own;
    parse_quote!(#(#attrs)* #label loop { if #cond #body else { break; } })
}

/// CubeCL's `for` takes only a name, so any other pattern becomes the first statement.
pub(crate) fn name_the_item(own: &mut ExprForLoop) {
    if let pattern @ Pat::Tuple(_) = &*own.pat {
        own.body
            .stmts
            .insert(0, parse_quote!(let #pattern = __item;));
        own.pat = parse_quote!(__item);
    }
}

/// CubeCL evaluates both sides of `&&` and `||` if they are only arithmetic, though the right may divide by zero.
pub(crate) fn keep_short_circuit(own: &mut ExprBinary) {
    struct Divides(bool);

    impl Visit<'_> for Divides {
        fn visit_expr_binary(&mut self, own: &ExprBinary) {
            let is_division = matches!(own.op, BinOp::Div(_) | BinOp::Rem(_));
            self.0 |= is_division && !is_constant(&own.right);
            visit::visit_expr_binary(self, own);
        }
    }

    let mut divides = Divides(false);
    divides.visit_expr(&own.right);
    if divides.0 && matches!(own.op, BinOp::And(_) | BinOp::Or(_)) {
        let mut right = &own.right;
        while let Expr::Paren(inner) = &**right {
            right = &inner.expr;
        }
        own.right = parse_quote!({ let __right = #right; __right });
    }
}

fn is_constant(value: &Expr) -> bool {
    match value {
        Expr::Path(own) => (own.path.get_ident())
            .is_some_and(|name| !name.to_string().contains(char::is_lowercase)),
        _ => matches!(value, Expr::Lit(_)),
    }
}

/// Finds what device code cannot do.
#[derive(Default)]
pub(crate) struct Refusals {
    pub(crate) errors: Vec<Error>,
    /// The label of the innermost loop.
    innermost: Option<Label>,
}

impl Visit<'_> for Refusals {
    fn visit_expr(&mut self, expression: &Expr) {
        let is_innermost =
            |name| (self.innermost.as_ref()).is_some_and(|label| label.name.ident == name);
        let message = match expression {
            Expr::Break(own)
                if own
                    .label
                    .as_ref()
                    .is_some_and(|label| !is_innermost(label.ident.clone())) =>
            {
                Some(
                    "device code can only leave the innermost loop: set a flag, and test it in the outer one",
                )
            }
            Expr::Continue(_) => {
                Some("device code has no `continue`: put the rest of the loop in an `if`")
            }
            Expr::Return(_) => {
                Some("device code has no `return`: put the rest of the function in an `if`")
            }
            Expr::Range(own)
                if matches!(own.limits, RangeLimits::Closed(_))
                    && own.end.as_deref().is_some_and(is_greatest) =>
            {
                Some(
                    "on a device, a range cannot end at the greatest number of its type: use a wider type",
                )
            }
            _ => None,
        };
        self.errors
            .extend(message.map(|message| Error::new_spanned(expression, message)));
        let label = match expression {
            Expr::ForLoop(own) => &own.label,
            Expr::While(own) => &own.label,
            Expr::Loop(own) => &own.label,
            _ => return visit::visit_expr(self, expression),
        };
        let outer = std::mem::replace(&mut self.innermost, label.clone());
        visit::visit_expr(self, expression);
        self.innermost = outer;
    }

    fn visit_stmt(&mut self, statement: &syn::Stmt) {
        // An item inside a function is no device code.
        if !matches!(statement, syn::Stmt::Item(_)) {
            visit::visit_stmt(self, statement);
        }
    }
}

fn is_greatest(end: &Expr) -> bool {
    match end {
        Expr::Path(own) => own.path.segments.len() == 2 && own.path.segments[1].ident == "MAX",
        Expr::Lit(syn::ExprLit {
            lit: Lit::Int(own), ..
        }) => matches!(
            (own.suffix(), own.base10_digits()),
            ("u8", "255") | ("i8", "127") | ("u16", "65535") | ("i16", "32767")
        ),
        _ => false,
    }
}
