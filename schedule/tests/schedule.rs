//! Plans against published answers and brute force, and the meter against a known counter.

use gridstep_schedule::energy::{self, Meter, Sensor};
use gridstep_schedule::{
    Error, Heuristic, Objective, Options, Plan, Power, State, Table, plan, trade_off,
};
use rand::prelude::*;
use std::time::{Duration, Instant};

const BARRED: f64 = f64::INFINITY;

/// The makespan, the energy and the peak power.
fn figures(table: &Table, assignment: &[usize], states: &[usize]) -> [f64; 3] {
    let mut loads = vec![0.0; table.machines()];
    for (row, &machine) in table.times().chunks(table.machines()).zip(assignment) {
        loads[machine] += row[machine]
            / table
                .power()
                .map_or(1.0, |power| power[machine].states[states[machine]].speed);
    }
    let makespan = loads.iter().copied().fold(0.0, f64::max);
    let each = table
        .power()
        .unwrap_or_default()
        .iter()
        .zip(states)
        .zip(loads);
    each.fold(
        [makespan, 0.0, 0.0],
        |[_, energy, peak], ((power, &state), load)| {
            let busy = power.states[state].busy;
            [
                makespan,
                energy + load * busy + (makespan - load) * power.idle,
                peak + if load > 0.0 { busy } else { power.idle },
            ]
        },
    )
}

fn is_near(one: f64, other: f64) -> bool {
    (one - other).abs() <= 1e-9 * other
}

/// Holds a plan to its own claims, and to the deadline and the cap.
#[track_caller]
fn check(table: &Table, plan: &Plan, [deadline, cap]: [f64; 2]) {
    assert_eq!(
        (plan.assignment.len(), plan.states.len()),
        (table.tasks(), table.machines())
    );
    let [makespan, energy, peak] = figures(table, &plan.assignment, &plan.states);
    assert!(
        makespan.is_finite()
            && is_near(plan.makespan, makespan)
            && plan.makespan <= deadline
            && peak <= cap
    );
    assert!(
        is_near(plan.energy.unwrap_or(0.0), energy)
            && is_near(plan.peak_power.unwrap_or(0.0), peak)
    );
}

fn random_table(random: &mut StdRng, tasks: usize, machines: usize, most_states: usize) -> Table {
    let mut time =
        |at: usize| match at % machines != at / machines % machines && random.random_ratio(1, 6) {
            true => BARRED,
            false => f64::from(random.random_range(1..50)),
        };
    let table = Table::new(machines, (0..tasks * machines).map(&mut time).collect()).unwrap();
    let power = |_| {
        let (idle, dynamic) = (
            f64::from(random.random_range(0..8)),
            f64::from(random.random_range(8..80)),
        );
        let state = |speed: f64| State::new(speed, idle + dynamic * speed.powi(3));
        let states = [1.0, 0.5, 0.25].map(state);
        Power::with_states(
            idle,
            states[..random.random_range(1..=most_states)].to_vec(),
        )
    };
    table
        .with_power((0..machines).map(power).collect())
        .unwrap()
}

fn all_choices(counts: Vec<usize>) -> Vec<Vec<usize>> {
    let extended = |all: Vec<Vec<usize>>, count: usize| {
        all.iter()
            .flat_map(|some| (0..count).map(move |last| [&some[..], &[last]].concat()))
            .collect()
    };
    counts.into_iter().fold(vec![Vec::new()], extended)
}

#[test]
fn small_cases_match_brute_force() {
    let random = &mut StdRng::seed_from_u64(1);
    for round in 0..300 {
        let table = random_table(random, round % 7, 1 + round % 3, 1 + round / 100);
        let settings = all_choices(
            table
                .power()
                .unwrap()
                .iter()
                .map(|power| power.states.len())
                .collect(),
        );
        let assignments = all_choices(vec![table.machines(); table.tasks()]);
        let all: Vec<_> = assignments
            .iter()
            .flat_map(|own| settings.iter().map(|states| figures(&table, own, states)))
            .collect();
        let limits = [20.0..150.0, 10.0..150.0].map(|range| {
            if random.random() {
                random.random_range(range)
            } else {
                BARRED
            }
        });
        for (objective, figure) in [(Objective::Makespan, 0), (Objective::Energy, 1)] {
            let allowed = all
                .iter()
                .filter(|own| own[0].is_finite() && own[0] <= limits[0] && own[2] <= limits[1]);
            let options = Options::default()
                .objective(objective)
                .deadline(limits[0])
                .power_cap(limits[1]);
            match (
                plan(&table, &options),
                allowed.map(|own| own[figure]).reduce(f64::min),
            ) {
                (Ok(plan), Some(best)) => {
                    check(&table, &plan, limits);
                    assert!(
                        is_near([plan.makespan, plan.energy.unwrap()][figure], best),
                        "{round}: {plan:?} for {best}"
                    );
                }
                (Err(Error::Deadline { best, .. } | Error::PowerCap { best, .. }), None) => {
                    check(&table, &best, [BARRED; 2])
                }
                (found, best) => panic!("{round}: {found:?} for {best:?}"),
            }
        }
    }
}

