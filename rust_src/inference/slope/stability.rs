//! The test that the slope never changes.
//!
//! A change would swell a variance that was taken about one slope, and hide itself. So the variance
//! is taken about the change that fits best, and each score is then read as Student's.

use std::ops::Range;

use super::change::{Shape, dates, has_room, refined};
use super::choice::Estimator;
use super::outcome::{Change, ChangeKind, Date, Regime, Slope, Stability};
use super::scores::Scores;
use super::totals::{Totals, as_normal, as_student, over};
use super::variance::Purpose;
use crate::error::{Error, Result, require};
use crate::inference::bootstrap::{Contrast, draw_largest};
use crate::inference::calibration::Calibration;
use crate::inference::options::Options;
use crate::limits::MIN_ROWS;
use crate::math::distributions::{invert_tail, student_quantile, two_sided_tail};
use crate::math::sums::argmax;

const BLOCKS: usize = 40;

/// What multiplies a z-score. The fewer changes of a kind there are to try, the more each counts.
fn weight(kind: ChangeKind) -> f64 {
    match kind {
        ChangeKind::Drift => 1.1,
        ChangeKind::Break => 1.0,
        ChangeKind::Temporary => 0.8,
    }
}

/// What a squared z-score pays for its dates, when the kind is named.
fn penalty(kind: ChangeKind) -> f64 {
    match kind {
        ChangeKind::Drift => 0.0,
        ChangeKind::Break => 3.0,
        ChangeKind::Temporary => 10.0,
    }
}

/// A test's answer, before the slopes on each side are measured.
struct Verdict {
    statistic: f64,
    pvalue: f64,
    critical_value: f64,
    kind: ChangeKind,
    dates: Vec<Date>,
}

impl Estimator {
    /// Against any change, or against a break `at` one step.
    pub fn stability(&self, at: Option<usize>, options: &Options) -> Result<Stability> {
        let scores = self.for_changes().for_contrasts();
        let Verdict { statistic, pvalue, critical_value, kind, dates } = match at {
            Some(at) => {
                let expected =
                    format_args!("a step with {MIN_ROWS} rows in which x moves on each side");
                require(self.has_room_at(at), "at", expected, at)?;
                break_at(&scores, at, options)?
            }
            None => any_change(&scores, options)?,
        };
        // X's shocks may be too few in a stretch where its levels still tell.
        let (local, edges) = (self.local(), edges(&dates, scores.steps()));
        let steps = Totals::new(local, None);
        let informed = edges.windows(2).all(|edge| steps.share(&(edge[0]..edge[1])) > 1e-3);
        let mut change =
            measured(if informed { local } else { self.for_changes() }, kind, dates, options)?;
        // The test also pays for its search, and for units that come and go.
        let (reject, Slope { low, high, .. }) = (pvalue <= options.alpha, &mut change.difference);
        if !reject {
            (*low, *high) = (low.min(0.0), high.max(0.0));
        }
        Ok(Stability { statistic, pvalue, critical_value, reject, change })
    }

    /// Whether the slopes before and from `step` on can be compared.
    pub fn has_room_at(&self, step: usize) -> bool {
        let steps = Totals::new(self.for_changes(), None);
        step < steps.count() && has_room(&steps, &(step..steps.count()), MIN_ROWS as f64)
    }
}

fn any_change(scores: &Scores, options: &Options) -> Result<Verdict> {
    let Options { draws, seed, alpha, ref runtime, .. } = *options;
    let (steps, _) = scores.totals(&scores.noise, Purpose::Change, options)?;
    let blocks = steps.in_blocks(BLOCKS);
    let shapes = Shape::all(&blocks);
    let kinds = Vec::from_iter(shapes.iter().map(|shape| shape.kind(&blocks)));
    if !kinds.contains(&ChangeKind::Break) {
        return Err(Error::OneMove);
    }
    let contrasts = Vec::from_iter(shapes.iter().map(|shape| shape.contrast(&blocks)));
    let weights = Vec::from_iter(kinds.iter().map(|&kind| weight(kind)));
    let sizes = |blocks: &Totals| Vec::from_iter(contrasts.iter().map(|c| size(blocks, c)));
    let leader = argmax(sizes(&blocks).iter().zip(&weights).map(|(size, w)| size * w));
    let noise = scores.noise_about(&match &shapes[leader] {
        Shape::Run(run) => Shape::Run(refined(run, &blocks, &steps)).fitted(&steps),
        drift => drift.fitted(&blocks),
    });

    let (steps, degrees) = scores.totals(&noise, Purpose::Change, options)?;
    let blocks = steps.in_blocks(BLOCKS);
    let sizes = sizes(&blocks);
    let weighted = sizes.iter().zip(&weights).map(|(&size, w)| w * as_normal(size, degrees));
    let statistic = weighted.fold(0.0, f64::max);
    let weighted = contrasts.iter().zip(weights.iter().copied());
    let draws = draw_largest(weighted, &blocks.variances, draws, seed, runtime)?;
    let calibration = Calibration::of_contrasts(draws, &weights, alpha);
    let pvalue = calibration.pvalue(statistic);

    let (kind, run) = best_fit(&shapes, &sizes, &blocks, &steps).ok_or(Error::OneMove)?;
    let mut dates = dates(&run, &steps, alpha);
    if pvalue > alpha || kind == ChangeKind::Drift {
        dates.iter_mut().for_each(|date| date.interval = 1..=steps.count() - 1);
    }
    Ok(Verdict { statistic, pvalue, critical_value: calibration.critical_value(), kind, dates })
}

