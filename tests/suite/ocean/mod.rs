//! Data assimilation.

mod cycles;
mod oracle;
mod published;
mod sphere;

pub(crate) fn register(suite: &mut crate::harness::Suite) {
    sphere::register(suite);
    cycles::register(suite);
    published::register(suite);
}
