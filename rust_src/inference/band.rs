//! The lags at which two series of shocks clearly correlate.
//!
//! A lag that is left out could have cancelled lag 0, and one that is taken in adds its noise.
//! Each comes in gradually, so that a small change in the data makes a small change in the sum.

use crate::data::Segments;
use crate::math::sums::{dot, sum_pairs};

/// Lags past the filters' reach, and past twice the last clear one, that are still looked at.
const LOOKAHEAD: usize = 3;
/// The z-score at which lag k is clear: the first, plus the second times ln k.
const CLEAR: (f64, f64) = (2.7, 0.3);
/// The z-score at which all lags up to some k are clear together.
const CLEAR_TOGETHER: f64 = 3.0;
/// The least z-score at which lag 1 counts as undoing lag 0.
const UNDOING: f64 = 1.2;
/// Below this z-score there is nothing to undo: a fitted slope has taken lag 0 out.
const NOTHING: f64 = 1e-6;
/// The range of z-scores over which a lag comes in.
const RAMP: f64 = 0.6;
/// A lag with less than this share of lag 0's weight says nothing about its neighbours.
const RELEVANT: f64 = 0.25;

/// One value for each lag of u times earlier v, from 0, and of v times earlier u, whose 0 is unused.
pub(super) type Sides = [Vec<f64>; 2];

/// One side's shocks, and the share of a shock that its next row keeps.
#[derive(Clone, Copy)]
pub(super) struct Series<'a> {
    pub shocks: &'a [f64],
    pub kept: f64,
}

pub(super) struct Band {
    /// How far each lag is taken in, from 0 to 1.
    pub shares: Sides,
    /// Each lag's weight times its z-score; zero where it was not looked at.
    pub evidence: Sides,
}

impl Band {
    /// Earlier shocks of X alone, each `fading` times the next. At zero, that is lag 0 alone.
    pub fn fading(weights: &Sides, fading: f64) -> Self {
        let evidence = weights.each_ref().map(|weights| vec![0.0; weights.len()]);
        let mut shares = evidence.clone();
        shares[0][0] = 1.0;
        let fades = std::iter::successors(Some(fading), |share| Some(share * fading))
            .take_while(|&share| share > 0.05);
        shares[1].iter_mut().skip(1).zip(fades).for_each(|(share, fade)| *share = fade);
        Self { shares, evidence }
    }

    /// A lag beyond the filters' `reach` cannot leak into lag 0, so the search stops near there.
    /// `crowding` multiplies the variance of a score, for units that move together.
    pub fn find(
        series: [Series<'_>; 2],
        weights: &Sides,
        reach: usize,
        segments: &Segments,
        crowding: f64,
    ) -> Self {
        let score = |later, earlier, lag| score(later, earlier, lag, segments) / crowding.sqrt();
        let mut band = Self::fading(weights, 0.0);
        let at_once = score(series[0].shocks, series[1].shocks, 0);
        band.evidence[0][0] = weights[0][0] * at_once;
        for side in 0..2 {
            let (later, earlier) = (series[side], series[1 - side]);
            let (mut last, mut run, mut run_variance) = (0, 0.0, 0.0);
            for (lag, &weight) in weights[side].iter().enumerate().skip(1) {
                if lag > 2 * last + reach + LOOKAHEAD {
                    break;
                }
                let score = score(later.shocks, earlier.shocks, lag);
                let relevant = weight.abs() > RELEVANT * weights[0][0].abs();
                band.evidence[side][lag] = weight * score;
                (run, run_variance) = (run + weight * score, run_variance + weight * weight);
                if relevant {
                    band.take(
                        side,
                        lag as f64,
                        ramp(run.abs() / run_variance.sqrt() - CLEAR_TOGETHER),
                    );
                }

                let clear = CLEAR.0 + CLEAR.1 * (lag as f64).ln();
                let mut bar = clear;
                // A passing shock that one series repeats a row later shows at lag 0, and lag 1
                // undoes that. Halfway to this pattern is enough to suspect it.
                let opposed = band.evidence[side][1] * band.evidence[0][0] < 0.0;
                if lag == 1 && opposed && at_once.abs() > NOTHING {
                    let echo = at_once * (1.0 + later.kept * earlier.kept) / earlier.kept;
                    bar = bar.min(UNDOING.max(0.5 * echo.abs()));
                }
                let share = ramp(score.abs() - bar);
                if share > 0.0 {
                    last = lag;
                    // The further out and the stronger a lag, the longer its unseen tails.
                    let tail = 0.5 * (lag + 1) as f64 + 2.0 * (score.abs() / clear).ln().max(0.0);
                    band.take(side, lag as f64 + tail, share);
                    band.take(1 - side, tail - 1.0, if relevant { share } else { 0.0 });
                }
            }
        }
        band
    }

    /// Takes in the lags of `side` up to `end` by at least `share`.
    fn take(&mut self, side: usize, end: f64, share: f64) {
        for (lag, known) in self.shares[side].iter_mut().enumerate() {
            *known = known.max(share * (end + 1.0 - lag as f64).min(1.0));
        }
    }

    /// How far any lag but 0 was taken in.
    pub fn widened(&self) -> f64 {
        self.shares
            .iter()
            .filter_map(|shares| shares.get(1))
            .fold(0.0, |most, share| share.max(most))
    }

    /// How much of the evidence of some lags the others cancel.
    pub fn cancelled(&self) -> f64 {
        let taken = || {
            self.evidence
                .iter()
                .flatten()
                .zip(self.shares.iter().flatten())
                .map(|(e, share)| e * share)
        };
        0.5 * (taken().map(f64::abs).sum::<f64>() - taken().sum::<f64>().abs())
    }
}

fn ramp(excess: f64) -> f64 {
    (excess / RAMP + 0.5).clamp(0.0, 1.0)
}

/// The self-normalised sum of `later` times `earlier` from `lag` rows before.
fn score(later: &[f64], earlier: &[f64], lag: usize, segments: &Segments) -> f64 {
    let (mut total, mut squares) = (0.0, f64::MIN_POSITIVE);
    for rows in segments.iter().filter(|rows| rows.len() > lag) {
        let (later, earlier) = (&later[rows.start + lag..rows.end], &earlier[rows.start..]);
        total += dot(later, earlier);
        squares += sum_pairs(later, earlier, |a, b| (a * b).powi(2));
    }
    total / squares.sqrt()
}
