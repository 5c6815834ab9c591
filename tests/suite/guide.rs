//! The guide shows the code that the tests run.

use crate::harness::{Case, Outcome, tests};

tests! {
    every_way: [],
    once: [its_code_is_the_example],
}

fn its_code_is_the_example(_: &Case) -> Outcome {
    let blocks = include_str!("../../docs/guide.md")
        .split("```rust\n")
        .skip(1);
    let code: Vec<_> = blocks
        .filter_map(|block| block.split("```").next())
        .collect();
    let examples = [
        include_str!("../../examples/jacobi.rs"),
        include_str!("../../examples/pipeline.rs"),
    ];
    let examples = examples.map(|example| example.split_once("\n\n").unwrap().1);
    assert_eq!(code.join("\n"), examples.join("\n"));
    Ok(())
}
