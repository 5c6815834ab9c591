//! Criterion benchmarks, for following one's own changes on the backend that `GRIDSTEP_BACKEND`
//! names. The scoreboard makes the comparisons with peers.

use criterion::{BenchmarkId, Criterion, Throughput};
use gridstep::Extent;
use gridstep::knapsack::{self, Solver};
use gridstep::sort::{self, Rows, Sorter};
use gridstep::topk::{self, Selector};
use gridstep::tridiagonal::{self, Batch, View};
use gridstep::{AnyBackend, Backend, Buffer, Options, Runner, Way, align, apsp, fft, mst};
use gridstep_benches::{IdleJob, Pattern, Result, Systems, plain_knapsack, random_instance};
use gridstep_benches::{
    Network, Relatives, check_signal, exact_result, kruskal_weight, random_signal,
};

const STEPS: u32 = 10_000;
const ITEMS: usize = 10_000;
const ROWS: usize = 1 << 22;

fn main() -> Result<()> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let backend = AnyBackend::from_env()?;
    barriers(&mut criterion, &backend)?;
    knapsacks(&mut criterion, &backend)?;
    tridiagonals(&mut criterion, &backend)?;
    orders(&mut criterion, &backend)?;
    graphs(&mut criterion, &backend)?;
    alignments(&mut criterion, &backend)?;
    transforms(&mut criterion, &backend)?;
    criterion.final_summary();
    Ok(())
}

fn barriers(criterion: &mut Criterion, backend: &AnyBackend) -> Result<()> {
    let mut group = criterion.benchmark_group(format!("{}/barrier", backend.info().backend));
    group.throughput(Throughput::Elements(STEPS.into()));
    let job = IdleJob::new(backend, STEPS);
    for barrier in backend.barriers() {
        let mut runner = Runner::new(
            backend,
            &Options::default().way(Way::Persistent).barrier(barrier),
        )?;
        let mut run = || runner.enqueue(&job).and_then(|()| runner.finish());
        run()?;
        group.bench_function(barrier, |bencher| {
            bencher.iter(|| run().expect("it ran before"))
        });
    }
    Ok(())
}

fn knapsacks(criterion: &mut Criterion, backend: &AnyBackend) -> Result<()> {
    let mut group = criterion.benchmark_group(format!("{}/knapsack", backend.info().backend));
    group.throughput(Throughput::Elements(ITEMS as u64));
    for capacity in [10_000, 100_000, 1_000_000] {
        let problem = random_instance(ITEMS, capacity)?;
        let mut solver = Solver::new(
            backend,
            &problem,
            &knapsack::Options::default().presolve(false),
        )?;
        assert_eq!(solver.solution()?.value, plain_knapsack(&problem));
        group.bench_function(BenchmarkId::from_parameter(capacity), |bencher| {
            bencher.iter(|| solver.solution().expect("it ran before"));
        });
    }
    Ok(())
}

fn tridiagonals(criterion: &mut Criterion, backend: &AnyBackend) -> Result<()> {
    let mut group = criterion.benchmark_group(format!("{}/tridiagonal", backend.info().backend));
    group.throughput(Throughput::Elements(ROWS as u64));
    for rows in [64, 4096, ROWS] {
        let (batch, systems) = (
            Batch::contiguous(Extent {
                count: ROWS / rows,
                len: rows,
            }),
            Systems::<f32>::random(ROWS, rows < ROWS),
        );
        let (matrix, rhs, x) = systems.upload(backend)?;
        let mut solver =
            tridiagonal::Solver::new(backend, &batch, &tridiagonal::Options::default())?;
        let mut run = || {
            solver
                .enqueue(&matrix, &rhs, &View::packed(&x))
                .and_then(|()| solver.finish())
        };
        run()?;
        systems.check(&batch, 1, &x.download()?)?;
        group.bench_function(BenchmarkId::from_parameter(rows), |bencher| {
            bencher.iter(|| run().expect("it ran before"));
        });
    }
    Ok(())
}

