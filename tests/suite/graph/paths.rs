//! All-pairs shortest paths.

use super::oracle::{bellman_ford, hilly, random_graph};
use crate::harness::{Case, Outcome, skip_unless, tests};
use gridstep::Error;
use gridstep::apsp::{self, Distances, Element, Options, Solver};
use gridstep::graph::{Graph, Reason, Weight};
use gridstep::{Backend, Buffer, DeviceKind, Progress};
use rand::prelude::*;
use std::collections::HashMap;
use std::ops::ControlFlow;

tests! {
    every_way: [random_graphs_match_bellman_ford],
    once: [
        known_cases,
        large_tiles: Slow,
        floats_with_few_negative_weights,
        long_integers,
        floats_have_routes,
        doubles,
        negative_cycles_are_named,
        many_small_graphs_share_a_launch,
        matrices_on_the_device,
        what_cannot_fit_is_refused,
        progress_is_told_and_can_cancel,
        checking_mode_agrees: Slow,
    ],
}

/// Checks the distances, routes and trees from some vertices. `whole` must be exact.
#[track_caller]
fn check<W: Weight>(
    graph: &Graph<W>,
    found: &Distances<W::Distance>,
    whole: fn(W::Distance) -> i64,
) {
    let vertices = graph.vertex_count();
    let arcs = Vec::from_iter(
        graph
            .edges()
            .map(|(from, to, weight)| (from, to, whole(weight.into()))),
    );
    let mut lightest = HashMap::new();
    for &(from, to, weight) in &arcs {
        let known = lightest.entry((from, to)).or_insert(weight);
        *known = weight.min(*known);
    }
    for from in (0..vertices as u32).rev().step_by(vertices / 40 + 1) {
        let right = bellman_ford(vertices, &arcs, from).unwrap();
        let tree = found.predecessors(from);
        for (to, &best) in (0..).zip(&right) {
            assert_eq!(
                found.get(from, to).map(whole),
                best.map(|best| best.0),
                "{from} to {to} of {vertices}"
            );
            let by_tree = tree[to as usize].map(|before| {
                let (length, edges) = right[before as usize].unwrap();
                (length + lightest[&(before, to)], edges + 1)
            });
            assert_eq!(by_tree, best.filter(|_| to != from));
        }
        for to in (0..vertices as u32).step_by(vertices / 10 + 1) {
            let measured = found.route(from, to).map(|route| {
                assert_eq!((route[0], route[route.len() - 1]), (from, to));
                let weights = route.windows(2).map(|arc| lightest[&(arc[0], arc[1])]);
                (weights.sum(), route.len() - 1)
            });
            assert_eq!(measured, right[to as usize]);
        }
    }
}

fn random_graphs_match_bellman_ford(case: &Case) -> Outcome {
    let options = Options::default().run(case.options());
    let largest = if case.is_gpu() { 1100 } else { 200 };
    for (seed, vertices) in (0..).zip([33, 64, 65, 128, largest]) {
        for edges in [vertices, 4 * vertices] {
            let graph = hilly(seed, [vertices, edges], |weight| weight);
            let found = apsp::solve_with(&case.backend, &graph, &options, None)?;
            check(&graph, &found, |distance| distance);
            case.assert_ran_as_asked(found.report());
        }
    }
    Ok(())
}

