//! Translates WGSL as wgpu does for Metal and DirectX, and looks for what Metal's compiler may change.

use crate::Outcome;
use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, FunctionInfo, ValidationFlags, Validator};
use naga::{
    BinaryOperator as Binary, Expression, Function, Handle, Literal, Module, ScalarKind, TypeInner,
};

/// The first versions with 64-bit integers and subgroups.
const METAL: (u8, u8) = (2, 3);
const SHADER_MODEL: hlsl::ShaderModel = hlsl::ShaderModel::V6_2;

pub(crate) fn check(source: &str) -> Outcome {
    let module =
        naga::front::wgsl::parse_str(source).map_err(|error| error.emit_to_string(source))?;
    let info = (Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module))
        .map_err(|error| error.emit_to_string(source))?;

    let options = hlsl::Options {
        shader_model: SHADER_MODEL,
        ..Default::default()
    };
    let mut text = String::new();
    let translated =
        hlsl::Writer::new(&mut text, &options, &Default::default()).write(&module, &info, None)?;
    (translated.entry_point_names.into_iter()).try_for_each(|name| name.map(drop))?;

    // Metal has no `f64`, so no kernel with it gets there.
    if source.contains("f64") {
        return Ok(());
    }
    let options = msl::Options {
        lang_version: METAL,
        ..Default::default()
    };
    let (_, translated) = msl::write_string(&module, &info, &options, &Default::default())?;
    (translated.entry_point_names.into_iter()).try_for_each(|name| name.map(drop))?;

    if source.matches("atomicCompareExchangeWeak").count() != source.matches(".exchanged").count() {
        return Err("a weak compare-and-swap may fail unnoticed".into());
    }
    for (nth, entry) in module.entry_points.iter().enumerate() {
        let kernel = Kernel {
            module: &module,
            function: &entry.function,
            info: info.get_entry_point(nth),
        };
        for (own, _) in entry.function.expressions.iter() {
            if let Some(hazard) = kernel.hazard_of_fast_math(own) {
                let name = entry
                    .function
                    .named_expressions
                    .get(&own)
                    .map_or("a value", |own| own);
                return Err(format!("under fast math, {name} {hazard}").into());
            }
        }
    }
    Ok(())
}

struct Kernel<'a> {
    module: &'a Module,
    function: &'a Function,
    info: &'a FunctionInfo,
}

impl Kernel<'_> {
    /// Fast math assumes that no number is infinite or NaN, and reorders sums.
    fn hazard_of_fast_math(&self, own: Handle<Expression>) -> Option<&'static str> {
        let expressions = &self.function.expressions;
        let operands = match expressions[own] {
            Expression::Binary { op, left, right } if self.is_float(left) => {
                let cancels = |sum, term| matches!(expressions[sum], Expression::Binary { op: Binary::Add, left, right } if term == left || term == right);
                match op {
                    Binary::Multiply | Binary::Add => {}
                    _ if left == right => {
                        return Some("may not tell a NaN by comparing it with itself");
                    }
                    Binary::Subtract if cancels(left, right) => {
                        return Some("may lose the rounding error that it is to find");
                    }
                    _ => {}
                }
                vec![left, right]
            }
            Expression::Math {
                arg, arg1, arg2, ..
            } => [Some(arg), arg1, arg2].into_iter().flatten().collect(),
            _ => return None,
        };
        (operands.into_iter().any(|own| self.is_not_finite(own)))
            .then_some("may take an infinity or a NaN for any number")
    }

    fn is_float(&self, own: Handle<Expression>) -> bool {
        match self.info[own].ty.inner_with(&self.module.types) {
            TypeInner::Scalar(scalar) | TypeInner::Vector { scalar, .. } => {
                scalar.kind == ScalarKind::Float
            }
            _ => false,
        }
    }

    /// WGSL can make such a constant only from its bits.
    fn is_not_finite(&self, own: Handle<Expression>) -> bool {
        let expressions = &self.function.expressions;
        match expressions[own] {
            Expression::Splat { value, .. } => self.is_not_finite(value),
            Expression::As {
                expr,
                kind: ScalarKind::Float,
                convert: None,
            } => {
                matches!(expressions[expr], Expression::Literal(Literal::U32(bits)) if !f32::from_bits(bits).is_finite())
            }
            _ => false,
        }
    }
}

#[test]
fn hazards_are_found() {
    let kernel = |line: &str| {
        check(&format!(
            "@group(0) @binding(0) var<storage, read_write> x: array<f32>;
            @group(0) @binding(1) var<storage, read_write> word: atomic<u32>;
            @compute @workgroup_size(1) fn main() {{ let a = x[0]; let b = x[1]; x[2] = {line}; }}"
        ))
    };
    kernel("min(a + b, a - b)").unwrap();
    for (line, hazard) in [
        ("f32(a != a)", "a NaN"),
        ("(a + b) - a", "rounding error"),
        ("min(a, bitcast<f32>(0x7f800000u))", "an infinity"),
        (
            "f32(atomicCompareExchangeWeak(&word, 0u, 1u).old_value)",
            "weak",
        ),
    ] {
        assert!(
            kernel(line).unwrap_err().to_string().contains(hazard),
            "{line}"
        );
    }
}
