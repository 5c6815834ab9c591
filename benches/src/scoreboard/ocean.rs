//! The ocean analysis against CuPy, and how well its parts balance.

#[path = "../../../tests/suite/ocean/oracle.rs"]
mod oracle;
#[path = "../../../examples/ocean/world.rs"]
pub(crate) mod world;

use crate::Bench;
use crate::board::OURS;
use crate::timing::{SAMPLES, SHORT_CALLS, median, time_calls};
use gridstep::balance::{self, Policy};
use gridstep::ocean::{Ensemble, Filter, Levels, Observation, Options, Problem, Real, Size};
use gridstep::{AnyBackend, Backend, Buffer, DeviceBuffer, DeviceKind};
use gridstep_benches::Result;
use oracle::{Reference, assert_close, by_member, gaspari_cohn, haversine_km};
use std::ops::Range;
use std::time::Duration;
use world::{MEMBERS, RADIUS_KM};

pub(crate) const WHOLE: &str = "ocean analysis, from the observations on";
pub(crate) const COUNTED: &str = "ocean analysis, once they are counted";
pub(crate) const LARGE: &str = "ocean analysis at one degree, 128 members";
pub(crate) const DEEP: &str = "ocean analysis at one degree, 30 levels localised in the vertical";
pub(crate) const ESTIMATED: &str = "ocean, 64 balanced parts: largest over mean estimated cost";
pub(crate) const MEASURED: &str = "ocean, 64 balanced parts: largest over mean measured time";
const LEVELS: usize = 30;
const LEVEL_STEP_M: f64 = 50.0;
const VERTICAL_RADIUS_M: f64 = 100.0;
const PARTS: usize = 64;
/// The rounds of timing the parts and refitting their costs, before the one that counts.
const REFITS: usize = 3;
const MODELLED_RANKS: usize = 4000;
/// One point in so many is checked, to so many degrees.
const CHECKED_STEP: usize = 997;
const TOLERANCE: f64 = 5e-3;

pub(crate) fn measure(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    let (folder, limits) = (bench.arguments.data.join("ocean"), backend.info().limits);
    if ![WHOLE, LARGE, DEEP].iter().any(|name| bench.wants(name)) {
        return Ok(());
    } else if !folder.is_dir() {
        eprintln!("skipping {WHOLE}: {} is missing", folder.display());
        return Ok(());
    }
    let is_gpu = limits.kind != DeviceKind::Cpu;
    if bench.wants(WHOLE) {
        let problem = flat(world::argo::<f32>(&folder, 1, MEMBERS)?)?;
        time_whole(bench, backend, &problem, [WHOLE, OURS])?;
        if is_gpu {
            time_policies(bench, backend, &problem)?;
        }
        if is_gpu && limits.float64 {
            let doubles = flat(world::argo::<f64>(&folder, 1, MEMBERS)?)?;
            time_whole(bench, backend, &doubles, [WHOLE, "gridstep, in f64"])?;
        }
        time_parts(bench, backend, &problem)?;
        time_peer(bench, backend, &problem, WHOLE)?;
        time_peer(bench, backend, &problem, COUNTED)?;
    }
    for name in [LARGE, DEEP] {
        if is_gpu && bench.wants(name) {
            let problem = match name {
                LARGE => flat(world::argo(&folder, 2, 128)?)?,
                _ => deep(world::argo(&folder, 2, MEMBERS)?)?,
            };
            time_whole(bench, backend, &problem, [name, OURS])?;
            time_peer(bench, backend, &problem, name)?;
        }
    }
    Ok(())
}

fn flat<F: Real>((ensemble, observations): (Ensemble<F>, Vec<Observation>)) -> Result<Problem<F>> {
    Ok(Problem::new(ensemble, &observations, RADIUS_KM)?)
}

/// Each level has the members in another order, and each profile is observed between all levels.
fn deep((surface, profiles): (Ensemble<f32>, Vec<Observation>)) -> Result<Problem<f32>> {
    let fields = Vec::from_iter(surface.values().chunks(surface.lattice().cells()));
    let layers = Vec::from_iter(
        (0..MEMBERS * LEVELS).map(|nth| fields[(nth / LEVELS + nth % LEVELS) % MEMBERS]),
    );
    let ensemble = Ensemble::new(surface.lattice().clone(), MEMBERS, LEVELS, layers.concat())?;
    let profile = |own: Observation| {
        (1..LEVELS).map(move |level| {
            Observation::at_depth(
                own.place,
                0,
                (level as f64 - 0.25) * LEVEL_STEP_M,
                own.value,
                own.error,
            )
        })
    };
    flat((
        ensemble.with_variables(vec![Levels::at(&depths(LEVELS))?])?,
        profiles.into_iter().flat_map(profile).collect(),
    ))
}