fn orders(criterion: &mut Criterion, backend: &AnyBackend) -> Result<()> {
    let mut group = criterion.benchmark_group(format!("{}/order", backend.info().backend));
    group.throughput(Throughput::Elements(ROWS as u64));
    let (keys, sorted) = (
        backend.upload(&Pattern::Random.words(ROWS))?,
        backend.allocate(ROWS)?,
    );
    for count in [1, 256, 16_384] {
        let rows = Rows::uniform(Extent {
            count,
            len: ROWS / count,
        });
        let mut sorter = Sorter::<u32>::new(backend, &rows, &sort::Options::default())?;
        let mut sort = || {
            sorter
                .enqueue(&keys, &sorted)
                .and_then(|()| sorter.finish())
        };
        sort()?;
        assert!(
            sorted
                .download()?
                .chunks(rows.longest())
                .all(<[u32]>::is_sorted)
        );
        group.bench_function(BenchmarkId::new("sort", count), |bencher| {
            bencher.iter(|| sort().expect("it ran before"));
        });

        let mut selector =
            Selector::new(backend, &rows, 50, &topk::Options::default().smallest(true))?;
        let (values, indices) = (backend.allocate(50 * count)?, backend.allocate(50 * count)?);
        let mut select = || {
            selector
                .enqueue(&keys, &values, &indices)
                .and_then(|()| selector.finish())
        };
        select()?;
        assert_eq!(values.download()?[..50], sorted.download()?[..50]);
        group.bench_function(BenchmarkId::new("top 50", count), |bencher| {
            bencher.iter(|| select().expect("it ran before"));
        });
    }
    Ok(())
}

fn graphs(criterion: &mut Criterion, backend: &AnyBackend) -> Result<()> {
    let mut group = criterion.benchmark_group(format!("{}/graph", backend.info().backend));
    let graph = Network::Grid(512).edge_list()?;
    assert_eq!(mst::solve(backend, &graph)?.weight, kruskal_weight(&graph));
    group.bench_function("forest", |bencher| {
        bencher.iter(|| mst::solve(backend, &graph).expect("it ran before"));
    });
    let graph = Network::Grid(32).edge_list()?.undirected();
    assert!(apsp::solve(backend, &graph)?.get(0, 1023).is_some());
    group.bench_function("distances", |bencher| {
        bencher.iter(|| apsp::solve(backend, &graph).expect("it ran before"));
    });
    Ok(())
}

fn alignments(criterion: &mut Criterion, backend: &AnyBackend) -> Result<()> {
    let (relatives, scoring) = (Relatives::new(ITEMS), Relatives::scoring()?);
    let pair = || {
        align::pair(
            backend,
            &relatives.sequences[0],
            &relatives.sequences[1],
            &scoring,
        )
    };
    assert_eq!(pair()?.score(), relatives.score());
    criterion.bench_function(&format!("{}/align", backend.info().backend), |bencher| {
        bencher.iter(|| pair().expect("it ran before"));
    });
    Ok(())
}

fn transforms(criterion: &mut Criterion, backend: &AnyBackend) -> Result<()> {
    let mut group = criterion.benchmark_group(format!("{}/fft", backend.info().backend));
    for len in [1 << 20, 1_000_000, 1_000_003] {
        let signal = random_signal(1, len);
        let (input, output) = (backend.upload(&signal)?, backend.allocate(len)?);
        let mut transform =
            fft::Transform::forward(backend, &fft::Array::new(&[len]), &fft::Options::default())?;
        let mut run = || {
            transform
                .enqueue(&input, &output)
                .and_then(|()| transform.finish())
        };
        run()?;
        check_signal(&output.download()?, &exact_result(&signal, None))?;
        group.bench_function(BenchmarkId::from_parameter(len), |bencher| {
            bencher.iter(|| run().expect("it ran before"));
        });
    }
    Ok(())
}
