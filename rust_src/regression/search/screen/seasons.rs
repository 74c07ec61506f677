//! Seasons: smooth ones from the periodogram, and spiky ones from folding at whole periods.

use std::ops::Range;

use fearless_simd::dispatch;

use super::shifts::best_shift;
use super::{Evidence, Proposal, Screen, rough_median};
use crate::math::spectrum::{periodogram, transform_length};
use crate::math::sums::{argmax, sum};
use crate::regression::design::Design;
use crate::regression::family::Family;
use crate::regression::terms::{Chain, Shape, Terms};
use crate::regression::tuning::Part;
use crate::regression::variable::TIME;

/// The time grid has at most this many points a row; sparser times are pooled.
const GRID_POINTS_PER_ROW: f64 = 8.0;
/// A season must repeat at least this often; slower waves count as trend.
const FEWEST_CYCLES: f64 = 2.0;
/// Fourier frequencies in the narrowest band over which the background is taken as flat.
const BAND: f64 = 24.0;
/// A season this many times above the bar may have sharp edges that matter.
const STRONG: f64 = 2.0;
/// A shift that repeats less often is a few breaks.
const FEWEST_SHIFTS: f64 = 4.0;
/// Every whole period up to this is folded.
const LONGEST_FOLD: usize = 60;
/// Longer periods worth the cost of a fold, since rows are often that many to a day, week or year.
/// They need the same evidence as any other.
const LONG_FOLDS: [usize; 4] = [96, 168, 288, 365];

/// Some of the rows, on an even grid of time.
struct Grid<'a> {
    ticks: &'a [f64],
    rows: Range<usize>,
    span: f64,
    /// Grid points to a step of time.
    resolution: f64,
}

impl<'a> Grid<'a> {
    fn new(design: &'a Design, rows: Range<usize>) -> Self {
        let ticks = &design.ticks[rows.clone()];
        let span = ticks[ticks.len() - 1] - ticks[0];
        Self {
            ticks,
            span,
            resolution: (GRID_POINTS_PER_ROW * rows.len() as f64 / span).min(1.0),
            rows,
        }
    }

    fn whole(design: &'a Design) -> Self {
        Self::new(design, 0..design.rows())
    }

    fn points(&self) -> usize {
        (self.span * self.resolution + 0.5) as usize + 1
    }

    /// Its part of `values` at their true times, with zeros in the gaps and up to `length`.
    fn lay(&self, values: &[f64], length: usize) -> Vec<f32> {
        let mut grid = vec![0.0; length];
        for (tick, &value) in self.ticks.iter().zip(&values[self.rows.clone()]) {
            grid[((tick - self.ticks[0]) * self.resolution + 0.5) as u32 as usize] += value as f32;
        }
        grid
    }
}

/// A peak of the periodogram.
struct Peak {
    period: f64,
    gain: f64,
    power: f64,
}

/// Up to four peaks that gain at least `bar` on the frequencies around them.
fn peaks(design: &Design, grid: &Grid<'_>, values: &[f64], bar: f64) -> Vec<Peak> {
    if grid.span == 0.0 {
        return Vec::new();
    }
    let points = grid.points();
    let length = transform_length(2 * points);
    let power = periodogram(grid.lay(values, length));
    let per_cycle = length as f64 / points as f64;
    let mut peaks = Vec::new();
    let mut start = (FEWEST_CYCLES * per_cycle) as usize;
    while start < power.len() {
        let width = ((BAND * per_cycle) as usize).max(start / 4);
        let end = if start + 2 * width > power.len() { power.len() } else { start + width };
        // Power is exponential, with median ln 2 times its mean; a gain is twice the ratio.
        let typical = rough_median(power[start..end].iter().map(|&p| p.into())) / 2.0_f64.ln();
        let threshold = (bar * typical / 2.0) as f32;
        for index in (start..end).filter(|&index| power[index] > threshold) {
            let (left, top) = (power[index - 1], power[index]);
            let right = power.get(index + 1).copied().unwrap_or(left);
            if top > left && top >= right && typical > 0.0 {
                let [left, top_size, right] = [left, top, right].map(|p| f64::from(p).sqrt());
                let shift = 0.5 * (right - left) / (2.0 * top_size - left - right);
                peaks.push((index as f64 + shift, 2.0 * f64::from(top) / typical, f64::from(top)));
            }
        }
        start = end;
    }
    let mut found = Vec::new();
    while found.len() < 4 && !peaks.is_empty() {
        let (position, gain, top) = peaks.swap_remove(argmax(peaks.iter().map(|peak| peak.2)));
        // Side lobes fall off with the square of the distance, in cycles.
        peaks.retain(|peak| peak.2 * ((peak.0 - position) / per_cycle).powi(2) > 0.5 * top);
        let period =
            tidy_period(design, grid.span, length as f64 / position / grid.resolution, gain);
        if period.is_finite() && period >= 2.0 {
            found.push(Peak { period, gain, power: top });
        }
    }
    found
}

