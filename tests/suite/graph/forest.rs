//! Minimum spanning forests.

use super::oracle::{in_rows, kruskal, random_graph};
use crate::harness::{Case, Outcome, tests};
use gridstep::Error;
use gridstep::graph::{Graph, Layout, Reason, Weight};
use gridstep::mst::{self, Forest, NO_EDGE, Options, Solver};
use gridstep::{Backend, Buffer, Way};
use rand::prelude::*;

tests! {
    every_way: [random_graphs_match_kruskal],
    once: [
        known_cases,
        paths_and_stars,
        a_plane_may_have_vertices_for_some_lanes,
        floats_of_every_kind,
        weights_of_two_words: Slow,
        totals_do_not_overflow,
        the_device_names_what_is_wrong,
        checking_mode_agrees,
    ],
}

#[track_caller]
fn check<W: Weight>(case: &Case, graph: &Graph<W>, options: Options) -> Result<Forest<W>, Error> {
    let forest = mst::solve_with(&case.backend, graph, &options.clone().run(case.options()))?;
    let (edges, labels) = kruskal(graph);
    let size = (graph.vertex_count(), graph.edge_count());
    assert!(forest.edges == edges, "the edges of {size:?}, {options:?}");
    assert!(
        forest.labels == labels,
        "the labels of {size:?}, {options:?}"
    );
    assert_eq!(forest.components, size.0 - edges.len());
    Ok(forest)
}

/// Each size sparse and dense, filtered and not, in both layouts.
fn check_sizes<W: Weight>(
    case: &Case,
    sizes: &[usize],
    options: Options,
    mut weight: impl FnMut(&mut StdRng) -> W,
) -> Outcome {
    let mut random = StdRng::seed_from_u64(5);
    for &vertices in sizes {
        for edges in [vertices * 2 / 3, vertices * 9] {
            let graph = random_graph(&mut random, [vertices, edges], |random, _, _| {
                weight(random)
            });
            let filters = random.random();
            let forest = check(case, &graph, options.clone().filter(filters))?;
            check(case, &in_rows(&graph), options.clone().filter(!filters))?;
            if case.way.is_some() {
                case.assert_ran_as_asked(forest.report);
            }
            if case.way == Some(Way::Persistent) && case.is_gpu() {
                assert_eq!(forest.report.launches, 1);
            }
        }
    }
    Ok(())
}

fn large(case: &Case) -> usize {
    if case.is_gpu() { 150_001 } else { 3_001 }
}

fn random_graphs_match_kruskal(case: &Case) -> Outcome {
    let sizes = [1, 2, 33, 700, large(case)];
    check_sizes(case, &sizes, Options::default(), |random| {
        random.random_range(-3..4)
    })?;
    check_sizes(case, &sizes[4..], Options::default(), |random| {
        random.random::<i32>()
    })
}

fn known_cases(case: &Case) -> Outcome {
    let solve = |vertices, edges: &[(u32, u32, i32)]| {
        check(
            case,
            &Graph::from_edges(vertices, edges.iter().copied())?,
            Options::default(),
        )
    };
    assert_eq!(solve(3, &[(0, 1, 1), (1, 2, 1), (2, 0, 1)])?.edges, [0, 1]);
    assert_eq!(
        solve(4, &[(0, 1, 7), (1, 2, 7), (2, 3, 7), (3, 0, 7)])?.edges,
        [0, 1, 2]
    );
    assert_eq!(solve(3, &[(0, 1, 0), (1, 2, 4), (0, 2, 6)])?.weight, 4);
    let apart = solve(5, &[(0, 1, 1), (2, 3, 2)])?;
    assert_eq!(
        (apart.weight, apart.components, apart.labels),
        (3, 3, vec![0, 0, 2, 2, 4])
    );
    assert_eq!(
        solve(2, &[(1, 1, -9), (1, 0, 5), (0, 1, 2), (1, 0, 2)])?.edges,
        [2]
    );
    assert_eq!(solve(3, &[])?.components, 3);
    assert_eq!(solve(0, &[])?.components, 0);
    Ok(())
}

/// Where weights only rise or fall, one round joins all vertices.
fn paths_and_stars(case: &Case) -> Outcome {
    let vertices = if case.is_gpu() { 2_000_003 } else { 100_003 };
    let (last, hub) = (vertices - 1, vertices / 3);
    let shapes: [&dyn Fn(u32) -> (u32, u32, i32); 5] = [
        &|at| (at, at + 1, at as i32),
        &|at| (last - at, last - at - 1, 0),
        // This one takes the most rounds.
        &|at| (at, at + 1, (at + 1).trailing_zeros() as i32),
        &|at| (hub, at + 1, -(at as i32)),
        &|at| (at, last, 1),
    ];
    for shape in shapes {
        let graph = Graph::from_edges(vertices as usize, (0..last).map(shape))?;
        check(case, &graph, Options::default())?;
    }
    let star = Graph::from_edges(vertices as usize, (0..last).map(shapes[3]))?;
    check(case, &in_rows(&star), Options::default().filter(true))?;
    Ok(())
}

/// Those lanes come to the scan that places the block's edges later than the others.
fn a_plane_may_have_vertices_for_some_lanes(case: &Case) -> Outcome {
    let mut random = StdRng::seed_from_u64(3);
    for vertices in [2 * 1024 + 8, 12 * 1024 + 2, 72 * 1024 + 56]
        .into_iter()
        .take(case.sized(1, 3))
    {
        let ends = (1..vertices).flat_map(|at| [(at - 1, at), (at, at - 1)]);
        let edges = ends.map(|(from, to)| (from, to, random.random::<f64>()));
        let path = Graph::from_edges(vertices as usize, edges)?;
        check(case, &in_rows(&path), Options::default())?;
    }
    Ok(())
}

