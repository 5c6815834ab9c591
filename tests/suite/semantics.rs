//! Device code means what it would in Rust, where CubeCL alone differs or fails.

#![allow(clippy::never_loop, reason = "such loops are tested")]

use crate::harness::{Case, Outcome, tests};
use gridstep::Error;
use gridstep::prelude::*;

tests! {
    every_way: [],
    once: [
        a_value_is_a_copy,
        a_condition_may_change_a_variable,
        a_loop_may_always_break,
        a_loop_may_carry_a_constant,
        flags_can_be_compared,
        a_division_may_be_guarded,
        a_division_by_zero_fails,
        a_remainder_by_one_is_right,
        every_cast_of_a_chain_is_made,
    ],
}

/// Declares a test that runs a program in one lane, with a number that the compiler cannot know.
macro_rules! expect {
    ($name:ident, $job:ident, $expected:expr) => {
        fn $name(case: &Case) -> Outcome {
            let job = $job {
                out: &mut case.backend.upload(&vec![0; $expected.len()])?,
                three: 3,
                shape: Shape::new(1, 1, 1),
            };
            case.backend.run(&job, &case.options())?;
            assert_eq!(job.out.download()?, $expected);
            Ok(())
        }
    };
}

#[derive(CubeType, Clone, Copy)]
#[expand(derive(Clone, Copy))]
struct Point {
    x: u32,
    y: u32,
}

#[derive(CubeType)]
struct State {
    count: u32,
    point: Point,
}

#[cube]
impl State {
    fn new(count: u32) -> State {
        let point = Point { x: count, y: 1u32 };
        State { count, point }
    }

    fn count(&self) -> u32 {
        self.count
    }

    /// Adds one, and returns what it was given.
    fn raise(&mut self, given: u32) -> u32 {
        self.count += 1;
        given
    }
}

#[cube]
fn copy_fields(state: &mut State, out: &mut [u32]) {
    let (field, returned, point) = (state.count, state.count(), state.point);
    let alone = state.count;
    let held = Point {
        x: state.count,
        y: 0u32,
    };
    state.count = 10;
    state.point.x = 20;
    out[0] = field;
    out[1] = returned;
    out[2] = point.x + point.y;
    out[3] = alone;
    out[4] = held.x;
    out[5] = state.count + state.raise(0u32);
}

#[program]
fn copies(out: &mut [u32], three: u32, _at: &Step) {
    let mut state = State::new(three);
    copy_fields(&mut state, out);
    let (mut a, mut b) = (three, three + 1);
    let (first, second) = (b, a);
    a = first;
    b = second;
    out[6] = 10 * a + b;
}

expect!(a_value_is_a_copy, Copies, [3, 3, 4, 3, 3, 10, 43]);

#[program]
fn conditions(out: &mut [u32], three: u32, _at: &Step) {
    let mut state = State::new(0u32);
    while state.raise(three) > state.count {
        out[0] += 1;
    }
    out[1] = state.count;
    while state.raise(three) > 0 {
        if state.count >= 5 {
            break;
        }
    }
    out[2] = state.count;
}

expect!(a_condition_may_change_a_variable, Conditions, [2, 3, 5]);

#[program]
fn breaks(out: &mut [u32], three: u32, _at: &Step) {
    loop {
        out[0] += three;
        break;
    }
    while out[1] < three {
        out[1] += 1;
        if three > 1 {
            out[2] += 1;
            break;
        } else {
            break;
        }
    }
    for i in 1..three {
        out[3] += i;
        break;
    }
}

expect!(a_loop_may_always_break, Breaks, [3, 1, 1, 1]);

#[program]
fn constants(out: &mut [u32], three: u32, _at: &Step) {
    let (mut is_first, mut step, mut scale) = (true, three, 1.0f32);
    let (mut turn, mut folded) = (0u32, 1u32);
    while turn < three {
        out[0] += select(is_first, 100u32, step) + folded;
        is_first = false;
        step = 4321;
        let small = 77u32.runtime();
        folded = small * 1001;
        turn += 1;
    }
    for _ in 0..three {
        out[1] += u32::cast_from(scale);
        scale = 987.0;
    }
}