#[test]
fn every_plan_keeps_its_constraints() {
    let random = &mut StdRng::seed_from_u64(2);
    for round in 0..12 {
        let table = random_table(random, 40 + 30 * round, 2 + round, 1 + round % 3);
        let options = Options::default().steps(100_000);
        let quick = plan(&table, &options.clone().heuristic(Heuristic::MinMin)).unwrap();
        let limits = [4.0 * quick.makespan, 0.9 * quick.peak_power.unwrap()];
        for (&heuristic, objective) in Heuristic::ALL
            .iter()
            .flat_map(|own| [(own, Objective::Makespan), (own, Objective::Energy)])
        {
            match plan(
                &table,
                &options
                    .clone()
                    .heuristic(heuristic)
                    .objective(objective)
                    .deadline(limits[0])
                    .power_cap(limits[1]),
            ) {
                Ok(plan) => check(&table, &plan, limits),
                Err(Error::Deadline { best, .. }) => {
                    assert!(best.makespan > limits[0] && heuristic != Heuristic::Search)
                }
                // Its tasks may need every machine.
                Err(Error::PowerCap { best, .. }) => {
                    assert!(best.peak_power > Some(limits[1]) && table.machines() < 5)
                }
                Err(error) => panic!("{error}"),
            }
        }
        let searched = plan(&table, &options).unwrap();
        assert!(
            searched.makespan < quick.makespan && Ok(&searched) == plan(&table, &options).as_ref()
        );
    }
}

#[test]
fn the_curve_trades_time_for_energy() {
    let table = random_table(&mut StdRng::seed_from_u64(3), 100, 5, 3);
    let curve = trade_off(&table, 5, &Options::default().steps(200_000)).unwrap();
    curve
        .iter()
        .for_each(|plan| check(&table, plan, [BARRED; 2]));
    assert!(curve.len() > 3 && curve[0].is_modelled);
    assert!(
        curve
            .windows(2)
            .all(|pair| pair[0].makespan < pair[1].makespan && pair[0].energy > pair[1].energy)
    );
}

#[test]
fn bad_input_is_named() {
    assert_eq!(
        Table::new(2, vec![1.0; 3]),
        Err(Error::BadShape {
            times: 3,
            machines: 2
        })
    );
    assert_eq!(
        Table::new(2, vec![1.0, f64::NAN]),
        Err(Error::BadTime {
            task: 0,
            machine: 1
        })
    );
    assert_eq!(
        Table::new(1, vec![1.0, BARRED]),
        Err(Error::Unplaceable { task: 1 })
    );
    let table = Table::new(1, vec![0.0; 40_000]).unwrap();
    assert!(matches!(
        table.clone().with_power(vec![Power::new(2.0, 1.0)]),
        Err(Error::BadPower { machine: 0, .. })
    ));
    assert_eq!(
        plan(&table, &Options::default().objective(Objective::Energy)),
        Err(Error::NoPower)
    );
    assert!(matches!(
        plan(&table, &Options::default().deadline(f64::NAN)),
        Err(Error::BadLimit { .. })
    ));
    assert!(matches!(
        plan(&table, &Options::default().heuristic(Heuristic::MaxMin)),
        Err(Error::TooManyTasks { .. })
    ));
    assert_eq!(plan(&table, &Options::default()).unwrap().makespan, 0.0);
}

/// A steady draw, which shows only every 100 ms.
struct Ticking(Instant, f64);

impl Sensor for Ticking {
    fn joules(&mut self) -> Result<f64, energy::Error> {
        Ok((self.0.elapsed().as_millis() / 100) as f64 * 0.1 * self.1)
    }
}

#[test]
fn short_work_is_repeated_until_the_counter_resolves_it() {
    let (start, meter) = (
        Instant::now(),
        Meter::new(Box::new(Ticking(Instant::now(), 50.0))).unwrap(),
    );
    let found = meter
        .measure(Duration::ZERO, || {
            std::thread::sleep(Duration::from_millis(1))
        })
        .unwrap();
    assert!(
        found.calls > 10 && (25.0..100.0).contains(&found.draw.watts) && found.joules >= 0.025,
        "{found:?}"
    );
    assert!(matches!(
        meter.draw(start..start + Duration::from_millis(1)),
        Err(energy::Error::TooShort { .. })
    ));
}

#[test]
fn a_counter_that_stands_still_gives_no_zero() {
    let meter = Meter::new(Box::new(Ticking(Instant::now(), 0.0))).unwrap();
    assert!(matches!(
        meter.idle(Duration::ZERO),
        Err(energy::Error::TooShort { steps: 0, .. })
    ));
}
