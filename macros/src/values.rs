//! Gives device code Rust's meaning of values.
//!
//! CubeCL passes a mutable variable or field on as its address, so that a copy of it changes with the
//! original. Each such use is wrapped in two method calls that load the value. CubeCL leaves a method of
//! a compile-time value to Rust, so those stay compile-time values.

use crate::argument::NUMBERS;
use crate::control;
use quote::quote;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    BinOp, Block, Expr, Ident, Local, Pat, PatIdent, Stmt, UnOp, parse_quote, parse_quote_spanned,
};

#[derive(Default)]
pub(crate) struct Values {
    /// Every name that has been declared `mut`. Copying another of the same name does no harm.
    mutable: Vec<Ident>,
    /// Whether the function that is being visited needs the methods.
    has_copies: bool,
    /// The expressions that have been visited and might change a variable.
    effects: usize,
}

impl Values {
    fn copy(&mut self, value: &mut Expr) {
        let is_mutable = |path: &syn::Path| self.mutable.iter().any(|name| path.is_ident(name));
        match value {
            Expr::Path(own) if !is_mutable(&own.path) => {}
            Expr::Field(_) | Expr::Path(_) => {
                self.has_copies = true;
                *value = parse_quote_spanned!(value.span()=> #value.__by_value().__copied());
            }
            Expr::Paren(own) => self.copy(&mut own.expr),
            Expr::Group(own) => self.copy(&mut own.expr),
            Expr::Block(own) => self.copy_tail(&mut own.block),
            Expr::Unsafe(own) => self.copy_tail(&mut own.block),
            Expr::If(own) => {
                self.copy_tail(&mut own.then_branch);
                (own.else_branch.iter_mut()).for_each(|(_, otherwise)| self.copy(otherwise));
            }
            Expr::Match(own) => own.arms.iter_mut().for_each(|arm| self.copy(&mut arm.body)),
            _ => {}
        }
    }

    fn copy_tail(&mut self, block: &mut Block) {
        if let Some(Stmt::Expr(tail, None)) = block.stmts.last_mut() {
            self.copy(tail);
        }
    }

    fn function(&mut self, signature: &mut syn::Signature, body: &mut Block) {
        *self = Self::default();
        self.visit_signature_mut(signature);
        self.visit_block_mut(body);
        self.copy_tail(body);
        if self.has_copies {
            body.stmts.insert(
                0,
                parse_quote! {
                    #[allow(unused_imports)]
                    use __gridstep::value::*;
                },
            );
        }
    }
}

impl VisitMut for Values {
    fn visit_item_fn_mut(&mut self, function: &mut syn::ItemFn) {
        self.function(&mut function.sig, &mut function.block);
    }

    fn visit_impl_item_fn_mut(&mut self, function: &mut syn::ImplItemFn) {
        self.function(&mut function.sig, &mut function.block);
    }

