//! Shortest paths from one source.

use super::oracle::{bellman_ford, dijkstra, hilly, in_rows, random_graph};
use crate::harness::{Case, Outcome, skip_unless, tests};
use gridstep::graph::{Element, Graph, Layout, Reason, Weight};
use gridstep::sssp::{self, NO_VERTEX, Options, Paths, Solver};
use gridstep::{Backend, Buffer, Runner, verify};
use rand::prelude::*;

tests! {
    // A forced way takes the near-far method, where the CPU would choose Dijkstra's. So some tests are in both lists.
    every_way: [
        random_graphs_match_dijkstra,
        negative_weights_match_bellman_ford: Slow,
        known_cases: Slow,
        a_long_road_takes_many_rounds: Slow,
        floats_match_dijkstra_to_the_bit: Slow,
        long_integers_and_doubles: Slow,
    ],
    once: [
        known_cases,
        a_long_road_takes_many_rounds,
        graphs_without_weights_go_breadth_first,
        floats_match_dijkstra_to_the_bit,
        long_integers_and_doubles: Slow,
        only_a_cycle_that_is_reached_is_an_error,
        small_random_graphs_match_bellman_ford: Slow,
        a_solver_searches_again_and_replays,
        many_sources_take_a_lane_each,
        bad_input_is_refused,
        checking_mode_agrees: Slow,
    ],
}

fn options(case: &Case) -> Options {
    Options::default().run(case.options())
}

fn arcs<W: Weight>(graph: &Graph<W>, whole: fn(W::Distance) -> i64) -> Vec<(u32, u32, i64)> {
    let forward = graph
        .edges()
        .map(|(from, to, weight)| (from, to, whole(weight.into())));
    let both = |arc @ (from, to, weight)| {
        [
            Some(arc),
            (!graph.is_directed()).then_some((to, from, weight)),
        ]
    };
    forward.flat_map(both).flatten().collect()
}

/// `right` has each vertex's distance and fewest edges. The predecessor must be the lowest that gives both.
#[track_caller]
fn check<D: Element>(
    found: &Paths<D>,
    arcs: &[(u32, u32, i64)],
    right: &[Option<(i64, usize)>],
    whole: fn(D) -> i64,
) {
    let mut predecessors = vec![NO_VERTEX; right.len()];
    for &(from, to, weight) in arcs {
        if right[from as usize]
            .is_some_and(|(length, edges)| right[to as usize] == Some((length + weight, edges + 1)))
        {
            predecessors[to as usize] = predecessors[to as usize].min(from);
        }
    }
    for (vertex, best) in right.iter().enumerate() {
        let own = (
            found.get(vertex as u32).map(whole),
            found.predecessors().unwrap()[vertex],
        );
        assert_eq!(
            own,
            (best.map(|best| best.0), predecessors[vertex]),
            "vertex {vertex} of {}",
            right.len()
        );
    }
}

fn check_by_dijkstra(
    case: &Case,
    graph: &Graph<i32>,
    sources: &[u32],
    options: &Options,
) -> Outcome {
    let (found, arcs) = (
        sssp::solve_with(&case.backend, graph, sources, options)?,
        arcs(graph, |own| own),
    );
    check(
        &found,
        &arcs,
        &dijkstra(graph.vertex_count(), &arcs, sources),
        |own| own,
    );
    Ok(())
}

fn random_graphs_match_dijkstra(case: &Case) -> Outcome {
    let (random, vertices) = (
        &mut StdRng::seed_from_u64(1),
        if case.is_gpu() { 200_000 } else { 1500 },
    );
    let graph = random_graph(random, [vertices, 3 * vertices], |random, _, _| {
        random.random_range(0..9)
    });
    check_by_dijkstra(case, &graph, &[0], &options(case))?;
    check_by_dijkstra(
        case,
        &in_rows(&graph),
        &[7, 900, 7],
        &options(case).delta(2.5),
    )?;
    // One vertex has a third of the edges, and a few weights are far above the others.
    let edge = |nth| {
        let [from, to] = [(); 2].map(|()| random.random_range(0..vertices as u32));
        (
            if nth % 3 == 0 { 5 } else { from },
            to,
            random.random_range(1..=if nth % 50 == 0 { 1_000_000 } else { 100 }),
        )
    };
    let graph = Graph::from_edges(vertices, (0..vertices).map(edge))?;
    check_by_dijkstra(case, &graph.undirected(), &[5], &options(case))
}

