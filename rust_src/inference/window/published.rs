//! The paper's minimum-volatility rule.
//!
//! The spread of m matrices about their mean is Σ‖Σᵢ‖²/m − ‖ΣΣᵢ‖²/m², and for rank-one matrices
//! ⟨Σᵢ, Σⱼ⟩ = (wᵢ·wⱼ)². So no matrix is formed, and both sums slide along the candidates.

use fearless_simd::dispatch;

use super::first_minimiser;
use crate::error::Result;
use crate::inference::moments::Moments;
use crate::limits::{MAX_PUBLISHED_WORK, at_most};
use crate::runtime::Runtime;

/// Candidates on each side that count as neighbours.
const REACH: usize = 12;
const SPAN: usize = 2 * REACH + 1;
/// Time points handled side by side.
const LANES: usize = 16;
/// Groups of time points in one task.
const TASK_GROUPS: usize = 16;

type Lanes = [f64; LANES];

pub(super) fn choose(moments: &Moments, runtime: &Runtime) -> Result<usize> {
    let rows = moments.rows();
    // ⌊n^¾⌋ in integers, where a float could fall just short of an exact power.
    let candidates = (rows as u128).pow(3).isqrt().isqrt() as usize;
    at_most(
        "steps of the published window rule",
        rows as u128 * candidates as u128 * moments.pairs.len() as u128,
        MAX_PUBLISHED_WORK.into(),
        "use the automatic window or a fixed one",
    )?;
    // The last group overlaps the one before it, which a maximum does not mind.
    let groups = (rows - candidates + 1).div_ceil(LANES);
    let mut worst = vec![0.0_f64; candidates];
    let tasks: Vec<usize> = (0..groups).step_by(TASK_GROUPS).collect();
    for batch in tasks.chunks(64) {
        let parts = runtime.map(batch.len(), |task| {
            let mut part = vec![0.0; candidates];
            for group in batch[task]..groups.min(batch[task] + TASK_GROUPS) {
                runtime.checkpoint()?;
                let first = candidates - 1 + group * LANES;
                let times = std::array::from_fn(|lane| (first + lane).min(rows - 1));
                dispatch!(runtime.level, _ => raise_to_spreads(moments, times, &mut part));
            }
            Ok(part)
        })?;
        for part in parts {
            worst.iter_mut().zip(part).for_each(|(worst, spread)| *worst = worst.max(spread));
        }
    }
    Ok(1 + first_minimiser(worst))
}

/// Raises each candidate's entry of `worst` to its squared volatility at each of `times`.
#[inline(always)]
fn raise_to_spreads(moments: &Moments, times: [usize; LANES], worst: &mut [f64]) {
    let (candidates, dimension) = (worst.len(), moments.pairs.len());
    let mut sums = vec![[0.0; LANES]; dimension];
    // Rings over the neighbourhood: each factor, ‖Σ‖², and its overlap with later candidates.
    let mut factors = vec![[0.0; LANES]; SPAN * dimension];
    let (mut own, mut later) = ([[0.0; LANES]; SPAN], [[0.0; LANES]; SPAN]);
    let (mut squares, mut square_of_sum): (Lanes, Lanes) = ([0.0; LANES], [0.0; LANES]);
    for entering in 0..candidates + REACH {
        let slot = entering % SPAN;
        for lane in 0..LANES {
            squares[lane] -= own[slot][lane];
            square_of_sum[lane] -= own[slot][lane] + 2.0 * later[slot][lane];
        }
        (own[slot], later[slot]) = ([0.0; LANES], [0.0; LANES]);
        let oldest = entering.saturating_sub(SPAN - 1);
        if entering < candidates {
            let scale = ((entering + 1) as f64).sqrt().recip();
            for (coordinate, sum) in sums.iter_mut().enumerate() {
                let [x, y] = moments.factors(&moments.coordinates[coordinate]);
                for (sum, time) in sum.iter_mut().zip(times) {
                    *sum += x[time - entering] * y[time - entering];
                }
                factors[slot * dimension + coordinate] = sum.map(|sum| sum * scale);
            }
            let factor = |slot: usize| &factors[slot * dimension..][..dimension];
            own[slot] = overlap(factor(slot), factor(slot));
            add(&mut squares, own[slot], 1.0);
            add(&mut square_of_sum, own[slot], 1.0);
            for earlier in (oldest..entering).map(|candidate| candidate % SPAN) {
                let shared = overlap(factor(earlier), factor(slot));
                add(&mut later[earlier], shared, 1.0);
                add(&mut square_of_sum, shared, 2.0);
            }
        }
        if let Some(centre) = entering.checked_sub(REACH) {
            let share = (((entering + 1).min(candidates) - oldest) as f64).recip();
            for lane in 0..LANES {
                let spread = (squares[lane] - square_of_sum[lane] * share) * share;
                worst[centre] = worst[centre].max(spread);
            }
        }
    }
}

/// (a·b)², the Frobenius product of aaᵀ and bbᵀ.
#[inline(always)]
fn overlap(a: &[Lanes], b: &[Lanes]) -> Lanes {
    let mut dot = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            dot[lane] += a[lane] * b[lane];
        }
    }
    dot.map(|dot| dot * dot)
}

#[inline(always)]
fn add(total: &mut Lanes, values: Lanes, times: f64) {
    for lane in 0..LANES {
        total[lane] += times * values[lane];
    }
}