expect!(
    a_loop_may_carry_a_constant,
    Constants,
    [100 + 2 * 4321 + 1 + 2 * 77_077, 1 + 2 * 987]
);

#[program]
fn flags(out: &mut [u32], three: u32, _at: &Step) {
    let (yes, also, no) = (three > 1, three > 2, three > 3);
    out[0] = u32::cast_from(yes == also);
    out[1] = u32::cast_from(yes == no);
    out[2] = u32::cast_from(yes != no);
    out[3] = u32::cast_from(no != (three > 4));
}

expect!(flags_can_be_compared, Flags, [1, 0, 1, 0]);

#[program]
fn guarded(out: &mut [u32], three: u32, #[state(2)] unused: &mut [u32], _at: &Step) {
    let zero = three as i32 - 3;
    out[0] = u32::cast_from(zero != 0 && 100 / zero > 3) + unused[1];
    out[1] = u32::cast_from(zero == 0 || 100 % zero == 1);
    let mut least = i32::MIN;
    least += zero;
    out[2] = (least / (zero - 1)) as u32;
    out[3] = (least % (zero - 1)) as u32;
    out[4] = ((zero - 7) / (zero + 2)) as u32;
}

expect!(
    a_division_may_be_guarded,
    Guarded,
    [0, 1, 1 << 31, 0, -3i32 as u32]
);

#[program]
fn divide(out: &mut [i32], divisor: i32, kind: u32, _at: &Step) {
    if kind == 0 {
        out[0] /= divisor;
    } else if kind == 1 {
        out[0] %= divisor;
    } else {
        out[0] = (out[0] as u32 / divisor as u32) as i32;
    }
}

fn a_division_by_zero_fails(case: &Case) -> Outcome {
    let run = |divisor, kind| {
        let (out, shape) = (&mut case.backend.upload(&[7])?, Shape::new(1, 1, 1));
        case.backend.run(
            &Divide {
                out,
                divisor,
                kind,
                shape,
            },
            &case.options(),
        )?;
        out.download()
    };
    for (kind, right) in [(0, 3), (1, 1), (2, 3)] {
        assert_eq!(run(0, kind), Err(Error::DivisionByZero));
        assert_eq!(run(2, kind), Ok(vec![right]));
    }
    Ok(())
}

#[program]
fn casts(out: &mut [u32], three: u32, _at: &Step) {
    let negative = -1.5f32 * three as f32;
    out[0] = negative as i32 as u32;
    out[1] = (negative as i32 as f32 * -2.0f32) as u32;
    // The first cast must not make this one take its input for unsigned.
    let whole = negative as i32;
    out[2] = (whole as f32 + 12.0f32) as u32;
}

expect!(every_cast_of_a_chain_is_made, Casts, [-4i32 as u32, 8, 8]);

#[program]
#[allow(clippy::erasing_op, reason = "the compiler is to fold it")]
fn by_one(out: &mut [u32], three: u32, _at: &Step) {
    let one = max(three * 0, 1u32);
    let mut variable = 1u32;
    variable *= one;
    out[0] = three % one;
    out[1] = three % variable;
    let (signed_one, negative) = (i32::cast_from(one), -i32::cast_from(three));
    out[2] = u32::cast_from(negative % signed_one);
    let real = f32::cast_from(three) + 0.25f32;
    out[3] = u32::cast_from(real % 1.0f32 * 100.0f32);
    out[4] = u32::cast_from((-real - 0.25f32) % 1.0f32 * -100.0f32);
    out[5] = three.mul_hi(one);
    out[6] = u32::cast_from(signed_one.mul_hi(negative));
    out[7] = 11u32 % three;
}

expect!(
    a_remainder_by_one_is_right,
    ByOne,
    [0, 0, 0, 25, 50, 0, u32::MAX, 2]
);