fn many_sources_take_a_lane_each(case: &Case) -> Outcome {
    let (backend, vertices) = (&case.backend, if case.is_gpu() { 2500 } else { 70 });
    let graph = random_graph(
        &mut StdRng::seed_from_u64(26),
        [vertices, 2 * vertices],
        |random, _, _| random.random_range(0..9),
    );
    let (sources, arcs) = (Vec::from_iter(0..vertices as u32), arcs(&graph, |own| own));
    let all = sssp::solve_each(backend, &graph, &sources, &options(case).routes(false))?;
    assert_eq!(all.len(), vertices);
    for (paths, &source) in all.iter().zip(&sources).step_by(vertices / 35) {
        let right = dijkstra(vertices, &arcs, &[source])
            .into_iter()
            .map(|own| Some(own?.0));
        assert!(
            sources.iter().map(|&to| paths.get(to)).eq(right),
            "from {source}"
        );
    }

    let mut solver = Solver::<i32>::new(backend, Layout::EdgeList, 3, 2, &options(case))?;
    let (starts, targets) = (backend.upload(&[0, 1])?, backend.upload(&[1, 2])?);
    let mut search = |weights: [i32; 2], sources: [u32; 2]| {
        let rows = backend.upload(&[7; 8])?;
        solver.load(&starts, &targets, &backend.upload(&weights)?)?;
        solver.enqueue_each(&backend.upload(&sources)?, &rows, 4)?;
        solver.finish().and_then(|_| rows.download())
    };
    assert_eq!(search([2, 3], [1, 0])?, [i32::MAX, 0, 3, 7, 0, 2, 5, 7]);
    let (vertex, vertices, number) = (2, 3, "i32");
    for (weights, sources, reason) in [
        ([2, -3], [1, 0], Reason::NegativeWeights),
        (
            [2, 3],
            [1, 9],
            Reason::NoSuchSource {
                vertex: 9,
                vertices,
            },
        ),
        (
            [i32::MAX_LENGTH; 2],
            [1, 0],
            Reason::PathTooLong { vertex, number },
        ),
    ] {
        assert_eq!(search(weights, sources), Err(reason.into()));
    }
    Ok(())
}

fn negative_weights_match_bellman_ford(case: &Case) -> Outcome {
    let vertices = if case.is_gpu() { 20_000 } else { 600 };
    let graph = hilly(2, [vertices, 3 * vertices], |weight| weight);
    let (found, arcs) = (
        sssp::solve_with(&case.backend, &graph, &[1], &options(case))?,
        arcs(&graph, |own| own),
    );
    check(
        &found,
        &arcs,
        &bellman_ford(vertices, &arcs, 1).unwrap(),
        |own| own,
    );
    Ok(())
}

fn known_cases(case: &Case) -> Outcome {
    let solve = |edges: &[(u32, u32, i32)], sources| {
        let graph = Graph::from_edges(4, edges.iter().copied())?;
        sssp::solve_with(&case.backend, &graph, sources, &options(case))
    };
    let none = i64::UNREACHABLE;
    let tied = solve(
        &[(0, 2, 1), (0, 1, 1), (2, 3, 1), (1, 3, 1), (1, 1, 0)],
        &[0],
    )?;
    assert_eq!(
        (tied.route(3), tied.route(0), tied.route(4)),
        (Some(vec![0, 1, 3]), Some(vec![0]), None)
    );
    let round = solve(
        &[(0, 3, 2), (3, 1, 0), (1, 2, 0), (2, 1, 0), (2, 3, 0)],
        &[0],
    )?;
    assert_eq!(round.route(2), Some(vec![0, 3, 1, 2]));
    assert_eq!(solve(&[], &[2])?.distances(), [none, none, 0, none]);
    assert_eq!(solve(&[(0, 1, 3)], &[])?.distances(), [none; 4]);
    let overtaken = solve(&[(0, 1, -3), (1, 2, 1)], &[0, 1])?;
    assert_eq!(
        (overtaken.distances(), overtaken.route(2)),
        (&[0, -3, -2, none][..], Some(vec![0, 1, 2]))
    );

    let graph = Graph::from_edges(3, [(0, 1, 4i32), (1, 2, 5)])?;
    let each = sssp::solve_each(
        &case.backend,
        &graph,
        &[2, 0],
        &options(case).undirected().routes(false),
    )?;
    assert_eq!(
        [each[0].distances(), each[1].distances()],
        [[9, 5, 0], [0, 4, 9]]
    );
    assert_eq!(each[0].route(0), None);
    assert!(
        sssp::solve(&case.backend, &Graph::<i32>::from_edges(0, [])?, &[])?
            .distances()
            .is_empty()
    );
    Ok(())
}

fn a_long_road_takes_many_rounds(case: &Case) -> Outcome {
    let len = if case.is_gpu() { 20_000 } else { 400 };
    let graph = Graph::from_edges(
        len as usize + 1,
        (0..len).map(|from| (from, from + 1, 1 + (from % 7) as i32 * 1000)),
    )?;
    check_by_dijkstra(case, &graph, &[0], &options(case))
}

