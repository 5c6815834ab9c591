//! Messages between neighbouring blocks.

#![allow(
    clippy::needless_range_loop,
    reason = "device code has no iterators that unroll"
)]

use crate::harness::{Case, Outcome, tests};
use gridstep::blocks::mailbox::Mailbox;
use gridstep::prelude::*;
use gridstep::{Result, verify};

tests! {
    every_way: [messages_come_from_all_around, a_block_may_lead_its_right_neighbour],
    once: [it_passes_verify: Slow, a_block_that_is_not_waited_for_is_refused],
}

const LEN: usize = 5;

/// Each block hashes its message with those from two offsets.
#[program]
fn relay<G: Grid>(
    values: &mut [u32],
    #[resident] mail: &mut Mailbox<u32>,
    #[comptime] offsets: [[i32; 3]; 2],
    at: &Step,
) {
    for index in at.alone().share::<G>(LEN) {
        let own = at.block as usize * LEN + index;
        #[unroll]
        for nth in 0..2usize {
            let from = comptime!(offsets[nth]);
            let received = mail.receive_3d(
                comptime!(from[0]),
                comptime!(from[1]),
                comptime!(from[2]),
                LEN - 1 - index,
            );
            values[own] = values[own] * 31 + received;
        }
        mail.send(index, values[own]);
    }
}

fn relayed(
    backend: &AnyBackend,
    shape: Shape,
    offsets: [[i32; 3]; 2],
    options: &Options,
) -> Result<Vec<u32>> {
    let job = Relay {
        values: &mut backend.upload(&Vec::from_iter(0..shape.blocks * LEN as u32))?,
        mail: LEN,
        offsets,
        shape,
    };
    backend.run(&job, options)?;
    job.values.download()
}

fn right(shape: Shape, offsets: [[i32; 3]; 2]) -> Vec<u32> {
    let (layout, is_open) = (
        shape.layout(),
        matches!(shape.coupling, Coupling::Left { .. }),
    );
    let sender = |block: u32, offset: [i32; 3]| {
        let place = [
            block / layout[2] / layout[1],
            block / layout[2] % layout[1],
            block % layout[2],
        ];
        let moved = |axis: usize| {
            (place[axis] + layout[axis]).wrapping_add_signed(offset[axis]) % layout[axis]
        };
        ((moved(0) * layout[1] + moved(1)) * layout[2] + moved(2)) as usize
    };
    let next = |old: Vec<u32>, phase| {
        let value = |own: usize| {
            let (block, is_silent) = ((own / LEN) as u32, phase == 0 || (is_open && own < LEN));
            let received = |offset| {
                if is_silent {
                    0
                } else {
                    old[sender(block, offset) * LEN + LEN - 1 - own % LEN]
                }
            };
            (offsets.map(received).iter()).fold(old[own], |hash, other| {
                hash.wrapping_mul(31).wrapping_add(*other)
            })
        };
        (0..old.len()).map(value).collect()
    };
    (0..shape.phases).fold(Vec::from_iter(0..shape.blocks * LEN as u32), next)
}

const AROUND: [[i32; 3]; 2] = [[-1, 1, 1], [1, 0, -1]];
const LEFT: [[i32; 3]; 2] = [[0, 0, -1]; 2];

fn messages_come_from_all_around(case: &Case) -> Outcome {
    let blocks = case.blocks();
    let layout = if blocks >= 24 {
        [blocks / 12, 4, 3]
    } else {
        [1, 1, blocks]
    };
    let shape =
        Shape::new(layout.iter().product(), case.lanes(), case.phases(500)).with_neighbours(layout);
    assert_eq!(
        relayed(&case.backend, shape, AROUND, &case.options())?,
        right(shape, AROUND)
    );
    Ok(())
}

fn a_block_may_lead_its_right_neighbour(case: &Case) -> Outcome {
    let shape = Shape::new(case.blocks(), case.lanes(), case.phases(500))
        .with_coupling(Coupling::Left { lead: 3 });
    assert_eq!(
        relayed(&case.backend, shape, LEFT, &case.options())?,
        right(shape, LEFT)
    );
    Ok(())
}

fn it_passes_verify(case: &Case) -> Outcome {
    let shape = Shape::new(24, case.lanes(), 5);
    let couplings = [
        (shape.with_neighbours([2, 3, 4]), AROUND),
        (shape.with_coupling(Coupling::Left { lead: 2 }), LEFT),
    ];
    for (shape, offsets) in couplings {
        assert_eq!(
            verify(|options| relayed(&case.backend, shape, offsets, options))?,
            right(shape, offsets)
        );
    }
    Ok(())
}

fn a_block_that_is_not_waited_for_is_refused(case: &Case) -> Outcome {
    let shape = Shape::new(4, 1, 2);
    let misuses = [
        (
            shape.with_coupling(Coupling::Left { lead: 1 }),
            AROUND,
            "does not wait",
        ),
        (
            shape.with_neighbours([1, 1, 4]),
            [[0, 0, 2]; 2],
            "does not wait",
        ),
        (shape.with_neighbours([1, 2, 4]), AROUND, "layout"),
    ];
    for (shape, offsets, part) in misuses {
        let error = relayed(&case.backend, shape, offsets, &case.options()).unwrap_err();
        assert!(error.to_string().contains(part), "{error}");
    }
    Ok(())
}
