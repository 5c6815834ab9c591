//! Top-K and sorting on a GPU, against CUB, PyTorch and FlashInfer.

use crate::Bench;
use crate::board::{GRAPH, OURS, RELAUNCH};
use crate::cuda_peer::CudaPeer;
use crate::knapsack::expect;
use crate::timing::{ROTATED_BYTES, Timing, calls_on, time_calls};
use gridstep::Extent;
use gridstep::sort::{self, Sorter};
use gridstep::topk::{self, Rows, Selector};
use gridstep::{AnyBackend, Backend, Buffer, DeviceBuffer, Pod, Runner, Way};
use gridstep_benches::{Pattern, Result};
use rayon::prelude::*;

pub(crate) const TOP_LOGS: [u32; 4] = [16, 20, 24, 28];
pub(crate) const SORT_LOGS: [u32; 3] = [16, 20, 24];
pub(crate) const PAIRS: &str = "sort of 2^24 pairs of u32";
const PAIRS_LEN: usize = 1 << 24;
const CUB_SORT: &str = "cub::DeviceRadixSort";
/// FlashInfer keeps a row in the local memory of all multiprocessors, and refuses a longer one.
const FLASHINFER_LEN: usize = 1 << 22;
pub(crate) const READ: &str = "reading the input once";

/// A selection of the largest values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Top {
    k: usize,
    rows: usize,
    len: usize,
    /// Sorted and with the tie rule, or neither.
    is_exact: bool,
}

impl Top {
    /// As in sampling from a language model.
    pub(crate) const BATCH: Self = Self {
        k: 50,
        rows: 256,
        len: 128_256,
        is_exact: true,
    };

    pub(crate) fn single(log: u32, is_exact: bool) -> Self {
        Self {
            k: 2048,
            rows: 1,
            len: 1 << log,
            is_exact,
        }
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let singles = TOP_LOGS.map(|log| [false, true].map(|is_exact| Self::single(log, is_exact)));
        singles.into_iter().flatten().chain([Self::BATCH])
    }

    pub(crate) fn name(self) -> String {
        let Self { k, rows, len, .. } = self;
        match (rows, self.is_exact) {
            (1, true) => format!("top {k} of 2^{}, sorted", len.ilog2()),
            (1, false) => format!("top {k} of 2^{}, unsorted, ties waived", len.ilog2()),
            _ => format!("top {k} of {rows} rows of {len}"),
        }
    }
}

pub(crate) fn sort_name(log: u32) -> String {
    format!("sort of 2^{log} u32 keys")
}

pub(crate) fn pattern_variant(pattern: Pattern) -> String {
    format!("gridstep, on {} input", pattern.name())
}

/// How gridstep is timed.
struct Variant {
    name: String,
    pattern: Pattern,
    run: gridstep::Options,
}

fn variants(has_patterns: bool) -> Vec<Variant> {
    let variant = |name: &str, pattern, run| Variant {
        name: name.into(),
        pattern,
        run,
    };
    let default = gridstep::Options::default;
    let mut variants = vec![variant(OURS, Pattern::Random, default())];
    let relaunched = |name| variant(name, Pattern::Random, default().way(Way::Relaunch));
    variants.extend([RELAUNCH, GRAPH].map(relaunched));
    if has_patterns {
        let others = Pattern::ALL.into_iter().skip(1);
        variants
            .extend(others.map(|pattern| variant(&pattern_variant(pattern), pattern, default())));
    }
    variants
}

pub(crate) fn measure(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    for top in Top::all() {
        if bench.wants(&top.name()) {
            measure_top(bench, backend, top)?;
        }
    }
    for log in SORT_LOGS {
        if bench.wants(&sort_name(log)) {
            measure_sort(bench, backend, log)?;
        }
    }
    if bench.wants(PAIRS) {
        measure_pairs(bench, backend)?;
    }
    Ok(())
}