pub(super) fn from_periodogram(screen: &Screen<'_>, evidence: &Evidence) -> Vec<Proposal> {
    if !screen.tuning.uses(Part::Periodogram) {
        return Vec::new();
    }
    let (design, bar) =
        (screen.design, screen.bar(&evidence.chain(Family::Season { period: 2.5 }), 2));
    let mut found = Vec::new();
    for Peak { period, gain, power } in
        peaks(design, &Grid::whole(design), &evidence.values, 1.3 * bar)
    {
        found.extend(screen.propose(evidence.chain(Family::Season { period }), gain, 2, 4));
        if period >= 4.0 && gain > STRONG * bar && design.encoding.span > FEWEST_SHIFTS * period {
            let (shift, explained) = best_shift(design, evidence, period, 0.03 + 3.0 / gain.sqrt());
            // A sine explains twice its power; a shift is worth a look if it does nearly as well.
            if explained * sum(&evidence.mass) > 0.85 * 2.0 * power {
                if evidence.parent.is_some() {
                    found.extend(screen.propose(shift.clone().into(), gain, 1, 1));
                }
                found.extend(screen.propose(evidence.chain(shift), gain, 1, 1));
            }
        }
    }
    found
}

/// The seasons of each run. Across a long gap, a season blurs or starts anew.
pub(super) fn within_runs(screen: &Screen<'_>, evidence: &Evidence) -> Vec<Proposal> {
    let (design, mut found) = (screen.design, Vec::new());
    let bar = screen.bar(&Family::Season { period: 2.5 }.into(), 2);
    for rows in design.runs().into_iter().filter(|_| screen.tuning.uses(Part::Runs)) {
        let parent = Some(Shape::during(design, &rows));
        for Peak { period, gain, .. } in
            peaks(design, &Grid::new(design, rows), &evidence.values, 1.3 * bar)
        {
            for parent in [None, parent.clone()] {
                found.extend(screen.propose(
                    Chain { parent, family: Family::Season { period } },
                    gain,
                    2,
                    4,
                ));
            }
        }
    }
    found
}

/// The first harmonic of each often repeated season that gains `bar` in `values` as they stand.
pub(in crate::regression) fn plain_seasons(
    design: &Design,
    values: &[f64],
    bar: f64,
) -> Vec<Terms> {
    let first = |peak: Peak| {
        let season = Family::Season { period: peak.period };
        Terms { count: season.capacity(design).min(2), chain: season.into() }
    };
    peaks(design, &Grid::whole(design), values, bar)
        .into_iter()
        .map(first)
        .filter(|terms| terms.chain.repeats_often(design))
        .collect()
}

