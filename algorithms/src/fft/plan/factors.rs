//! How a length is divided into passes, and a pass into stages.

use crate::fft::kernel::{LARGE_RADICES, RADICES};

/// Below this, a longer transform costs less than compiling the odd radices.
const SHORT: usize = 1 << 14;

/// The prime factors from the largest down, if there is a radix for each.
fn primes(mut len: usize) -> Option<Vec<usize>> {
    let mut primes = Vec::new();
    let is_prime = |radix: &usize| radix % 2 == 1 || *radix == 2;
    let radices = RADICES.into_iter().chain(LARGE_RADICES);
    for prime in radices.rev().filter(is_prime) {
        while len % prime == 0 {
            primes.push(prime);
            len /= prime;
        }
    }
    (len == 1).then_some(primes)
}

/// The largest prime factor, if there is a radix for each.
pub(super) fn largest_prime(len: usize) -> Option<usize> {
    primes(len).map(|primes| primes.first().copied().unwrap_or(1))
}

/// Whether it needs no large radix.
pub(super) fn is_smooth(len: usize) -> bool {
    largest_prime(len).is_some_and(|prime| prime < LARGE_RADICES[0])
}

/// A length of at least `least` that is quick to transform.
pub(super) fn padded(least: usize) -> usize {
    let odd_parts: &[usize] = if least <= SHORT { &[1] } else { &[1, 3, 5] };
    with_odd_part(least, odd_parts)
}

/// The same for an array that is worth compiling the odd radices for.
pub(crate) fn closely_padded(least: usize) -> usize {
    with_odd_part(least, &[1, 3, 5])
}

fn with_odd_part(least: usize, odd_parts: &[usize]) -> usize {
    let lengths = odd_parts
        .iter()
        .map(|odd| odd * least.div_ceil(*odd).next_power_of_two());
    lengths.min().unwrap_or(least)
}

/// The fewest lengths of at most `longest` whose product is `len`, as even as may be.
pub(super) fn passes(len: usize, longest: usize) -> Vec<usize> {
    let primes = primes(len).unwrap_or_default();
    let divided = |count| {
        let mut lengths = vec![1; count];
        for prime in &primes {
            lengths.sort_unstable();
            lengths[0] *= prime;
        }
        lengths
    };
    let fits = |lengths: &Vec<usize>| lengths.iter().all(|&len| len <= longest);
    (1..=primes.len())
        .map(divided)
        .find(fits)
        .unwrap_or_default()
}

/// The fewest radices for a pass, with the twos spread evenly.
pub(super) fn stages(len: usize) -> Vec<usize> {
    let twos = len.trailing_zeros() as usize;
    let even = twos.div_ceil(RADICES[0].ilog2() as usize);
    let radices = (0..even).rev().map(|nth| 1 << ((twos + nth) / even));
    radices
        .chain(primes(len >> twos).unwrap_or_default())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_transforms_take_few_even_passes() {
        assert_eq!(passes(1 << 20, 1024), [1024, 1024]);
        assert_eq!(passes(1 << 24, 1024), [256, 256, 256]);
        assert_eq!(passes(1_000_000, 1024), [1000, 1000]);
        assert_eq!(stages(1024), [16, 8, 8]);
        assert_eq!(stages(1000), [8, 5, 5, 5]);
    }

    #[test]
    fn a_length_is_the_product_of_its_stages() {
        for len in (1..20_000).filter(|&len| largest_prime(len).is_some()) {
            let radices: Vec<_> = passes(len, 32).into_iter().flat_map(stages).collect();
            assert_eq!(radices.iter().product::<usize>(), len);
            let is_known = |own| RADICES.contains(own) || LARGE_RADICES.contains(own);
            assert!(radices.iter().all(is_known));
        }
    }

    #[test]
    fn padding_is_modest() {
        assert_eq!([1, 33, 65_537, 90_000].map(padded), [1, 64, 81_920, 98_304]);
    }
}
