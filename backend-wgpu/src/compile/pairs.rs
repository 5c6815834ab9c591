//! Integers of 64 bits for a device that has none: each becomes a pair of words, with the same layout in memory.
//!
//! The WGSL does not name the types of its values, so the operations are taken from the IR that it was printed from.

use cubecl::ir::GlobalState;
use cubecl::ir::interfaces::TypedExt;
use cubecl::ir::pliron::common_traits::Named;
use cubecl::ir::pliron::graph::walkers::uninterruptible::immutable::walk_op;
use cubecl::ir::prelude::{
    Context, ContextExt, IRNode, Op, Operation, Ptr, Typed, Value, WALKCONFIG_PREORDER_FORWARD,
};
use cubecl::ir::types::PointerType;
use std::collections::HashMap;

const FUNCTIONS: &str = include_str!("pairs.wgsl");
const PAIR: &str = "vec2<u32>";
/// The starts of the names of operations that only move numbers, and so need no change.
const MOVES: [&str; 11] = [
    "builtin.",
    "wgsl.",
    "memory.",
    "composite.",
    "cube.read_scalar",
    "cube.reinterpret_cast",
    "cube.copy",
    "vector.insert_dynamic",
    "vector.extract_dynamic",
    "plane.shuffle",
    "plane.broadcast",
];

/// The error names an operation that pairs do not have.
pub(super) fn lower(source: &str, ctx: &Context) -> Result<String, String> {
    let mut operations = Vec::new();
    let module = ctx.aux_ty::<GlobalState>().module.get_operation();
    walk_op(
        ctx,
        &mut operations,
        &WALKCONFIG_PREORDER_FORWARD,
        module,
        |_, all, node| {
            if let IRNode::Operation(own) = node {
                all.push(own);
            }
        },
    );
    let mut definitions = HashMap::new();
    for operation in operations {
        definitions.extend(definition(ctx, operation)?);
    }
    let mut lowered = String::new();
    for line in source.lines() {
        let name = line
            .strip_prefix("let ")
            .and_then(|rest| rest.split(' ').next());
        lowered += &match name.and_then(|name| definitions.remove_entry(name)) {
            Some((name, value)) => format!("let {name} = {value};"),
            None => with_pair_types(&with_pair_literals(&with_pair_counter(line))),
        };
        lowered.push('\n');
    }
    // Left as it was, such an operation would work on each word by itself.
    if let Some(name) = definitions.keys().next() {
        return Err(format!(
            "the 64-bit integer {name} is not on a line of its own"
        ));
    }
    if lowered.contains("pair_") {
        lowered += FUNCTIONS;
    }
    Ok(lowered)
}

/// A value of the kernel, or one element of it.
#[derive(Clone)]
struct Number {
    text: String,
    /// Its WGSL type, or that of its elements.
    scalar: &'static str,
    elements: usize,
}

impl Number {
    fn of(ctx: &Context, value: Value) -> Option<Self> {
        let own = value.get_type(ctx);
        let scalar =
            (!own.deref(ctx).is::<PointerType>()).then(|| own.try_get_scalar_elem_ty(ctx))??;
        let scalar = match (scalar.is_int_of_width(ctx, 64), scalar.is_signed_int(ctx)) {
            (true, true) => "i64",
            (true, false) => "u64",
            (false, true) => "i32",
            _ if scalar.is_bool(ctx) => "bool",
            _ if scalar.is_float16(ctx) => "f16",
            _ if scalar.is_float(ctx) => "f32",
            _ => "u32",
        };
        Some(Self {
            text: value.unique_name(ctx).to_string(),
            scalar,
            elements: own.try_get_vector_size(ctx).unwrap_or(1),
        })
    }

    fn is_pair(&self) -> bool {
        self.scalar.ends_with("64")
    }

    /// `s` or `u`, as in the names of the functions.
    fn sign(&self) -> char {
        if self.scalar == "i64" { 's' } else { 'u' }
    }

    fn element(&self, nth: usize) -> Self {
        let text = match self.elements {
            1 => self.text.clone(),
            _ => format!("{}[{nth}]", self.text),
        };
        Self {
            text,
            elements: 1,
            ..*self
        }
    }

    fn low_word(&self) -> String {
        match self.is_pair() {
            true => format!("{}.x", self.text),
            false => format!("u32({})", self.text),
        }
    }
}

/// The name of an operation's result with its new expression, if it computes with such integers.
fn definition(
    ctx: &Context,
    operation: Ptr<Operation>,
) -> Result<Option<(String, String)>, String> {
    let name = Operation::get_opid(operation, ctx).to_string();
    let own = operation.deref(ctx);
    if own.get_num_results() != 1 || MOVES.iter().any(|start| name.starts_with(start)) {
        return Ok(None);
    }
    let operands = Vec::from_iter(own.operands().filter_map(|own| Number::of(ctx, own)));
    let result = Number::of(ctx, own.get_result(0));
    let Some(result) = result.filter(|own| own.is_pair() || operands.iter().any(Number::is_pair))
    else {
        return Ok(None);
    };
    let element = |nth| {
        let operands = Vec::from_iter(operands.iter().map(|own| own.element(nth)));
        expression(&name, &result, &operands)
    };
    let elements = ((0..result.elements)
        .map(element)
        .collect::<Option<Vec<_>>>())
    .ok_or_else(|| {
        format!("this device has no 64-bit integers, and `{name}` cannot be made from 32-bit words")
    })?
    .join(", ");
    let value = match (result.elements, result.is_pair()) {
        (1, _) => elements,
        (count, true) => format!("array<{PAIR}, {count}>({elements})"),
        (count, false) => format!("vec{count}<{}>({elements})", result.scalar),
    };
    Ok(Some((result.text, value)))
}

