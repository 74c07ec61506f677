//! The changes that are looked for, and the date of the one that fits best.

use std::ops::Range;

use super::outcome::{ChangeKind, Date};
use super::totals::{Totals, over};
use crate::inference::bootstrap::Contrast;
use crate::limits::MIN_ROWS;
use crate::math::sums::argmax;

/// The scan tries regimes of this share of the rows or more. Where that is few rows, which could
/// show nothing, it asks for this many, up to this larger share.
const SHORTEST: (f64, f64, f64) = (0.048, 25.0, 0.15);
/// A regime holds this share of the information.
const LEAST_SHARE: f64 = 0.01;
/// A date may move this many blocks from the edge at which the scan found it.
const REFINED: usize = 3;

/// A change, placed among the blocks of some [`Totals`].
#[derive(Clone)]
pub(super) enum Shape {
    /// The slope moves along a line.
    Drift,
    /// It is different in this run, which makes a break if it lasts to the end.
    Run(Range<usize>),
}

impl Shape {
    /// Every one that the rows can show.
    pub fn all(totals: &Totals) -> Vec<Self> {
        let (count, rows) = (totals.count(), totals.rows[totals.count()]);
        let least = SHORTEST.1.clamp(SHORTEST.0 * rows, SHORTEST.2 * rows).max(fewest_rows(totals));
        let runs = (1..count).flat_map(|start| (start + 1..=count).map(move |end| start..end));
        let runs = Vec::from_iter(runs.filter(|run| has_room(totals, run, least)));
        let drifts = runs.iter().any(|run| run.end == count);
        drifts.then_some(Self::Drift).into_iter().chain(runs.into_iter().map(Self::Run)).collect()
    }

    pub fn kind(&self, totals: &Totals) -> ChangeKind {
        match self {
            Self::Drift => ChangeKind::Drift,
            Self::Run(run) if run.end == totals.count() => ChangeKind::Break,
            Self::Run(_) => ChangeKind::Temporary,
        }
    }

    /// Weights that a constant slope cannot move, and that follow this change.
    pub fn contrast(&self, totals: &Totals) -> Contrast {
        match self {
            Self::Drift => {
                let blocks = || (0..totals.count()).map(|block| block..block + 1);
                let centre: f64 =
                    blocks().map(|run| totals.middle(run.start) * totals.share(&run)).sum();
                Contrast(
                    blocks().map(|run| (run.clone(), totals.middle(run.start) - centre)).collect(),
                )
            }
            Self::Run(run) => {
                let share = totals.share(run);
                let after = run.end..totals.count();
                Contrast(vec![(0..run.start, -share), (run.clone(), 1.0 - share), (after, -share)])
            }
        }
    }

    /// How far it takes the slope from the overall one at each step.
    pub fn fitted(&self, totals: &Totals) -> Vec<f64> {
        let (contrast, mut shifts) = (self.contrast(totals), vec![0.0; totals.count()]);
        let squares = contrast.0.iter().map(|(run, w)| w * w * over(&totals.information, run));
        let size = contrast.of(&totals.scores) / squares.sum::<f64>();
        if size.is_finite() {
            contrast.0.into_iter().for_each(|(run, weight)| shifts[run].fill(size * weight));
        }
        totals.on_steps(|block| shifts[block])
    }
}

/// In any regime, once its dates are refined.
fn fewest_rows(totals: &Totals) -> f64 {
    (MIN_ROWS as f64).min(totals.rows[totals.count()] / 4.0)
}

/// Whether each regime that `run` makes has enough information, and at `least` this many rows.
pub(super) fn has_room(totals: &Totals, run: &Range<usize>, least: f64) -> bool {
    let roomy =
        |run: Range<usize>| over(&totals.rows, &run) >= least && totals.share(&run) >= LEAST_SHARE;
    let after = run.end..totals.count();
    roomy(0..run.start) && roomy(run.clone()) && (after.is_empty() || roomy(after))
}

/// How much of the squares a slope of its own in `run` explains.
fn gain(totals: &Totals, run: &Range<usize>) -> f64 {
    let share = totals.share(run);
    let spread = over(&totals.information, run) * (1.0 - share);
    if share > 0.0 && share < 1.0 { over(&totals.scores, run).powi(2) / spread } else { 0.0 }
}

/// A `run` of `blocks` as one of `steps`, with each end moved to where it fits best.
pub(super) fn refined(run: &Range<usize>, blocks: &Totals, steps: &Totals) -> Range<usize> {
    let least = fewest_rows(steps);
    let best = |edge: usize, moved: &dyn Fn(usize) -> Range<usize>| {
        let first = blocks.steps[edge.saturating_sub(REFINED)];
        let runs = (first..=blocks.steps[blocks.count().min(edge + REFINED)]).map(moved);
        let allowed = |run: &Range<usize>| !run.is_empty() && has_room(steps, run, least);
        moved(first + argmax(runs.map(|run| if allowed(&run) { gain(steps, &run) } else { -1.0 })))
    };
    let mut found = blocks.steps[run.start]..blocks.steps[run.end];
    found = best(run.start, &|start| start..found.end);
    if run.end < blocks.count() {
        found = best(run.end, &|end| found.start..end.min(steps.count() - 1));
        found = best(run.start, &|start| start..found.end);
    }
    found
}

/// The ends of a `run` of steps that are changes. Each interval holds the dates that a likelihood
/// ratio test would not reject (Siegmund, 1988), in the noisier of the two regimes that meet there.
pub(super) fn dates(run: &Range<usize>, steps: &Totals, alpha: f64) -> Vec<Date> {
    let (count, critical) = (steps.count(), -2.0 * (alpha / (1.0 + (1.0 - alpha).sqrt())).ln());
    let scale = |run: Range<usize>| over(&steps.variances, &run) / over(&steps.information, &run);
    let date = |step: usize, around: Range<usize>, moved: &dyn Fn(usize) -> Range<usize>| {
        let noisier = scale(around.start..step).max(scale(step..around.end));
        let bar = gain(steps, run) - critical * noisier;
        let plausible = (around.start + 1..around.end).filter(|&at| gain(steps, &moved(at)) >= bar);
        let (low, high) =
            plausible.fold((step, step), |(low, high), at| (low.min(at), high.max(at)));
        Date { step, interval: low..=high }
    };
    let mut dates = vec![date(run.start, 0..run.end, &|start| start..run.end)];
    dates.extend((run.end < count).then(|| date(run.end, run.start..count, &|end| run.start..end)));
    dates
}