/// The kind that explains most, and its run of steps. A drift has that of the best break.
fn best_fit(
    shapes: &[Shape],
    sizes: &[f64],
    blocks: &Totals,
    steps: &Totals,
) -> Option<(ChangeKind, Range<usize>)> {
    let best_of = |kind: ChangeKind| {
        let own = shapes.iter().zip(sizes).filter(|(shape, _)| shape.kind(blocks) == kind);
        match own.max_by(|a, b| a.1.total_cmp(b.1))?.0 {
            Shape::Run(run) => Some(refined(run, blocks, steps)),
            Shape::Drift => None,
        }
    };
    let split = best_of(ChangeKind::Break)?;
    let drift = size(blocks, &Shape::Drift.contrast(blocks));
    let mut fits = vec![(ChangeKind::Drift, drift, split.clone())];
    for run in [Some(split), best_of(ChangeKind::Temporary)].into_iter().flatten() {
        let shape = Shape::Run(run.clone());
        fits.push((shape.kind(steps), size(steps, &shape.contrast(steps)), run));
    }
    let best = argmax(fits.iter().map(|(kind, size, _)| size * size - penalty(*kind)));
    let (kind, _, run) = fits.swap_remove(best);
    Some((kind, run))
}

/// One contrast needs no draws.
fn break_at(scores: &Scores, at: usize, options: &Options) -> Result<Verdict> {
    let shape = Shape::Run(at..scores.steps());
    let noise = scores.noise_about(&shape.fitted(&Totals::new(scores, None)));
    let (steps, degrees) = scores.totals(&noise, Purpose::Change, options)?;
    let statistic = as_normal(size(&steps, &shape.contrast(&steps)), degrees);
    Ok(Verdict {
        statistic,
        pvalue: two_sided_tail(statistic).max(f64::MIN_POSITIVE),
        critical_value: invert_tail(two_sided_tail, options.alpha),
        kind: ChangeKind::Break,
        dates: vec![Date { step: at, interval: at..=at }],
    })
}

/// The slopes between `dates`.
fn measured(
    scores: &Scores,
    kind: ChangeKind,
    dates: Vec<Date>,
    options: &Options,
) -> Result<Change> {
    let steps = Totals::new(scores, None);
    let runs = Vec::from_iter(edges(&dates, steps.count()).windows(2).map(|edge| edge[0]..edge[1]));
    let shifts = Vec::from_iter(runs.iter().map(|run| steps.shift(run.clone())));
    let fitted =
        runs.iter().zip(&shifts).map(|(run, shift)| vec![shift.of(&steps.scores); run.len()]);
    let noise = scores.noise_about(&Vec::from_iter(fitted.flatten()));

    let (steps, degrees) = scores.totals(&noise, Purpose::Change, options)?;
    let [before, after] = [0, 1].map(|nth| shifts[nth].0[0].clone());
    let (value, error) = steps.measure(&Contrast(vec![(before.0, -before.1), after]));
    let errors = as_student(invert_tail(two_sided_tail, options.alpha), degrees);
    let difference = scores.difference(value, error, errors);

    let (steps, degrees) = scores.totals(&noise, Purpose::Level, options)?;
    let regime = |(run, shift): (Range<usize>, Contrast)| {
        let own = degrees * (over(&steps.rows, &run) / noise.len() as f64).sqrt();
        let (shift, error) = steps.measure(&shift);
        let errors = student_quantile(options.alpha, own.max(2.0));
        Regime { steps: run, slope: scores.in_own_units(shift, error, errors) }
    };
    Ok(Change {
        kind,
        dates,
        regimes: runs.into_iter().zip(shifts).map(regime).collect(),
        difference,
    })
}

fn edges(dates: &[Date], steps: usize) -> Vec<usize> {
    [0].into_iter().chain(dates.iter().map(|date| date.step)).chain([steps]).collect()
}

/// A contrast in its own standard errors.
fn size(totals: &Totals, contrast: &Contrast) -> f64 {
    let (value, error) = totals.measure(contrast);
    value.abs() / error
}
