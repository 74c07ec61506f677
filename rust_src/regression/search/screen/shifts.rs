//! Seasons that switch on and off, like working hours. Harmonics fit their edges badly.

use super::Evidence;
use super::edges::Stretch;
use crate::regression::design::Design;
use crate::regression::family::Family;

const BINS_PER_STEP: f64 = 8.0;
const LONGEST_TRUSTED: f64 = 24.0;
const MOST_BINS: usize = 2048;
/// Periods tried on each side of the best so far, in each of two passes.
const REACH: i32 = 5;

/// The part of each cycle that differs most from the rest, and the squares that it explains.
///
/// The period is refined by up to `slack` cycles over the whole series.
pub(super) fn best_shift(
    design: &Design,
    evidence: &Evidence,
    period: f64,
    slack: f64,
) -> (Family, f64) {
    let span = design.encoding.span;
    let mut best = (period, at_period(design, evidence, period));
    // A long period is easily rounded to a whole one by mistake.
    if period.fract() != 0.0
        || (period > LONGEST_TRUSTED && !design.calendar.periods.contains(&period))
    {
        for spacing in [slack / f64::from(REACH), slack / f64::from(REACH * REACH)] {
            let cycles = span / best.0;
            for step in (-REACH..=REACH).filter(|&step| step != 0) {
                let period = span / (cycles + f64::from(step) * spacing);
                let found = at_period(design, evidence, period);
                if found.1 > best.1.1 * (1.0 + 1e-9) {
                    best = (period, found);
                }
            }
        }
    }
    best.1
}

fn at_period(design: &Design, evidence: &Evidence, period: f64) -> (Family, f64) {
    let per_step = if period.fract() == 0.0 { 1.0 } else { BINS_PER_STEP };
    let count = ((period * per_step) as usize).clamp(2, MOST_BINS);
    let (mut bins, width) = (vec![Stretch::default(); count], period / count as f64);
    let mut all = Stretch::default();
    for ((tick, &value), &mass) in design.ticks.iter().zip(&evidence.values).zip(&evidence.mass) {
        let bin = &mut bins[(tick / width + 0.5) as usize % count];
        *bin = bin.plus(Stretch { value, mass }, 1.0);
    }
    bins.iter().for_each(|&bin| all = all.plus(bin, 1.0));

    // A run that wraps around is the complement of one that does not, with the other sign.
    let (mut best, mut explained) = (0..1, 0.0);
    for sign in [1.0, -1.0] {
        let mut level = all.value / all.mass;
        for _ in 0..3 {
            let run = heaviest_run(bins.iter().map(|bin| sign * (bin.value - level * bin.mass)));
            let inside =
                bins[run.clone()].iter().fold(Stretch::default(), |sum, &bin| sum.plus(bin, 1.0));
            let outside = all.plus(inside, -1.0);
            let contrast = inside.contrast(outside, 1e-10 * all.mass);
            if contrast > explained * (1.0 + 1e-9) {
                (best, explained) = (run, contrast);
            }
            level = (inside.value / inside.mass).midpoint(outside.value / outside.mass);
        }
    }
    let phase = (best.start + best.end - 1) as f64 / 2.0 * width;
    (Family::Pulse { period, phase, width: best.len() as f64 * width }, explained)
}

/// The run of `values` with the largest sum, by Kadane's algorithm.
fn heaviest_run(values: impl Iterator<Item = f64>) -> std::ops::Range<usize> {
    let (mut best, mut best_sum, mut start, mut sum) = (0..1, 0.0, 0, 0.0);
    for (index, value) in values.enumerate() {
        if sum <= 0.0 {
            (start, sum) = (index, 0.0);
        }
        sum += value;
        if sum > best_sum {
            (best, best_sum) = (start..index + 1, sum);
        }
    }
    best
}