    fn visit_trait_item_fn_mut(&mut self, function: &mut syn::TraitItemFn) {
        if let Some(body) = &mut function.default {
            self.function(&mut function.sig, body);
        }
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        // An item inside a function is no device code.
        if !matches!(statement, Stmt::Item(_)) {
            visit_mut::visit_stmt_mut(self, statement);
        }
    }

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_pat_ident_mut(&mut self, name: &mut PatIdent) {
        self.mutable
            .extend(name.mutability.map(|_| name.ident.clone()));
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        visit_mut::visit_local_mut(self, local);
        let is_mutable = is_mutable_name(match &local.pat {
            Pat::Type(typed) => &typed.pat,
            own => own,
        });
        if let (Pat::Tuple(names), Some(Expr::Tuple(values))) =
            (&local.pat, local.init.as_mut().map(|init| &mut *init.expr))
        {
            // CubeCL would take the variables of `let (mut a, mut b) = (0, 1)` for compile-time values.
            for (name, value) in names.elems.iter().zip(&mut values.elems) {
                if is_mutable_name(name) && (matches!(value, Expr::Lit(_)) || is_limit(value)) {
                    *value = parse_quote_spanned!(value.span()=> (#value).runtime());
                }
            }
        }
        // CubeCL itself copies into a mutable variable, and out of a whole one.
        match &mut local.init {
            Some(init) if !is_mutable && !matches!(*init.expr, Expr::Path(_)) => {
                self.copy(&mut init.expr);
            }
            Some(init) if is_mutable && is_limit(&init.expr) => {
                let limit = &init.expr;
                init.expr = parse_quote_spanned!(limit.span()=> #limit.runtime());
            }
            _ => {}
        }
    }

    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        if let Some(assignment) = spelt_out(expression) {
            *expression = assignment;
        }
        if let Expr::ForLoop(own) = expression {
            control::name_the_item(own);
        }
        if let Expr::Binary(own) = expression {
            self.visit_expr_mut(&mut own.left);
            let effects = self.effects;
            self.visit_expr_mut(&mut own.right);
            // The right side may change the variable on the left.
            if self.effects > effects && is_arithmetic(&own.op) {
                self.copy(&mut own.left);
            }
            control::keep_short_circuit(own);
            return;
        }
        if let Expr::While(own) = expression {
            let effects = self.effects;
            self.visit_expr_mut(&mut own.cond);
            let has_effects = self.effects > effects;
            self.visit_block_mut(&mut own.body);
            if has_effects && !matches!(*own.cond, Expr::Let(_)) {
                *expression = control::as_loop(own);
            }
            return;
        }
        visit_mut::visit_expr_mut(self, expression);
        self.effects += match expression {
            Expr::MethodCall(own) => usize::from(own.method != "len"),
            Expr::Call(_) | Expr::Block(_) | Expr::If(_) | Expr::Match(_) | Expr::Unsafe(_) => 1,
            _ => 0,
        };
        match expression {
            Expr::Call(own) => own.args.iter_mut().for_each(|value| self.copy(value)),
            Expr::MethodCall(own) => own.args.iter_mut().for_each(|value| self.copy(value)),
            Expr::Tuple(own) => own.elems.iter_mut().for_each(|value| self.copy(value)),
            Expr::Struct(own) => {
                for field in &mut own.fields {
                    self.copy(&mut field.expr);
                    if !matches!(field.expr, Expr::Path(_)) {
                        field.colon_token.get_or_insert_default();
                    }
                }
            }
            // CubeCL drops all but the last of a chain of casts.
            Expr::Cast(own) if matches!(*own.expr, Expr::Cast(_)) => {
                let inner = &own.expr;
                own.expr = parse_quote_spanned!(inner.span()=> (#inner));
            }
            _ => {}
        }
    }

    fn visit_expr_assign_mut(&mut self, assignment: &mut syn::ExprAssign) {
        match &mut *assignment.left {
            // Its elements are places, and not values.
            Expr::Tuple(_) => {}
            place => self.visit_expr_mut(place),
        }
        self.visit_expr_mut(&mut assignment.right);
    }
}

/// Whether it is a constant such as `f32::INFINITY`.
fn is_limit(value: &Expr) -> bool {
    let Expr::Path(own) = value else { return false };
    let segments = &own.path.segments;
    segments.len() == 2 && NUMBERS.iter().any(|number| segments[0].ident == number)
}

fn is_mutable_name(pattern: &Pat) -> bool {
    matches!(pattern, Pat::Ident(name) if name.mutability.is_some())
}

/// `*total += x` as `*total = *total + x`, since CubeCL would move the reference.
fn spelt_out(expression: &Expr) -> Option<Expr> {
    let Expr::Binary(syn::ExprBinary {
        left, op, right, ..
    }) = expression
    else {
        return None;
    };
    let is_reference = matches!(&**left, Expr::Unary(own) if matches!(own.op, UnOp::Deref(_)) && matches!(*own.expr, Expr::Path(_)));
    let plain = quote!(#op)
        .to_string()
        .strip_suffix('=')
        .filter(|_| is_reference)?
        .to_string();
    let plain: BinOp = syn::parse_str(&plain).ok().filter(is_arithmetic)?;
    Some(parse_quote!({
        let __operand = #right;
        let __result = #left #plain __operand;
        #left = __result;
    }))
}

/// Whether it takes its left side by value. A comparison borrows it, and an assignment writes it.
fn is_arithmetic(operator: &BinOp) -> bool {
    use BinOp::*;
    matches!(
        operator,
        Add(_)
            | Sub(_)
            | Mul(_)
            | Div(_)
            | Rem(_)
            | BitXor(_)
            | BitAnd(_)
            | BitOr(_)
            | Shl(_)
            | Shr(_)
    )
}
