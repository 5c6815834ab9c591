//! The suite for authors of backends passes on these, and finds a barrier that does not wait.

use crate::harness::{Case, Outcome, skip_unless, tests};
use gridstep::barrier::{AnyBarrier, Barrier, Seat, Storage};
use gridstep::prelude::*;
use gridstep::{DeviceKind, Queue, conformance};

tests! {
    every_way: [],
    once: [the_backend_conforms: Slow, every_algorithm_agrees_with_its_reference: Full, a_barrier_that_does_not_wait_is_found],
}

fn the_backend_conforms(case: &Case) -> Outcome {
    for check in conformance::checks(&case.backend) {
        check.run()?;
    }
    Ok(())
}

fn every_algorithm_agrees_with_its_reference(case: &Case) -> Outcome {
    let checks = conformance::every_algorithm(&case.backend, &case.options());
    for check in checks.iter().filter(|own| own.lacks().is_none()) {
        check.run()?;
    }
    Ok(())
}

struct Hasty;

#[cube]
impl Barrier for Hasty {
    const NAME: &'static str = "hasty";
    type Order = Storage;

    fn wait(_seat: &mut Seat) {}
}

fn a_barrier_that_does_not_wait_is_found(case: &Case) -> Outcome {
    let (info, limits) = (case.backend.info(), case.limits());
    let is_portable = limits.kind != DeviceKind::Cpu && info.compiler != "nvrtc";
    skip_unless(is_portable, "the portable order is not this device's")?;
    skip_unless(
        info.ways().len() > 1 && limits.max_present > 1,
        "no block waits for another",
    )?;
    let faulty = Queue::new::<Storage>(
        case.backend.queue().client().clone(),
        info.clone(),
        vec![AnyBarrier::of::<Hasty>()],
    );
    let checks = conformance::checks(&faulty);
    let wait = checks
        .iter()
        .find(|check| check.name() == "a bounded wait, persistent, hasty");
    assert!(
        wait.unwrap()
            .run()
            .unwrap_err()
            .cause
            .contains("let blocks pass")
    );
    Ok(())
}