fn graphs_without_weights_go_breadth_first(case: &Case) -> Outcome {
    let graph = random_graph(&mut StdRng::seed_from_u64(3), [2000, 3000], |_, _, _| 1);
    check_by_dijkstra(case, &graph, &[0, 1, 2], &options(case))
}

fn floats_match_dijkstra_to_the_bit(case: &Case) -> Outcome {
    let weight = |random: &mut StdRng, _, _| match random.random_range(0..20) {
        0 => f32::INFINITY,
        1 => -0.0,
        _ => random.random::<f32>().powi(4),
    };
    let graph = random_graph(&mut StdRng::seed_from_u64(4), [900, 9000], weight);
    let found = sssp::solve_with(&case.backend, &graph, &[0], &options(case))?;
    let mut right = vec![f32::INFINITY; 900];
    let mut open = Vec::from_iter(0..900u32);
    right[0] = 0.0;
    while let Some(nth) = (0..open.len()).min_by_key(|&nth| right[open[nth] as usize].to_bits()) {
        let vertex = open.swap_remove(nth);
        for (_, to, weight) in graph.edges().filter(|edge| edge.0 == vertex) {
            right[to as usize] = right[to as usize].min(right[vertex as usize] + weight);
        }
    }
    assert_eq!(found.distances(), right);
    assert!((0..900).all(|vertex| found.route(vertex).map(|route| route[0]) == found.get(vertex).map(|_| 0)));
    Ok(())
}

fn long_integers_and_doubles(case: &Case) -> Outcome {
    skip_unless(
        case.limits().atomic64 && case.limits().float64,
        "the device has no wide atomics",
    )?;
    // Each weight fits `i32`, and their sum does not.
    let graph = Graph::from_edges(9, (0..8).map(|from| (from, from + 1, 400_000_000i32)))?;
    assert_eq!(
        sssp::solve_with(&case.backend, &graph, &[0], &options(case))?.get(8),
        Some(3_200_000_000)
    );
    let graph = hilly(5, [300, 900], |weight| i64::from(weight) << 40);
    let (found, whole) = (
        sssp::solve(&case.backend, &graph, &[1])?,
        arcs(&graph, |own| own),
    );
    check(
        &found,
        &whole,
        &bellman_ford(300, &whole, 1).unwrap(),
        |own| own,
    );
    let graph = random_graph(&mut StdRng::seed_from_u64(6), [300, 900], |random, _, _| {
        f64::from(random.random_range(0..99)) / 8.0
    });
    let (found, whole) = (
        sssp::solve_with(&case.backend, &graph, &[1], &options(case))?,
        arcs(&graph, |own| (own * 8.0) as i64),
    );
    check(&found, &whole, &dijkstra(300, &whole, &[1]), |own| {
        (own * 8.0) as i64
    });
    Ok(())
}

fn only_a_cycle_that_is_reached_is_an_error(case: &Case) -> Outcome {
    let tail = (5..60).map(|from| (from, from + 1, 1));
    let graph = Graph::from_edges(
        61,
        [(0, 3, 1i32), (3, 4, 2), (4, 5, -4), (5, 3, 1), (1, 2, -7)]
            .into_iter()
            .chain(tail),
    )?;
    let error = sssp::solve(&case.backend, &graph, &[0]).unwrap_err();
    assert_eq!(error.reason(), Some(&Reason::NegativeCycle { vertex: 3 }));
    assert_eq!(sssp::solve(&case.backend, &graph, &[1])?.get(2), Some(-7));
    let error = sssp::solve(&case.backend, &graph.undirected(), &[1]).unwrap_err();
    assert_eq!(error.reason(), Some(&Reason::NegativeCycle { vertex: 1 }));
    Ok(())
}

fn small_random_graphs_match_bellman_ford(case: &Case) -> Outcome {
    let (random, mut cycles) = (&mut StdRng::seed_from_u64(7), 0);
    let graphs = case.sized(60, 300);
    for _ in 0..graphs {
        let vertices = random.random_range(1..40);
        let graph = random_graph(random, [vertices, 2 * vertices], |random, _, _| {
            random.random_range(-3..12)
        });
        let (outcome, arcs) = (
            sssp::solve(&case.backend, &graph, &[0]),
            arcs(&graph, |own| own),
        );
        match (
            bellman_ford(vertices, &arcs, 0),
            outcome.as_ref().map_err(|error| error.reason()),
        ) {
            (Some(right), Ok(found)) => check(found, &arcs, &right, |own| own),
            (None, Err(Some(&Reason::NegativeCycle { vertex }))) => {
                assert_eq!(bellman_ford(vertices, &arcs, vertex), None);
                cycles += 1;
            }
            (right, _) => panic!("{outcome:?} for {right:?} in {arcs:?}"),
        }
    }
    assert!(cycles > 0 && cycles < graphs / 2, "{cycles}");
    Ok(())
}