fn measure_top(bench: &mut Bench, backend: &AnyBackend, top: Top) -> Result<()> {
    let (name, random) = (top.name(), Pattern::Random.floats(top.rows, top.len));
    let (mut right, copies) = (0, copies_of(random.len()));
    for variant in variants(top.is_exact) {
        let other =
            (variant.pattern != Pattern::Random).then(|| variant.pattern.floats(top.rows, top.len));
        let (checksum, timing) =
            time_top(backend, top, other.as_ref().unwrap_or(&random), &variant)?;
        right = if other.is_none() { checksum } else { right };
        bench
            .board
            .add(&name, backend, &variant.name, false, timing);
    }
    let mut add = |variant, timing| bench.board.add(&name, backend, variant, true, timing);
    if let Some(peer) = &bench.peer {
        peer.set_words(bytemuck::cast_slice(&random))?;
        let (variant, (checksum, timing)) = match top.is_exact {
            true => ("torch.topk", peer.torch_topk([top.rows, top.k, copies])?),
            false => (
                "cub::DeviceTopK",
                peer.cub("topk", [top.len, top.k, copies])?,
            ),
        };
        expect(checksum, right)?;
        add(variant, timing);
        if top.len <= FLASHINFER_LEN
            && let Some((checksum, timing)) =
                peer.flashinfer(top.rows, top.is_exact, [top.len, top.k, copies])?
        {
            expect(checksum, right)?;
            add("FlashInfer", timing);
        }
        if top == Top::BATCH || top == Top::single(28, false) {
            add(READ, peer.cub("read", [random.len(), 0, copies])?.1);
        }
    }
    Ok(())
}

fn time_top(
    backend: &AnyBackend,
    top: Top,
    input: &[f32],
    variant: &Variant,
) -> Result<(u64, Timing)> {
    let options = topk::Options::default().run(variant.run.clone());
    let options = options.sorted(top.is_exact).waive_ties(!top.is_exact);
    let mut selector = Selector::new(
        backend,
        &Rows::uniform(Extent {
            count: top.rows,
            len: top.len,
        }),
        top.k,
        &options,
    )?;
    let inputs = upload_copies(backend, input)?;
    let values = backend.upload(&vec![f32::NAN; top.rows * top.k])?;
    let indices = backend.upload(&vec![u32::MAX; top.rows * top.k])?;
    let (mut runner, mut recordings) = (Runner::new(backend, &variant.run)?, Vec::new());
    for input in inputs.iter().filter(|_| variant.name == GRAPH) {
        recordings.push(runner.record(|_| selector.enqueue(input, &values, &indices))?);
    }
    let mut turns = (0..inputs.len()).cycle();
    let mut run = |calls: usize| -> Result<()> {
        for turn in turns.by_ref().take(calls) {
            match recordings.get(turn) {
                Some(recording) => runner.replay(recording)?,
                None => selector.enqueue(&inputs[turn], &values, &indices)?,
            }
        }
        Ok(selector.finish().map(drop)?)
    };
    run(1)?;
    let (found, found_indices) = (values.download()?, indices.download()?);
    let results = found.chunks(top.k).zip(found_indices.chunks(top.k));
    if !(input.chunks(top.len).zip(results)).all(|(row, found)| is_top(row, found, top.is_exact)) {
        return Err(format!("{}, {}: the result is wrong", top.name(), variant.name).into());
    }
    Ok((sum_of_bits(&found), time_calls(calls_on(backend), run)?))
}

/// Whether these are the best of the row: whatever beats the worst of them is among them.
fn is_top(row: &[f32], (values, indices): (&[f32], &[u32]), is_exact: bool) -> bool {
    let beats = |one: usize, other: usize| {
        row[one] > row[other] || (is_exact && row[one] == row[other] && one < other)
    };
    let mut indices = Vec::from_iter(indices.iter().map(|&index| index as usize));
    let is_gathered =
        (indices.iter().zip(values)).all(|(&index, value)| row.get(index) == Some(value));
    if !is_gathered || (is_exact && !indices.is_sorted_by(|&one, &other| beats(one, other))) {
        return false;
    }
    let worse = |one, other| if beats(one, other) { other } else { one };
    let worst = indices.iter().copied().fold(indices[0], worse);
    indices.sort_unstable();
    indices.dedup();
    let is_missed = |index: usize| beats(index, worst) && indices.binary_search(&index).is_err();
    indices.len() == values.len() && !(0..row.len()).into_par_iter().any(is_missed)
}

fn measure_sort(bench: &mut Bench, backend: &AnyBackend, log: u32) -> Result<()> {
    let (name, len) = (sort_name(log), 1 << log);
    for variant in variants(true) {
        let timing = time_sort(backend, &variant.pattern.words(len), &variant)?;
        bench
            .board
            .add(&name, backend, &variant.name, false, timing);
    }
    let keys = Pattern::Random.words(len);
    let mut add = |variant, timing| bench.board.add(&name, backend, variant, true, timing);
    if let Some(peer) = &bench.peer {
        add(CUB_SORT, time_cub_sort(peer, "sort", &keys)?);
    }
    #[cfg(feature = "wgpu")]
    if backend.info().backend == gridstep::WgpuBackend::NAME
        && let Some(timing) = crate::wgpu_sort::sort(
            &backend.info().name,
            &keys,
            copies_of(len),
            calls_on(backend),
        )?
    {
        add(crate::wgpu_sort::NAME, timing);
    }
    Ok(())
}

