//! Knapsack problems.

use crate::tensors::{lines, values, views};
use burn_tensor::{DType, Device, Int, Tensor};
use gridstep::Limits;
use gridstep_burn::{Error, IntExt, knapsack};

crate::tests![
    every_view_is_packed_along_every_dimension,
    unsound_lines_are_marked,
    bad_calls_are_errors
];

fn optimum(weights: &[f64], profits: &[f64], capacity: usize) -> f64 {
    let mut row = vec![0.0f64; capacity + 1];
    for (&weight, profit) in weights.iter().zip(profits) {
        for cell in (weight as usize..=capacity).rev() {
            row[cell] = row[cell].max(row[cell - weight as usize] + profit);
        }
    }
    row[capacity]
}

fn every_view_is_packed_along_every_dimension(device: &Device, limits: &Limits) {
    let [weights, profits] = [1, 2].map(|seed| views(device, [3, 70, 5], seed));
    for (nth, (weights, profits)) in weights.into_iter().zip(profits).enumerate() {
        let dtype = if nth == 0 && limits.int64 {
            DType::I64
        } else {
            DType::I32
        };
        let weights = (weights * 40.0 + 40.0).int().cast(dtype).swap_dims(0, 2);
        let profits = (profits * 50.0 + 40.0)
            .int()
            .cast(dtype)
            .swap_dims(0, 2)
            .slice_dim(0, ..if nth == 1 { 1 } else { 5 });
        for (dim, capacity) in [(0, 60), (1, 700), (2, 0)] {
            let (optima, taken) = weights
                .clone()
                .grid_knapsack(profits.clone(), capacity, dim);
            let [weights, profits, taken] = [
                weights.clone(),
                profits.clone().expand([5, 70, 3]),
                taken.int(),
            ]
            .map(|tensor| lines(&tensor, dim));
            for (line, found) in lines(&optima, dim).iter().enumerate() {
                let total = |all: &[Vec<f64>]| {
                    all[line]
                        .iter()
                        .zip(&taken[line])
                        .map(|(own, taken)| own * taken)
                        .sum::<f64>()
                };
                assert_eq!(*found, [optimum(&weights[line], &profits[line], capacity)]);
                assert!(total(&weights) <= capacity as f64 && total(&profits) == found[0]);
            }
        }
    }
}

fn unsound_lines_are_marked(device: &Device, _: &Limits) {
    let rows = |rows: [[i32; 2]; 3]| Tensor::<2, Int>::from_data(rows, (device, DType::I32));
    let (optima, taken) = rows([[1, -1], [1, 1], [i32::MAX, 1]]).grid_knapsack(
        rows([[1, 1], [i32::MAX - 1, 2], [9, 3]]),
        2,
        1,
    );
    assert_eq!(values(&optima), [-1.0, -1.0, 3.0]);
    assert_eq!(values(&taken.int()), [0.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
}

fn bad_calls_are_errors(device: &Device, _: &Limits) {
    let ones = |shape: [usize; 2]| Tensor::<2, Int>::ones(shape, device);
    assert!(matches!(
        knapsack(ones([2, 3]), ones([2, 4]), 5, 1),
        Err(Error::WrongShape { .. })
    ));
    assert!(matches!(
        knapsack(ones([2, 3]), ones([2, 3]), usize::MAX, 1),
        Err(Error::Device(_))
    ));
    // Lines take turns, so it is one line's decisions that no device can hold: 1 TB.
    assert!(matches!(
        knapsack(ones([3, 4000]), ones([3, 4000]), 2_000_000_000, 1),
        Err(Error::Device(_))
    ));
}