fn a_solver_searches_again_and_replays(case: &Case) -> Outcome {
    let backend = &case.backend;
    let mut solver =
        Solver::<f32>::new(backend, Layout::Csr, 3, 3, &options(case).most_phases(20))?;
    let (source, distances) = (backend.upload(&[0])?, backend.allocate(3)?);
    assert_eq!(
        solver.enqueue(&source, &distances),
        Err(Reason::NoGraph.into())
    );
    let (offsets, targets) = (backend.upload(&[0, 1, 2, 3])?, backend.upload(&[1, 2, 0])?);
    solver.load(&offsets, &targets, &backend.upload(&[0.5, 2.0, 8.0])?)?;
    let mut runner = Runner::new(backend, &case.options())?;
    let recording = runner.record(|_| solver.enqueue(&source, &distances))?;
    assert_eq!(distances.download()?, [0.0, 0.5, 2.5]);
    source.upload(&[2])?;
    runner.replay(&recording)?;
    assert_eq!(distances.download()?, [8.0, 8.5, 0.0]);

    source.upload(&[3])?;
    solver.enqueue(&source, &distances)?;
    assert_eq!(
        solver.finish(),
        Err(Reason::NoSuchSource {
            vertex: 3,
            vertices: 3
        }
        .into())
    );
    source.upload(&[1])?;
    solver.load_unweighted(&offsets, &targets)?;
    solver.enqueue(&source, &distances)?;
    solver.finish()?;
    assert_eq!(distances.download()?, [2.0, 0.0, 1.0]);
    Ok(())
}

fn bad_input_is_refused(case: &Case) -> Outcome {
    let backend = &case.backend;
    let load = |offsets: [u32; 3], targets: [u32; 2], weights: [f32; 2]| {
        let mut solver = Solver::new(backend, Layout::Csr, 2, 2, &options(case))?;
        solver.load(
            &backend.upload(&offsets)?,
            &backend.upload(&targets)?,
            &backend.upload(&weights)?,
        )
    };
    let line =
        |weight: f32| Graph::from_edges(30, (0..29).map(|from| (from, from + 1, weight))).unwrap();
    let solve = |weight, source, options| {
        sssp::solve_with(backend, &line(weight), &[source], &options).map(drop)
    };
    let number = "f32";
    let outcomes = [
        (
            load([0, 3, 2], [0, 1], [1.0; 2]),
            Reason::BadOffset { at: 2, edges: 2 },
        ),
        (
            load([0, 1, 2], [0, 2], [1.0; 2]),
            Reason::VertexOutOfRange {
                edge: 1,
                vertices: 2,
            },
        ),
        (
            load([0, 1, 2], [0, 1], [1.0, f32::NAN]),
            Reason::NanWeight { edge: 1 },
        ),
        (
            load([0, 1, 2], [0, 1], [f32::NEG_INFINITY, 1.0]),
            Reason::WeightTooLarge { edge: 0, number },
        ),
        (
            solve(2e37, 0, options(case)),
            Reason::PathTooLong { vertex: 3, number },
        ),
        (
            solve(2.0, 30, options(case)),
            Reason::NoSuchSource {
                vertex: 30,
                vertices: 30,
            },
        ),
        (
            solve(2.0, 0, options(case).delta(0.0)),
            Reason::BadDelta("0".into()),
        ),
        (
            solve(2.0, 0, options(case).most_phases(9)),
            Reason::Unfinished { phases: 9 },
        ),
    ];
    for (outcome, reason) in outcomes {
        assert_eq!(outcome, Err(reason.into()));
    }
    Ok(())
}

fn checking_mode_agrees(case: &Case) -> Outcome {
    let plain = random_graph(&mut StdRng::seed_from_u64(8), [60, 200], |random, _, _| {
        random.random_range(0..50)
    });
    let level = random_graph(&mut StdRng::seed_from_u64(8), [60, 200], |_, _, _| 1);
    for graph in [plain, level, hilly(8, [60, 200], |weight| weight)] {
        let distances = verify(|run| {
            let paths = sssp::solve_with(
                &case.backend,
                &graph,
                &[0],
                &Options::default().delta(9.0).run(run.clone()),
            )?;
            Ok((
                Vec::from_iter((0..60).map(|vertex| paths.get(vertex))),
                paths.predecessors().map(<[u32]>::to_vec),
            ))
        });
        let right = bellman_ford(60, &arcs(&graph, |own| own), 0).unwrap();
        assert_eq!(
            distances?.0,
            Vec::from_iter(right.iter().map(|best| best.map(|best| best.0)))
        );
    }
    Ok(())
}