fn depths(levels: usize) -> Vec<f64> {
    (0..levels)
        .map(|level| level as f64 * LEVEL_STEP_M)
        .collect()
}

fn size_of<F: Real>(problem: &Problem<F>) -> Size {
    Size {
        points: problem.points().len(),
        ..problem.ensemble().domain().size()
    }
}

fn time_peer(
    bench: &mut Bench,
    backend: &AnyBackend,
    problem: &Problem<f32>,
    name: &str,
) -> Result<()> {
    if let Some(peer) = &bench.peer {
        let ((numbers, sizes), search) = (
            peer_input(problem)?,
            if name == COUNTED { "listed" } else { "whole" },
        );
        let (found, timing) =
            peer.cupy_letkf(&numbers, sizes, [RADIUS_KM, VERTICAL_RADIUS_M], search)?;
        check_analysis(problem, &found)?;
        bench.board.add(name, backend, "CuPy", true, timing);
    }
    Ok(())
}

fn all<F: Real>(problem: &Problem<F>) -> Range<usize> {
    0..problem.points().len()
}

pub(crate) fn check_analysis<F: Real>(problem: &Problem<F>, found: &[F]) -> Result<()> {
    let (observed, places) = problem.observed();
    let [values, errors] = [observed.values, observed.errors]
        .map(|numbers| numbers.iter().map(|&number| number.into()).collect());
    let Size {
        members,
        layers,
        points,
    } = size_of(problem);
    let reference = Reference {
        views: by_member(observed.ensemble, members),
        values,
        errors,
        inflation: 1.0,
    };
    let rows: Vec<_> = (0..layers * points)
        .step_by(CHECKED_STEP * layers * members / MEMBERS)
        .collect();
    let [state, found] = [&problem.part(all(problem))?, found]
        .map(|values| by_member(values, members).select_rows(&rows));
    let weight = |nth: usize, observation: usize| {
        let apart =
            ((rows[nth] / points) as f64 * LEVEL_STEP_M - problem.depths()[observation]).abs();
        match if layers > 1 {
            gaspari_cohn(apart / VERTICAL_RADIUS_M)
        } else {
            1.0
        } {
            0.0 => 0.0,
            own => {
                own * gaspari_cohn(
                    haversine_km(problem.points()[rows[nth] % points], places[observation])
                        / RADIUS_KM,
                )
            }
        }
    };
    assert_close(
        &found,
        &reference.analyse(&state, rows.len(), weight),
        TOLERANCE,
    );
    Ok(())
}

/// A filter, and an ensemble that it has analysed rightly. Later calls start from that, which is the same work.
fn checked<F: Real>(
    backend: &AnyBackend,
    problem: &Problem<F>,
    policy: Policy,
) -> Result<(Filter<F>, DeviceBuffer<F>)> {
    // Gross errors are looked for, and none is dropped, since the peer drops none.
    let (size, mut options) = (
        size_of(problem),
        Options::default().policy(policy).gross_error(Some(1e6)),
    );
    if size.layers > 1 {
        options = options.vertical_radius_m(VERTICAL_RADIUS_M);
    }
    let mut filter = Filter::in_depth(
        backend,
        size,
        problem.points(),
        &depths(size.layers),
        &options,
    )?;
    let (observed, places) = problem.observed();
    filter.observe_at_depths(&observed, places, problem.depths(), RADIUS_KM)?;
    let state = backend.upload(&problem.part(all(problem))?)?;
    analyse(&mut filter, &state, all(problem), 1)?;
    check_analysis(problem, &state.download()?)?;
    Ok((filter, state))
}

fn analyse<F: Real>(
    filter: &mut Filter<F>,
    state: &DeviceBuffer<F>,
    points: Range<usize>,
    calls: usize,
) -> Result<()> {
    (0..calls).try_for_each(|_| filter.enqueue(state, points.clone()))?;
    Ok(filter.finish().map(drop)?)
}

fn time_whole<F: Real>(
    bench: &mut Bench,
    backend: &AnyBackend,
    problem: &Problem<F>,
    [name, variant]: [&str; 2],
) -> Result<()> {
    let ((mut filter, state), (observed, places)) = (
        checked(backend, problem, Policy::default())?,
        problem.observed(),
    );
    let timing = time_calls(1, |_| {
        filter.observe_at_depths(&observed, places, problem.depths(), RADIUS_KM)?;
        analyse(&mut filter, &state, all(problem), 1)
    })?;
    bench.board.add(name, backend, variant, false, timing);
    Ok(())
}