fn known_cases(case: &Case) -> Outcome {
    let graph = |edges: &[(u32, u32, i32)]| Graph::from_edges(3, edges.iter().copied());
    let solve = |edges| apsp::solve(&case.backend, &graph(edges)?);
    let free = solve(&[(0, 1, 0), (1, 2, 2), (0, 2, 5)])?;
    assert_eq!(
        (free.get(0, 2), free.route(0, 2)),
        (Some(2), Some(vec![0, 1, 2]))
    );
    assert_eq!(
        (free.get(0, 3), free.route(3, 0), free.predecessors(3)),
        (None, None, vec![None; 3])
    );
    let none = i64::UNREACHABLE;
    assert_eq!(
        solve(&[(1, 2, -5)])?.matrix(),
        [0, none, none, none, 0, -5, none, none, 0]
    );
    let looped = solve(&[(0, 0, 7)])?;
    assert_eq!(
        (looped.get(0, 0), looped.route(0, 0)),
        (Some(0), Some(vec![0]))
    );
    let round = solve(&[(0, 1, 0), (1, 0, 0), (1, 2, 3), (1, 2, 1)])?;
    assert_eq!(
        (round.get(0, 2), round.route(0, 2)),
        (Some(1), Some(vec![0, 1, 2]))
    );
    assert_eq!(
        solve(&[(0, 1, 1), (1, 2, -3), (2, 1, 1)]),
        Err(Error::from(Reason::NegativeCycle { vertex: 2 }))
    );
    assert_eq!(
        solve(&[(1, 1, -1)]),
        Err(Error::from(Reason::NegativeCycle { vertex: 1 }))
    );

    let undirected = |edges| apsp::solve(&case.backend, &graph(edges)?.undirected());
    assert_eq!(
        undirected(&[(0, 1, 2), (2, 1, 3)])?.route(2, 0),
        Some(vec![2, 1, 0])
    );
    assert_eq!(
        undirected(&[(0, 1, -2)]),
        Err(Error::from(Reason::NegativeCycle { vertex: 1 }))
    );
    assert!(
        apsp::solve(&case.backend, &Graph::<u32>::from_edges(0, [])?)?
            .matrix()
            .is_empty()
    );

    // The longest paths that `i32` takes, beside pairs that have none.
    let deep = solve(&[(0, 1, -250_000_000), (1, 2, -250_000_000)])?;
    assert_eq!(
        (deep.get(0, 2), deep.get(2, 0), deep.get(1, 0)),
        (Some(-500_000_000), None, None)
    );

    #[cfg(feature = "petgraph")]
    {
        let theirs =
            petgraph::graph::UnGraph::<(), i32>::from_edges([(0, 2, 4), (1, 2, 1), (3, 2, 5)]);
        let ours = Graph::from_petgraph(&theirs, |edge| *edge.weight())?;
        let found = apsp::solve(&case.backend, &ours)?;
        assert_eq!((found.get(0, 3), found.get(0, 1)), (Some(9), Some(5)));
    }
    Ok(())
}

fn large_tiles(case: &Case) -> Outcome {
    let multiprocessors = case.limits().multiprocessors as usize;
    let vertices = 128 * ((2 * multiprocessors).isqrt() + 1) + 11;
    let graph = hilly(1, [vertices, 2 * vertices], |weight| weight as f32);
    check(&graph, &apsp::solve(&case.backend, &graph)?, |distance| {
        distance as i64
    });
    Ok(())
}

/// Most products then compare the bits of their sums, and some may not.
fn floats_with_few_negative_weights(case: &Case) -> Outcome {
    let weight = |random: &mut StdRng, from, to| {
        let height = |vertex| if vertex % 70 == 3 { 200 } else { 0 };
        (random.random_range(0..50) + height(to) - height(from)) as f32
    };
    let graph = random_graph(&mut StdRng::seed_from_u64(4), [203, 900], weight);
    check(&graph, &apsp::solve(&case.backend, &graph)?, |distance| {
        distance as i64
    });
    Ok(())
}

fn long_integers(case: &Case) -> Outcome {
    let huge = Graph::from_edges(3, [(0, 1, 1), (1, 2, i64::MIN)])?;
    let too_large = Error::from(Reason::WeightTooLarge {
        edge: 1,
        number: "i64",
    });
    assert_eq!(apsp::solve(&case.backend, &huge), Err(too_large));
    skip_unless(case.limits().int64, "the device has no i64")?;
    let chain = Graph::from_edges(100, (0..99).map(|at| (at, at + 1, u32::MAX)))?;
    check(&chain, &apsp::solve(&case.backend, &chain)?, |distance| {
        distance
    });
    let graph = hilly(2, [150, 300], |weight| {
        i64::from(weight) * 100_000_000_000_001
    });
    check(&graph, &apsp::solve(&case.backend, &graph)?, |distance| {
        distance
    });
    Ok(())
}

