//! Data assimilation.

mod cycles;
mod depths;
mod oracle;
mod published;
mod sphere;

pub(crate) fn register(suite: &mut crate::harness::Suite) {
    sphere::register(suite);
    cycles::register(suite);
    depths::register(suite);
    published::register(suite);
}
