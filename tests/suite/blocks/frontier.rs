//! The queue of work.

use crate::harness::{Case, Outcome, tests};
use gridstep::blocks::frontier::{Frontier, FrontierBuffer};
use gridstep::prelude::*;
use gridstep::{Error, Report, Result, verify};

tests! {
    every_way: [every_item_comes_once_and_then_it_ends],
    once: [one_long_entry_is_spread_over_the_blocks, it_passes_verify: Slow, too_many_entries_fail_the_run],
}

/// Walks a tree, whose node `n` has the children `offsets[n]..offsets[n + 1]`. Each notes its parent and its depth.
#[program]
fn descend<G: Grid>(
    offsets: &[u32],
    marks: &mut [Atomic<u32>],
    loads: &mut [Atomic<u32>],
    #[resident] frontier: &mut Frontier,
    at: &Step,
) {
    if at.phase == 0 && at.block == 0 && G::lane() == 0 {
        frontier.push(0u32, offsets[0], offsets[1]);
    }
    for (parent, child) in frontier.drain::<G>(at) {
        marks[child as usize].fetch_add(parent * 100 + at.phase);
        loads[at.block as usize].fetch_add(1u32);
        frontier.push(child, offsets[child as usize], offsets[child as usize + 1]);
    }
}

struct Tree {
    offsets: Vec<u32>,
    marks: Vec<u32>,
}

impl Tree {
    fn new(nodes: usize, children: impl Fn(usize) -> usize) -> Self {
        let (mut offsets, mut marks) = (vec![1], vec![0]);
        for node in 0..nodes {
            let mark = node as u32 * 100 + marks[node] % 100 + 1;
            marks.resize(nodes.min(marks.len() + children(node)), mark);
            offsets.push(marks.len() as u32);
        }
        Self { offsets, marks }
    }

    /// Checks the marks, and returns the items that each block took.
    fn walk(
        &self,
        backend: &AnyBackend,
        frontier: &mut FrontierBuffer,
        shape: Shape,
        options: &Options,
    ) -> Result<(Report, Vec<u32>)> {
        let job = Descend {
            offsets: &backend.upload(&self.offsets)?,
            marks: &mut backend.upload(&vec![0; self.marks.len()])?,
            loads: &mut backend.upload(&vec![0; shape.blocks as usize])?,
            frontier,
            shape,
        };
        let report = backend.run(&job, options)?;
        assert!(job.marks.download()? == self.marks);
        Ok((report, job.loads.download()?))
    }
}

fn every_item_comes_once_and_then_it_ends(case: &Case) -> Outcome {
    let nodes = if case.is_gpu() { 2_000_000 } else { 12_000 };
    let tree = Tree::new(
        nodes,
        |node| if node % 997 == 20 { 700 } else { 1 + node % 3 },
    );
    let mut frontier = FrontierBuffer::new(&case.backend, nodes, nodes)?;
    // The second run finds what the first has left.
    for options in [case.options(), case.options().window(2)] {
        let (report, _) = tree.walk(
            &case.backend,
            &mut frontier,
            Shape::new(case.blocks(), case.lanes(), 99),
            &options,
        )?;
        assert_eq!(
            (report.ended_by_vote, report.phases),
            (true, tree.marks[nodes - 1] % 100 + 1)
        );
    }
    // Far more entries pass through this one than it holds.
    let (narrow, frontier) = (
        Tree::new(270, |node| if node == 0 { 3 } else { 1 }),
        &mut FrontierBuffer::new(&case.backend, 3, 3)?,
    );
    narrow.walk(
        &case.backend,
        frontier,
        Shape::new(case.blocks(), case.lanes(), 99),
        &case.options(),
    )?;
    Ok(())
}

fn one_long_entry_is_spread_over_the_blocks(case: &Case) -> Outcome {
    let (nodes, shape) = (40_000, Shape::new(4, case.limits().max_lanes.min(64), 9));
    let frontier = &mut FrontierBuffer::new(&case.backend, 1, nodes)?;
    let (_, loads) =
        Tree::new(nodes, |_| nodes).walk(&case.backend, frontier, shape, &case.options())?;
    assert!(
        loads.iter().all(|load| (7000..13_000).contains(load)),
        "{loads:?}"
    );
    Ok(())
}

fn it_passes_verify(case: &Case) -> Outcome {
    let (backend, tree) = (
        &case.backend,
        Tree::new(400, |node| if node == 2 { 200 } else { 2 }),
    );
    let phases = verify(|options| {
        let frontier = &mut FrontierBuffer::new(backend, 400, 400)?;
        Ok(tree
            .walk(
                backend,
                frontier,
                Shape::covering(backend, 400, 99),
                options,
            )?
            .0
            .phases)
    });
    assert_eq!(phases?, tree.marks[399] % 100 + 1);
    Ok(())
}

fn too_many_entries_fail_the_run(case: &Case) -> Outcome {
    let (backend, shape) = (&case.backend, Shape::new(2, case.lanes(), 99));
    let frontier = &mut FrontierBuffer::new(backend, 4, 0)?;
    let outcome = Tree::new(5000, |_| 3).walk(backend, frontier, shape, &case.options());
    assert!(
        matches!(outcome, Err(Error::BrokenRule { rule, .. }) if rule.contains("more than a frontier holds"))
    );
    Tree::new(9, |_| 1).walk(backend, frontier, shape, &case.options())?;
    Ok(())
}