/// `keys` are those of the random pattern.
fn time_cub_sort(peer: &CudaPeer, routine: &str, keys: &[u32]) -> Result<Timing> {
    let len = keys.len();
    peer.set_words(keys)?;
    let (checksum, timing) = peer.cub(routine, [len, len, copies_of(len)])?;
    let weighted = (1..)
        .zip(Pattern::Sorted.words(len))
        .map(|(rank, key)| rank * u64::from(key));
    expect(checksum, weighted.fold(0, u64::wrapping_add)).map(|()| timing)
}

fn measure_pairs(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    let (keys, mut right) = (
        Pattern::Random.words(PAIRS_LEN),
        Vec::from_iter(0..PAIRS_LEN as u32),
    );
    let mut sorter =
        Sorter::<u32, u32>::new(backend, &Rows::single(PAIRS_LEN), &sort::Options::default())?;
    let (inputs, tags) = (upload_copies(backend, &keys)?, backend.upload(&right)?);
    let sorted = (&backend.allocate(PAIRS_LEN)?, &backend.allocate(PAIRS_LEN)?);
    let mut turns = inputs.iter().cycle();
    let mut run = |calls| -> Result<()> {
        (turns.by_ref().take(calls))
            .try_for_each(|input| sorter.enqueue((input, &tags), sorted))?;
        Ok(sorter.finish().map(drop)?)
    };
    run(1)?;
    right.par_sort_by_key(|&tag| keys[tag as usize]);
    if sorted.1.download()? != right || sorted.0.download()? != Pattern::Sorted.words(PAIRS_LEN) {
        return Err(format!("{PAIRS}: the result is wrong").into());
    }
    bench.board.add(
        PAIRS,
        backend,
        OURS,
        false,
        time_calls(calls_on(backend), run)?,
    );
    if let Some(peer) = &bench.peer {
        bench.board.add(
            PAIRS,
            backend,
            CUB_SORT,
            true,
            time_cub_sort(peer, "pairs", &keys)?,
        );
    }
    Ok(())
}

fn time_sort(backend: &AnyBackend, keys: &[u32], variant: &Variant) -> Result<Timing> {
    let options = sort::Options::default().run(variant.run.clone());
    let mut sorter = Sorter::<u32>::new(backend, &Rows::single(keys.len()), &options)?;
    let (inputs, sorted) = (
        upload_copies(backend, keys)?,
        backend.upload(&vec![0; keys.len()])?,
    );
    let (mut runner, mut recordings) = (Runner::new(backend, &variant.run)?, Vec::new());
    for input in inputs.iter().filter(|_| variant.name == GRAPH) {
        recordings.push(runner.record(|_| sorter.enqueue(input, &sorted))?);
    }
    let mut turns = (0..inputs.len()).cycle();
    let mut run = |calls: usize| -> Result<()> {
        for turn in turns.by_ref().take(calls) {
            match recordings.get(turn) {
                Some(recording) => runner.replay(recording)?,
                None => sorter.enqueue(&inputs[turn], &sorted)?,
            }
        }
        Ok(sorter.finish().map(drop)?)
    };
    run(1)?;
    let mut right = keys.to_vec();
    right.par_sort_unstable();
    if sorted.download()? != right {
        return Err(format!(
            "a sort of {} keys, {}: the result is wrong",
            keys.len(),
            variant.name
        )
        .into());
    }
    time_calls(calls_on(backend), run)
}

fn copies_of(words: usize) -> usize {
    ROTATED_BYTES.div_ceil(words * size_of::<u32>())
}

fn upload_copies<T: Pod>(backend: &AnyBackend, values: &[T]) -> Result<Vec<DeviceBuffer<T>>> {
    (0..copies_of(values.len()))
        .map(|_| Ok(backend.upload(values)?))
        .collect()
}

fn sum_of_bits(values: &[f32]) -> u64 {
    values.iter().map(|value| u64::from(value.to_bits())).sum()
}