fn floats_have_routes(case: &Case) -> Outcome {
    let rough = |random: &mut StdRng, _, _| random.random_range(-0.5f32..1.0).max(0.0);
    let graph = random_graph(&mut StdRng::seed_from_u64(3), [150, 260], rough).undirected();
    let found = apsp::solve(&case.backend, &graph)?;
    let weight = |arc: &[u32]| {
        let edges = graph
            .edges()
            .filter(|edge| arc == [edge.0, edge.1] || arc == [edge.1, edge.0]);
        edges.map(|edge| edge.2).reduce(f32::min).unwrap()
    };
    for to in 0..150 {
        let length = found
            .route(0, to)
            .map(|route| route.windows(2).map(weight).sum::<f32>());
        assert_eq!(length.is_some(), found.get(0, to).is_some());
        assert!(
            length
                .zip(found.get(0, to))
                .is_none_or(|(one, other)| (one - other).abs() < 1e-5)
        );
    }

    let solve = |weight| {
        apsp::solve(
            &case.backend,
            &Graph::from_edges(60, [(0, 1, 1.0), (1, 2, weight)])?,
        )
    };
    assert_eq!(solve(f32::INFINITY)?.get(0, 2), None);
    assert_eq!(
        solve(-4e37)?.matrix()[..4],
        [0.0, 1.0, -4e37, f32::INFINITY]
    );
    for weight in [f32::MAX, f32::NEG_INFINITY] {
        assert_eq!(
            solve(weight),
            Err(Error::from(Reason::WeightTooLarge {
                edge: 1,
                number: "f32"
            }))
        );
    }
    Ok(())
}

fn doubles(case: &Case) -> Outcome {
    let graph = hilly(4, [150, 300], |weight| f64::from(weight) * 1_000_000_001.0);
    let found = apsp::solve(&case.backend, &graph);
    match case.limits().float64 {
        true => check(&graph, &found?, |distance| distance as i64),
        false => assert!(found.unwrap_err().to_string().contains("distances of f64")),
    }
    Ok(())
}

fn negative_cycles_are_named(case: &Case) -> Outcome {
    let mut random = StdRng::seed_from_u64(5);
    for negative in [-40, -100, -1_000_000] {
        let graph = random_graph(&mut random, [200, 900], |random, _, _| {
            random.random_range(negative..200)
        });
        let has_cycle = |&last: &u32| {
            let below = graph.edges().filter(|edge| edge.0.max(edge.1) <= last);
            let arcs = Vec::from_iter(
                below.map(|(from, to, weight): (_, _, i32)| (from, to, weight.into())),
            );
            bellman_ford(last as usize + 1, &arcs, last).is_none()
        };
        let right = (0..200)
            .find(has_cycle)
            .map(|vertex| Error::from(Reason::NegativeCycle { vertex }));
        assert_eq!(apsp::solve(&case.backend, &graph).err(), right);
    }
    let ring = (0..200).map(|at| (at, (at + 1) % 200, if at == 7 { -200 } else { 1 }));
    let found = apsp::solve(&case.backend, &Graph::from_edges(200, ring)?);
    assert_eq!(
        found,
        Err(Error::from(Reason::NegativeCycle { vertex: 199 }))
    );
    Ok(())
}

fn many_small_graphs_share_a_launch(case: &Case) -> Outcome {
    let small = |seed| hilly(seed, [seed as usize % 32 + 1, 40], |weight| weight);
    let mut graphs = Vec::from_iter((0..70).map(small));
    graphs.extend([120, 128].map(|vertices| hilly(0, [vertices, 300], |weight| weight)));
    graphs.insert(9, Graph::from_edges(2, [(1, 1, -1)])?);
    for count in [71, 73] {
        // With little memory there are several groups, of several tiles each.
        let options = match count {
            71 => Options::default(),
            _ => Options::default().memory(200_000),
        };
        let found = apsp::solve_many(&case.backend, &graphs[..count], &options, None)?;
        assert_eq!(found.len(), count);
        for (number, (graph, found)) in graphs.iter().zip(found).enumerate() {
            if number == 9 {
                assert_eq!(found, Err(Error::from(Reason::NegativeCycle { vertex: 1 })));
                continue;
            }
            let found = found?;
            check(graph, &found, |distance| distance);
            assert!(
                count > 71 || (found.report().launches, found.report().planned > 1) == (1, true)
            );
        }
    }
    assert_eq!(
        apsp::solve_many::<u32>(&case.backend, &[], &Options::default(), None)?,
        []
    );
    Ok(())
}