fn floats_of_every_kind(case: &Case) -> Outcome {
    let special = [
        0.0,
        -0.0,
        1e-45,
        -1e-45,
        f32::MAX,
        f32::INFINITY,
        f32::NEG_INFINITY,
    ];
    let narrow = Options::default().atomic64(false);
    check_sizes(case, &[40, large(case)], narrow, |random| {
        match random.random() {
            true => *special.choose(random).unwrap(),
            false => random.random_range(-1.0..1.0),
        }
    })
}

fn weights_of_two_words(case: &Case) -> Outcome {
    // Most of these differ only in their low words.
    let double = |random: &mut StdRng| {
        let base = [0.0f64, -0.0, 1.0, -1.0, 1e300, -1e-300]
            .choose(random)
            .unwrap();
        let step = [0, 1, 2, 1 << 31, (1 << 32) - 1, 1 << 32]
            .choose(random)
            .unwrap();
        f64::from_bits(base.to_bits() + step)
    };
    for is_wide in [true, false] {
        check_sizes(
            case,
            &[40, large(case)],
            Options::default().atomic64(is_wide),
            double,
        )?;
    }
    check_sizes(case, &[500], Options::default(), |random| {
        double(random).to_bits() as i64
    })
}

fn totals_do_not_overflow(case: &Case) -> Outcome {
    fn total<W: Weight>(case: &Case, weights: [W; 3]) -> Result<W::Total, Error> {
        let edges = (0..).zip(weights).map(|(at, weight)| (at, at + 1, weight));
        Ok(check(case, &Graph::from_edges(4, edges)?, Options::default())?.weight)
    }
    assert_eq!(total(case, [u32::MAX; 3])?, 3 * u64::from(u32::MAX));
    assert_eq!(total(case, [i32::MIN; 3])?, 3 * i64::from(i32::MIN));
    assert_eq!(total(case, [i64::MAX; 3])?, 3 * i128::from(i64::MAX));
    assert_eq!(total(case, [f32::MAX; 3])?, 3.0 * f64::from(f32::MAX));
    assert_eq!(total(case, [1e100f64, 1.0, -1e100])?, 1.0);
    assert_eq!(total(case, [1.0, f64::INFINITY, 2.0])?, f64::INFINITY);
    Ok(())
}

fn the_device_names_what_is_wrong(case: &Case) -> Outcome {
    let backend = &case.backend;
    let (chosen, labels) = (backend.allocate(2)?, backend.allocate(3)?);
    let run = |solver: &mut Solver<f64>, starts: &[u32], targets: [u32; 3], last: f64| {
        let (starts, targets) = (backend.upload(starts)?, backend.upload(&targets)?);
        solver.enqueue(
            &starts,
            &targets,
            &backend.upload(&[2.0, 1.0, last])?,
            &chosen,
            &labels,
        )?;
        solver.summary().map(|summary| summary.components)
    };
    let list = &mut Solver::new(backend, Layout::EdgeList, 3, 3, &Options::default())?;
    let outside = |edge| Err(Error::from(Reason::VertexOutOfRange { edge, vertices: 3 }));
    assert_eq!(run(list, &[0, 3, 0], [1, 1, u32::MAX], 0.0), outside(1));
    assert_eq!(run(list, &[0, 1, 0], [1, 1, u32::MAX], 0.0), outside(2));
    let nan = f64::from_bits(f64::NEG_INFINITY.to_bits() + 1);
    assert_eq!(
        run(list, &[0, 0, 0], [1, 1, 0], nan),
        Err(Error::from(Reason::NanWeight { edge: 2 }))
    );
    assert!(matches!(
        run(list, &[0], [1; 3], 0.0),
        Err(Error::WrongLength { .. })
    ));
    assert_eq!(run(list, &[0, 0, 0], [1, 1, 0], 0.0), Ok(2));
    assert_eq!(
        (chosen.download()?, labels.download()?),
        (vec![1, NO_EDGE], vec![0, 0, 2])
    );

    let rows = &mut Solver::new(backend, Layout::Csr, 3, 3, &Options::default().filter(true))?;
    for (offsets, at) in [([1, 1, 2, 3], 0), ([0, 9, 2, 3], 2), ([0, 1, 2, 2], 3)] {
        assert_eq!(
            run(rows, &offsets, [1, 2, 0], 0.0),
            Err(Error::from(Reason::BadOffset { at, edges: 3 }))
        );
    }
    assert_eq!(run(rows, &[0, 1, 2, 3], [7, 2, 0], 0.0), outside(0));
    assert_eq!(run(rows, &[0, 1, 2, 3], [1, 2, 0], 0.0), Ok(1));

    let huge = Solver::<u32>::new(backend, Layout::Csr, 1 << 31, 1, &Options::default());
    assert!(
        huge.unwrap_err()
            .to_string()
            .contains("from 0 to 1000000000")
    );
    Ok(())
}

fn checking_mode_agrees(case: &Case) -> Outcome {
    let mut random = StdRng::seed_from_u64(5);
    let edges = if case.limits().loop_turns.is_some() {
        900
    } else {
        9000
    };
    let graph = in_rows(&random_graph(
        &mut random,
        [edges / 20, edges],
        |random, _, _| random.random_range(0..50),
    ));
    let options = Options::default().run(case.options().checking(1));
    let forest = mst::solve_with::<i32>(&case.backend, &graph, &options)?;
    assert!((forest.edges, forest.labels) == kruskal(&graph));
    Ok(())
}