fn time_policies(bench: &mut Bench, backend: &AnyBackend, problem: &Problem<f32>) -> Result<()> {
    for (variant, policy) in [
        (OURS, Policy::Queue),
        ("gridstep, blocks by the split", Policy::Split),
        ("gridstep, blocks of equal size", Policy::Even),
    ] {
        let (mut filter, state) = checked(backend, problem, policy)?;
        let timing = time_calls(1, |_| analyse(&mut filter, &state, all(problem), 1))?;
        bench.board.add(COUNTED, backend, variant, false, timing);
    }
    Ok(())
}

/// Each part has the whole device, as it would on a rank of its own.
fn time_parts(bench: &mut Bench, backend: &AnyBackend, problem: &Problem<f32>) -> Result<()> {
    let ((mut filter, state), points) = (
        checked(backend, problem, Policy::default())?,
        problem.points().len(),
    );
    let calls = if backend.info().limits.kind == DeviceKind::Cpu {
        1
    } else {
        SHORT_CALLS
    };
    let even = |parts: usize| {
        (0..parts).map(move |part| points * part / parts..points * (part + 1) / parts)
    };
    // Round by round, so that a slow spell does not fall on one part alone.
    let timed = |filter: &mut Filter<f32>,
                 parts: Vec<Range<usize>>|
     -> Result<Vec<(Range<usize>, Duration)>> {
        let mut times = vec![Vec::new(); parts.len()];
        for nth in (0..SAMPLES).flat_map(|_| 0..parts.len()) {
            let seconds = median(
                &mut |calls| analyse(filter, &state, parts[nth].clone(), calls),
                calls,
                1,
            )?;
            times[nth].push(Duration::from_secs_f64(seconds));
        }
        times.iter_mut().for_each(|times| times.sort());
        Ok(parts
            .into_iter()
            .zip(times.iter().map(|times| times[SAMPLES / 2]))
            .collect())
    };
    let unbalanced = timed(&mut filter, even(PARTS).collect())?;
    let (mut balanced, mut estimated) = (unbalanced.clone(), 0.0);
    for _ in 0..=REFITS {
        filter.refit(&balanced)?;
        let split = balance::split(backend, &filter.costs(), PARTS)?;
        (balanced, estimated) = (
            timed(&mut filter, split.parts().collect())?,
            split.imbalance,
        );
    }

    let seconds = |times: &[(_, Duration)]| {
        times
            .iter()
            .map(|(_, time)| time.as_secs_f64())
            .collect::<Vec<_>>()
    };
    let (unbalanced, balanced, costs) = (seconds(&unbalanced), seconds(&balanced), filter.costs());
    let largest = |loads: &[f64]| loads.iter().copied().fold(0.0, f64::max);
    let imbalance = |loads: &[f64]| largest(loads) * loads.len() as f64 / loads.iter().sum::<f64>();
    let even_loads: Vec<f64> = even(MODELLED_RANKS)
        .map(|part| costs[part].iter().sum())
        .collect();
    for (name, value) in [
        (ESTIMATED, estimated),
        (MEASURED, imbalance(&balanced)),
        (
            "ocean, 64 parts of equal size: largest over mean measured time",
            imbalance(&unbalanced),
        ),
        (
            "ocean, 64 parts: the slowest of equal size over the slowest balanced",
            largest(&unbalanced) / largest(&balanced),
        ),
        (
            "ocean, modelled efficiency of 4,000 ranks of equal size",
            1.0 / imbalance(&even_loads),
        ),
        (
            "ocean, modelled efficiency of 4,000 balanced ranks",
            1.0 / balance::split(backend, &costs, MODELLED_RANKS)?.imbalance,
        ),
    ] {
        bench.board.add_figure(name, backend, value);
    }
    Ok(())
}

/// The peer's file without the skipped observations, and the numbers of members, levels, points and observations.
fn peer_input(problem: &Problem<f32>) -> Result<(Vec<f32>, [usize; 4])> {
    let ((observed, places), points) = (problem.observed(), problem.points());
    let used: Vec<_> = (0..places.len())
        .filter(|&nth| observed.ensemble[nth].is_finite())
        .collect();
    let mut numbers = Vec::new();
    for places in [
        points.to_vec(),
        used.iter().map(|&nth| places[nth]).collect(),
    ] {
        numbers.extend(
            places
                .iter()
                .map(|place| place.lon as f32)
                .chain(places.iter().map(|place| place.lat as f32)),
        );
    }
    let size = size_of(problem);
    let depths = depths(size.layers)
        .into_iter()
        .chain(used.iter().map(|&nth| problem.depths()[nth]));
    numbers.extend(depths.map(|own| own as f32));
    for array in [observed.values, observed.errors]
        .into_iter()
        .chain(observed.ensemble.chunks(places.len()))
    {
        numbers.extend(used.iter().map(|&nth| array[nth]));
    }
    numbers.extend(problem.part(all(problem))?);
    Ok((
        numbers,
        [size.members, size.layers, points.len(), used.len()],
    ))
}
