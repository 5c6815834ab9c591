//! A program written with the traits: subset sum, which is knapsack's recurrence with "or" in place of "max".
//!
//! Bit `s` of the row says whether some of the numbers so far add up to `s`. A phase applies one
//! number, `row |= row << number`, reading one half of the buffer and writing the other.

use gridstep::prelude::*;

#[derive(CubeLaunch, CubeType)]
struct Args {
    rows: Box<[u32]>,
    numbers: Box<[u32]>,
}

struct SubsetSum;

#[cube]
impl Stateless for SubsetSum {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let len = args.rows.len() / 2;
        let from = at.phase as usize % 2 * len;
        let number = args.numbers[at.phase as usize];
        let (words, bits) = (number as usize / 32, number % 32);

        for word in at.share::<G>(len) {
            let mut sums = args.rows[from + word];
            if word >= words {
                sums |= args.rows[from + word - words] << bits;
            }
            if word > words && bits > 0 {
                sums |= args.rows[from + word - words - 1] >> (32 - bits);
            }
            args.rows[len - from + word] = sums;
        }
    }
}

struct SubsetSumJob {
    rows: DeviceBuffer<u32>,
    numbers: DeviceBuffer<u32>,
    shape: Shape,
}

impl Job for SubsetSumJob {
    type Program = SubsetSum;

    fn shape(&self) -> Shape {
        self.shape
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        ArgsLaunch::new(bind.output(&self.rows), bind.input(&self.numbers))
    }
}

/// For each sum up to `most`, whether some of `numbers` add up to it.
fn reachable(
    backend: &impl Backend,
    options: &Options,
    numbers: &[u32],
    most: usize,
) -> gridstep::Result<Vec<bool>> {
    let len = most / 32 + 1;
    let mut rows = vec![0; 2 * len];
    rows[0] = 1;
    let job = SubsetSumJob {
        rows: backend.upload(&rows)?,
        numbers: backend.upload(numbers)?,
        shape: Shape::covering(backend, len, numbers.len() as u32),
    };
    backend.run(&job, options)?;
    let row = job.rows.slice(numbers.len() % 2 * len..)?.download()?;
    Ok((0..=most)
        .map(|sum| row[sum / 32] >> (sum % 32) & 1 == 1)
        .collect())
}

fn main() -> gridstep::Result<()> {
    let backend = AnyBackend::from_env()?;
    let squares: Vec<u32> = (1..=100).map(|root| root * root).collect();
    // `verify` also runs the program in checking mode, as one would while writing it.
    let sums = gridstep::verify(|options| reachable(&backend, options, &squares, 10_000))?;

    let missing: Vec<usize> = (0..sums.len()).filter(|&sum| !sums[sum]).collect();
    println!("not a sum of distinct squares: {missing:?}");
    // There are known to be 31, of which 128 is the largest.
    assert_eq!((missing.len(), missing.last()), (31, Some(&128)));
    Ok(())
}