fn expression(name: &str, result: &Number, operands: &[Number]) -> Option<String> {
    let first = operands.first()?;
    let [a, b, c] = [0, 1, 2].map(|nth| operands.get(nth).map_or("", |own| &own.text));
    let less = |left: &str, right: &str| format!("pair_{}_less({left}, {right})", first.sign());
    let least = |left: &str, right: &str| format!("select({right}, {left}, {})", less(left, right));
    let greatest =
        |left: &str, right: &str| format!("select({left}, {right}, {})", less(left, right));
    Some(match name {
        "cube.cast" => cast(first, result),
        "cube.select" => format!("select({c}, {b}, {a})"),
        "vector.broadcast" => a.into(),
        "math.i_add" => format!("pair_add({a}, {b})"),
        "math.i_sub" => format!("pair_sub({a}, {b})"),
        "math.i_mul" => format!("pair_mul({a}, {b})"),
        "math.u_div" => format!("pair_divide({a}, {b}).xy"),
        "math.u_rem" => format!("pair_divide({a}, {b}).zw"),
        "math.s_div" => format!("pair_s_div({a}, {b})"),
        "math.s_rem" => format!("pair_s_rem({a}, {b})"),
        "math.s_neg" => format!("pair_negated_if({a}, true)"),
        "math.s_abs" => format!("pair_abs({a})"),
        "bitwise.and" => format!("{a} & {b}"),
        "bitwise.or" => format!("{a} | {b}"),
        "bitwise.xor" => format!("{a} ^ {b}"),
        "bitwise.not" => format!("~{a}"),
        "bitwise.shl" if first.is_pair() => {
            format!("pair_shl({a}, {})", operands.get(1)?.low_word())
        }
        "bitwise.shr" if first.is_pair() => format!(
            "pair_{}_shr({a}, {})",
            first.sign(),
            operands.get(1)?.low_word()
        ),
        "bitwise.shl" => format!("{a} << {b}.x"),
        "bitwise.shr" => format!("{a} >> {b}.x"),
        "bitwise.count_ones" => format!("countOneBits({a}.x) + countOneBits({a}.y)"),
        "bitwise.reverse_bits" => format!("reverseBits({a}).yx"),
        "cmp.i_equal" => format!("all({a} == {b})"),
        "cmp.i_not_equal" => format!("any({a} != {b})"),
        "cmp.u_less_than" | "cmp.s_less_than" => less(a, b),
        "cmp.u_greater_than" | "cmp.s_greater_than" => less(b, a),
        "cmp.u_less_than_or_equal" | "cmp.s_less_than_or_equal" => format!("!{}", less(b, a)),
        "cmp.u_greater_than_or_equal" | "cmp.s_greater_than_or_equal" => format!("!{}", less(a, b)),
        "cmp.u_min" | "cmp.s_min" => least(a, b),
        "cmp.u_max" | "cmp.s_max" => greatest(a, b),
        "cmp.u_clamp" | "cmp.s_clamp" => least(&greatest(a, b), c),
        _ => return None,
    })
}

fn cast(from: &Number, to: &Number) -> String {
    let a = &from.text;
    match (from.scalar, to.scalar) {
        _ if from.is_pair() && to.is_pair() => a.clone(),
        ("u32" | "bool", _) => format!("{PAIR}(u32({a}), 0u)"),
        ("i32", _) => format!("bitcast<{PAIR}>(vec2({a}, {a} >> 31u))"),
        ("f32" | "f16", _) => format!("pair_of_float(f32({a}))"),
        (_, "bool") => format!("({a}.x | {a}.y) != 0u"),
        (_, word @ ("u32" | "i32")) => format!("bitcast<{word}>({a}.x)"),
        (_, float) => format!("{float}(pair_{}_to_float({a}))", from.sign()),
    }
}

/// The head of a counted loop is `for(var i: T = start; i < end; i += step) {`.
fn with_pair_counter(line: &str) -> String {
    let words = Vec::from_iter(line.split([' ', ';', ')']).filter(|own| !own.is_empty()));
    match words[..] {
        [
            "for(var",
            _,
            scalar @ ("u64" | "i64"),
            "=",
            start,
            counter,
            "<",
            end,
            _,
            "+=",
            step,
            "{",
        ] => {
            let sign = if scalar == "i64" { 's' } else { 'u' };
            format!(
                "for(var {counter} = {start}; pair_{sign}_less({counter}, {end}); {counter} = pair_add({counter}, {step})) {{"
            )
        }
        _ => line.into(),
    }
}

fn with_pair_literals(line: &str) -> String {
    // WGSL has no literal for the least integer.
    let line = line.replace(
        &format!("i64({}) - 1", i64::MIN + 1),
        &format!("i64({})", i64::MIN),
    );
    let literal = line.match_indices("64(").find_map(|(at, _)| {
        let before = line[..at].strip_suffix(['u', 'i'])?;
        let (digits, after) = line[at + "64(".len()..].split_once(')')?;
        let bits = digits.parse::<i128>().ok()? as u64;
        Some(format!(
            "{before}{PAIR}({}u, {}u){after}",
            bits as u32,
            bits >> 32
        ))
    });
    literal.unwrap_or(line)
}

fn with_pair_types(line: &str) -> String {
    let is_apart = |own: char| !own.is_alphanumeric() && own != '_';
    let mut line = String::from_iter(line.split_inclusive(is_apart).map(|word| {
        match word.trim_end_matches(is_apart) {
            scalar @ ("u64" | "i64") => word.replace(scalar, "@pair"),
            _ => word.into(),
        }
    }));
    for count in 2..=4 {
        line = line.replace(
            &format!("vec{count}<@pair>"),
            &format!("array<@pair, {count}>"),
        );
    }
    line.replace("@pair", PAIR)
}