/// A calendar or whole period, if one is within the error of an estimate with this `gain`.
fn tidy_period(design: &Design, span: f64, estimate: f64, gain: f64) -> f64 {
    let cycles = |period: f64| span / period;
    let error = 0.02 + gain.sqrt().recip();
    let near =
        |period: f64, errors: f64| (cycles(period) - cycles(estimate)).abs() < errors * error;
    let calendar = design.calendar.periods.iter().copied().find(|&period| near(period, 2.0));
    let whole = Some(estimate.round()).filter(|&period| near(period, 1.0));
    // Single precision blurs the last digits, which must not depend on the data's units.
    calendar.or(whole).unwrap_or_else(|| cycles((256.0 * cycles(estimate)).round() / 256.0))
}

/// The sums of `grid` at each phase of `period`.
#[inline(always)]
fn fold(grid: &[f32], period: usize) -> Vec<f32> {
    // On a long series, a multiple of the period comes first: it is made of whole vectors.
    if grid.len() > 64 * period {
        add_rows(&add_rows(grid, 16 * period), period)
    } else {
        add_rows(grid, period)
    }
}

#[inline(always)]
fn add_rows(values: &[f32], width: usize) -> Vec<f32> {
    let mut sums = vec![0.0; width];
    for row in values.chunks(width) {
        for (sum, value) in sums.iter_mut().zip(row) {
            *sum += value;
        }
    }
    sums
}

/// Likewise, for rows too sparse for a grid.
fn fold_sparse(ticks: &[f64], values: &[f64], period: usize) -> Vec<f32> {
    let mut sums = vec![0.0; period];
    ticks
        .iter()
        .zip(values)
        .for_each(|(tick, &value)| sums[(tick + 0.5) as usize % period] += value as f32);
    sums
}

/// The whole period whose phases differ most.
pub(super) fn from_folding(screen: &Screen<'_>, evidence: &Evidence) -> Option<Proposal> {
    let (design, grid) = (screen.design, Grid::whole(screen.design));
    if !screen.tuning.uses(Part::Folding) {
        return None;
    }
    let both = [&evidence.values, &evidence.mass];
    let laid = (grid.resolution == 1.0).then(|| both.map(|values| grid.lay(values, grid.points())));
    let propose = |whole: usize| {
        let [values, masses] = match &laid {
            Some([values, masses]) => {
                dispatch!(design.level, _ => [fold(values, whole), fold(masses, whole)])
            }
            None => both.map(|values| fold_sparse(&design.ticks, values, whole)),
        };
        let phases = values.iter().zip(&masses).filter(|&(_, &mass)| mass > 0.0);
        let squares: f64 = phases.map(|(value, mass)| f64::from(value * value / mass)).sum();
        let season = evidence.chain(Family::Season { period: whole as f64 });
        screen.propose(season, squares / evidence.variance, whole - 1, whole - 1)
    };
    // The local clock draws a week with far fewer terms.
    let week = if design.calendar.time_of_day.is_empty() {
        f64::INFINITY
    } else {
        7.0 * design.calendar.steps_in_day
    };
    let points = if laid.is_some() { grid.points() } else { design.rows() };
    let periods = (2..=LONGEST_FOLD)
        .chain(LONG_FOLDS)
        .filter(|&period| 2 * period <= points && period as f64 % week != 0.0);
    periods
        .filter_map(propose)
        .reduce(|best, next| if next.margin > best.margin { next } else { best })
}

/// `found`, and a slow change in the size of each season there or in the model.
pub(super) fn with_drift(screen: &Screen<'_>, mut found: Vec<Proposal>) -> Vec<Proposal> {
    let chains = found
        .iter()
        .map(|found| &found.terms.chain)
        .chain(screen.model.0.iter().map(|(chain, _)| chain));
    let seasons = chains
        .filter(|chain| chain.parent.is_none() && matches!(chain.family, Family::Season { .. }));
    let drifting = |(season, first): (&Chain, usize)| {
        let parent = Some(Shape::single(Family::Smooth { variable: TIME, first }));
        Proposal {
            terms: Terms { chain: Chain { parent, ..season.clone() }, count: 2 },
            margin: 0.0,
        }
    };
    let drifts: Vec<_> =
        seasons.flat_map(|season| [(season, 1), (season, 2)]).map(drifting).collect();
    found.extend(drifts);
    found
}
