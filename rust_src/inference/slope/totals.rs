//! Running totals of the scores, from which any stretch of time has its slope at once.

use std::ops::Range;

use super::scores::Scores;
use super::variance::Variance;
use crate::inference::bootstrap::Contrast;
use crate::math::sums::prefix_sums;

/// Each holds the totals over the first 0, 1, ... blocks of steps.
pub(super) struct Totals {
    pub steps: Vec<usize>,
    pub rows: Vec<f64>,
    pub scores: Vec<f64>,
    /// How fast the scores fall as the slope rises.
    pub information: Vec<f64>,
    pub variances: Vec<f64>,
}

impl Totals {
    /// With a block for each step. Without a `variance`, they give slopes but no errors.
    pub fn new(scores: &Scores, variance: Option<&Variance>) -> Self {
        let times = |values: &[f64]| {
            let products = scores.instrument.iter().zip(values).map(|(h, value)| h * value);
            prefix_sums(scores.by_step(products).into_iter())
        };
        let rows = prefix_sums(scores.by_step(scores.x.iter().map(|_| 1.0)).into_iter());
        let by_step = |step: usize| variance.map_or(0.0, |variance| variance.by_step[step]);
        Self {
            steps: (0..rows.len()).collect(),
            scores: times(&scores.noise),
            information: times(&scores.x),
            variances: prefix_sums((0..rows.len() - 1).map(by_step)),
            rows,
        }
    }

    /// With at `most` this many blocks, of equal length.
    pub fn in_blocks(&self, most: usize) -> Self {
        let count = most.min(self.count());
        let steps = Vec::from_iter((0..=count).map(|block| block * self.count() / count));
        let [rows, scores, information, variances] =
            [&self.rows, &self.scores, &self.information, &self.variances]
                .map(|totals| steps.iter().map(|&step| totals[step]).collect());
        Self { steps, rows, scores, information, variances }
    }

    pub fn count(&self) -> usize {
        self.steps.len() - 1
    }

    /// The middle of a block, in steps.
    pub fn middle(&self, block: usize) -> f64 {
        (self.steps[block] + self.steps[block + 1] - 1) as f64 / 2.0
    }

    /// The share of the information that lies in a `run` of blocks.
    pub fn share(&self, run: &Range<usize>) -> f64 {
        over(&self.information, run) / self.information[self.count()]
    }

    /// How far the slope in a `run` of blocks lies from the overall one.
    pub fn shift(&self, run: Range<usize>) -> Contrast {
        let weight = over(&self.information, &run).max(f64::MIN_POSITIVE.sqrt()).recip();
        Contrast(vec![(run, weight)])
    }

    /// The value of a `contrast` of the scores, and its standard error.
    pub fn measure(&self, contrast: &Contrast) -> (f64, f64) {
        (contrast.of(&self.scores), contrast.deviation(&self.variances))
    }

    /// One value for each block, repeated for each of its steps.
    pub fn on_steps(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let block = |(block, edge): (usize, &[usize])| vec![value(block); edge[1] - edge[0]];
        self.steps.windows(2).enumerate().flat_map(block).collect()
    }
}

pub(super) fn over(totals: &[f64], run: &Range<usize>) -> f64 {
    totals[run.end] - totals[run.start]
}

/// The z-score that is as rare as this t-score (Wallace, 1959).
pub(super) fn as_normal(score: f64, degrees: f64) -> f64 {
    ((degrees - 0.5).max(0.5) * (score * score / degrees).ln_1p()).sqrt()
}

/// The inverse of [`as_normal`].
pub(super) fn as_student(score: f64, degrees: f64) -> f64 {
    (degrees * (score * score / (degrees - 0.5).max(0.5)).min(200.0).exp_m1()).sqrt()
}