fn matrices_on_the_device(case: &Case) -> Outcome {
    // No packet fits rows of this length.
    const VERTICES: usize = 75;
    let graphs = [6, 7, 8].map(|seed| hilly(seed, [VERTICES, 150], |weight| weight as f32));
    let (mut cells, mut right) = (vec![f32::UNREACHABLE; 3 * VERTICES * VERTICES], Vec::new());
    for (graph, matrix) in graphs.iter().zip(cells.chunks_mut(VERTICES * VERTICES)) {
        for (from, to, weight) in graph.edges() {
            let cell = &mut matrix[from as usize * VERTICES + to as usize];
            *cell = cell.min(weight);
        }
        right.extend_from_slice(apsp::solve(&case.backend, graph)?.matrix());
    }
    let mut faulty = cells.clone();
    (faulty[VERTICES + 70], faulty[74 * VERTICES]) = (f32::NAN, 1e37);
    faulty[3 * VERTICES * VERTICES - 1] = -1.0;

    let mut solver = Solver::new(&case.backend, VERTICES, 3, &Options::default())?;
    let matrices = case.backend.upload(&faulty)?;
    solver.enqueue(&matrices)?;
    let bad_cell = Error::from(Reason::BadCell { from: 1, to: 70 });
    assert_eq!(solver.finish(), Err(bad_cell.clone()));
    assert_eq!(
        solver.failures(),
        [
            (0, bad_cell),
            (2, Error::from(Reason::NegativeCycle { vertex: 74 }))
        ]
    );
    let middle = VERTICES * VERTICES..2 * VERTICES * VERTICES;
    assert!(matrices.download()?[middle.clone()] == right[middle]);

    matrices.upload(&cells)?;
    solver.enqueue(&matrices)?;
    solver.finish()?;
    assert!(matrices.download()? == right);
    assert!(matches!(
        solver.enqueue(&matrices.slice(..9)?),
        Err(Error::WrongLength { .. })
    ));
    Ok(())
}

fn what_cannot_fit_is_refused(case: &Case) -> Outcome {
    let needed = if case.limits().kind == DeviceKind::Cpu {
        "12.0 TB"
    } else {
        "4.0 TB"
    };
    let huge = apsp::solve(&case.backend, &Graph::from_edges(1_000_000, [(0, 1, 1)])?);
    assert!(huge.unwrap_err().to_string().contains(needed));
    for [vertices, graphs] in [[usize::MAX, usize::MAX], [8, 1 << 40]] {
        let solver = Solver::<f32>::new(&case.backend, vertices, graphs, &Options::default());
        assert!(
            solver
                .unwrap_err()
                .to_string()
                .contains("the matrix of distances needs")
        );
    }
    Ok(())
}

fn progress_is_told_and_can_cancel(case: &Case) -> Outcome {
    let graph = hilly(9, [200, 400], |weight| weight);
    let options = Options::default().run(case.options().window(2));
    let mut fractions = Vec::new();
    let mut note = |progress: Progress| {
        fractions.push(progress.fraction());
        ControlFlow::Continue(())
    };
    check(
        &graph,
        &apsp::solve_with(&case.backend, &graph, &options, Some(&mut note))?,
        |distance| distance,
    );
    assert!(fractions.len() > 2 && fractions.is_sorted() && fractions.last() == Some(&1.0));
    let cancelled = apsp::solve_with(
        &case.backend,
        &graph,
        &options,
        Some(&mut |_| ControlFlow::Break(())),
    );
    assert_eq!(cancelled, Err(gridstep::Error::Cancelled));
    Ok(())
}

fn checking_mode_agrees(case: &Case) -> Outcome {
    let graph = hilly(10, [150, 400], |weight| weight);
    let options = Options::default().run(case.options().checking(1));
    check(
        &graph,
        &apsp::solve_with(&case.backend, &graph, &options, None)?,
        |distance| distance,
    );
    Ok(())
}
