//! Seasons: smooth ones from the periodogram, and spiky ones from folding at whole periods.

use fearless_simd::dispatch;

use super::shifts::best_shift;
use super::{Current, Evidence, Proposal, rough_median};
use crate::math::spectrum::{periodogram, transform_length};
use crate::math::sums::{argmax, sum};
use crate::regression::design::Design;
use crate::regression::terms::Family;

/// The time grid has at most this many points a row; sparser times are pooled.
const GRID_POINTS_PER_ROW: f64 = 8.0;
/// A season must repeat at least this often; slower waves count as trend.
const FEWEST_CYCLES: f64 = 2.0;
/// Fourier frequencies in the narrowest band over which the background is taken as flat.
const BAND: f64 = 24.0;
/// A season this many times above the bar may have sharp edges that matter.
const STRONG: f64 = 2.0;
/// Every whole period up to this is folded.
const LONGEST_FOLD: usize = 60;
/// Longer periods that are folded too: quarter hours and five minutes in a
/// day, hours in a week, days in a year.
const CALENDAR_PERIODS: [usize; 4] = [96, 168, 288, 365];

/// Grid points to a step of time.
fn resolution(design: &Design) -> f64 {
    (GRID_POINTS_PER_ROW * design.rows() as f64 / design.encoding.span).min(1.0)
}

/// `values` at their true times, with zeros in the gaps and up to `length`.
fn on_grid(design: &Design, values: &[f64], length: usize) -> Vec<f32> {
    let (mut grid, resolution) = (vec![0.0; length], resolution(design));
    for (tick, &value) in design.ticks.iter().zip(values) {
        grid[(tick * resolution + 0.5) as u32 as usize] += value as f32;
    }
    grid
}

fn grid_points(design: &Design) -> usize {
    (design.encoding.span * resolution(design) + 0.5) as usize + 1
}

/// The peaks of the periodogram that stand out from the frequencies around them.
pub(super) fn from_periodogram(fit: &Current<'_>, evidence: &Evidence) -> Vec<Proposal> {
    let points = grid_points(fit.design);
    let length = transform_length(2 * points);
    let power = periodogram(on_grid(fit.design, &evidence.values, length));
    let per_cycle = length as f64 / points as f64;
    let bar = fit.bar(&evidence.chain(Family::Season { period: 2.5 }), 2);
    let mut peaks = Vec::new();
    let mut start = (FEWEST_CYCLES * per_cycle) as usize;
    while start < power.len() {
        let width = ((BAND * per_cycle) as usize).max(start / 4);
        let end = if start + 2 * width > power.len() { power.len() } else { start + width };
        // Power is exponential, with median ln 2 times its mean; a gain is twice the ratio.
        let typical = rough_median(power[start..end].iter().map(|&p| p.into())) / 2.0_f64.ln();
        let threshold = (1.3 * bar * typical / 2.0) as f32;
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
            tidy_period(fit.design, length as f64 / position / resolution(fit.design), gain);
        if period.is_finite() && period >= 2.0 {
            found.extend(fit.propose(evidence.chain(Family::Season { period }), gain, 2, 4));
            if period >= 4.0 && gain > STRONG * bar {
                let (shift, explained) =
                    best_shift(fit.design, evidence, period, 0.03 + 3.0 / gain.sqrt());
                // A sine explains twice its power; a shift is worth a look if it does nearly as well.
                if explained * sum(&evidence.mass) > 0.85 * 2.0 * top {
                    if evidence.parent.is_some() {
                        found.extend(fit.propose(shift.clone().into(), gain, 1, 1));
                    }
                    found.extend(fit.propose(evidence.chain(shift), gain, 1, 1));
                }
            }
        }
    }
    found
}

/// A calendar or whole period, if one is within the error of an estimate with this `gain`.
fn tidy_period(design: &Design, estimate: f64, gain: f64) -> f64 {
    let cycles = |period: f64| design.encoding.span / period;
    let error = 0.02 + gain.sqrt().recip();
    let near =
        |period: f64, errors: f64| (cycles(period) - cycles(estimate)).abs() < errors * error;
    let calendar =
        CALENDAR_PERIODS.into_iter().map(|period| period as f64).find(|&period| near(period, 2.0));
    let whole =
        Some(estimate.round()).filter(|&period| period <= LONGEST_FOLD as f64 && near(period, 1.0));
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

/// The whole period whose phases differ most, and the single phases that stand out most.
pub(super) fn from_folding(fit: &Current<'_>, evidence: &Evidence) -> Vec<Proposal> {
    let points = grid_points(fit.design);
    if resolution(fit.design) < 1.0 {
        return Vec::new();
    }
    let [values, masses] =
        [&evidence.values, &evidence.mass].map(|v| on_grid(fit.design, v, points));
    let (mut seasons, mut pulses) = (Vec::new(), Vec::new());
    for whole in (2..=LONGEST_FOLD).chain(CALENDAR_PERIODS).filter(|period| 2 * period <= points) {
        let (values, masses) =
            dispatch!(fit.design.level, _ => (fold(&values, whole), fold(&masses, whole)));
        let gain = |(&value, &mass): (&f32, &f32)| match mass > 0.0 {
            true => f64::from(value * value / mass) / evidence.variance,
            false => 0.0,
        };
        let gains: Vec<f64> = values.iter().zip(&masses).map(gain).collect();
        let (period, phase) = (whole as f64, argmax(gains.iter().copied()));
        let (season, total) = (evidence.chain(Family::Season { period }), gains.iter().sum());
        seasons.extend(fit.propose(season, total, whole - 1, whole - 1));
        let pulse = evidence.chain(Family::Pulse { period, phase: phase as f64, width: 1.0 });
        // A pulse is scored almost exactly here, so it needs no lenience.
        pulses.extend(fit.propose(pulse, 0.7 * gains[phase], 1, 1));
    }
    let best = |mut found: Vec<Proposal>, most: usize| {
        found.sort_by(|a, b| b.margin.total_cmp(&a.margin));
        found.into_iter().take(most)
    };
    best(seasons, 1).chain(best(pulses, 2)).collect()
}
