//! Terms that a unit gets for itself, beyond its level and trend, where the data ask for them.

use std::ops::Range;

use ndarray::Array2;

use super::Setting;
use super::effects::Effects;
use super::evidence::{evened, persistence};
use crate::data::{Panel, matrix};
use crate::error::Result;
use crate::math::spectrum::{periodogram, transform_length};
use crate::math::sums::{dot, product_inflation};
use crate::regression::fit::{Chosen, Regression};
use crate::regression::hints::Hints;
use crate::regression::rows_needed;

/// From this many rows on, a unit is searched like any single series; and from this many, that
/// finds most of what it has.
pub(super) const SEARCHED_UNIT: usize = 30;
pub(super) const LONG_UNIT: usize = 60;
/// The share of short, persistent units in which the search finds something by chance.
const BY_CHANCE: f64 = 0.25;
/// A season that gains this many times its penalty in both a unit's X and Y is no chance.
const DECISIVE: f64 = 1.5;
/// Among many units, all are searched only if this many show more than chance. Otherwise the most
/// suspect are, in batches of this size.
const SAMPLED_UNITS: usize = 40;
/// What chance explains is known only to within this share, which thousands of units would detect.
const ROUGHNESS: f64 = 0.03;
/// The share of a unit's rows that its terms may take.
pub(super) const FULLEST: f64 = 0.7;

/// Gives every unit that has room a slope of its own on each of `terms`, if together they explain
/// one of the `residuals` by this many `deviations` more than chance. Returns by how many they do.
pub(super) fn add_own_slopes(
    effects: &mut Effects<'_>,
    terms: &[Vec<f64>],
    residuals: &[Vec<f64>],
    deviations: f64,
) -> f64 {
    let (panel, before) = (effects.panel, Vec::from_iter(effects.bases.iter().map(|b| b.len())));
    effects.add_where_room(terms, FULLEST);
    let evidence = |residual: &Vec<f64>| {
        let even = evened(panel, residual);
        let (memory, mut excess, mut count) = (persistence(panel, &even), 0.0, 1e-9);
        for ((basis, rows), &old) in effects.bases.iter().zip(&panel.units).zip(&before) {
            let concentration = rows.len() as f64 / rows.len().saturating_sub(old).max(1) as f64;
            for term in &basis.terms()[old..] {
                let chance = concentration * product_inflation(memory, dot(term, &term[1..]));
                excess += dot(term, &even[rows.clone()]).powi(2) / chance - 1.0;
                count += 1.0;
            }
        }
        excess / f64::sqrt(2.0 * count).hypot(ROUGHNESS * count)
    };
    let strongest = residuals.iter().map(evidence).fold(0.0, f64::max);
    if strongest <= deviations {
        effects.bases.iter_mut().zip(before).for_each(|(basis, length)| basis.truncate(length));
    }
    strongest
}

/// Gives each long unit what the sieve finds in its `residuals`, given time and `z`. Returns in how
/// many units that was clear, if in more than chance explains.
pub(super) fn add_searched_terms(
    effects: &mut Effects<'_>,
    residuals: &[Vec<f64>],
    z: &[Vec<f64>],
    setting: &Setting<'_>,
) -> Result<Option<usize>> {
    let (panel, Setting { hints, tuning, runtime, .. }) = (effects.panel, *setting);
    let search = |rows: Range<usize>| {
        let timeline = panel.timeline(rows.clone())?;
        let (first, last) = (timeline.ticks()[0], timeline.ticks()[rows.len() - 1]);
        let breaks = hints.breaks.iter().copied().filter(|&time| first < time && time <= last);
        let hints = Hints { breaks: breaks.collect(), periods: hints.periods.clone() };
        let z = match rows.len() >= 2 * rows_needed(z.len()) {
            true => matrix(z, rows.clone()),
            false => Array2::zeros((rows.len(), 0)),
        };
        let columns = residuals.iter().map(|residual| residual[rows.clone()].to_vec());
        Regression::new(z.view(), &timeline, &hints, true, tuning.clone(), runtime)?.chosen(
            columns.collect(),
            rows.len() / 3,
            runtime,
        )
    };
    let search_all = |units: &[usize]| {
        runtime.map(units.len(), |index| search(panel.units[units[index]].clone()))
    };
    let length = |unit: usize| panel.units[unit].len();
    let searchable =
        Vec::from_iter((0..panel.units.len()).filter(|&u| length(u) >= rows_needed(0)));
    let clear = |all: &[Chosen]| all.iter().filter(|one| !one.findings.is_empty()).count();
    let is_decisive = |one: &Chosen| one.seasonality > DECISIVE;

    let mut whole = searchable.len() <= 2 * SAMPLED_UNITS;
    if !whole {
        let sample = searchable.iter().copied().step_by(searchable.len() / SAMPLED_UNITS);
        let sample = Vec::from_iter(sample.filter(|&unit| length(unit) >= SEARCHED_UNIT));
        whole = clear(&search_all(&sample)?) as f64 > BY_CHANCE * sample.len() as f64;
    }
    let mut found = Vec::new();
    let order = if whole { searchable } else { by_peak(panel, residuals, searchable) };
    for batch in order.chunks(if whole { order.len().max(1) } else { SAMPLED_UNITS }) {
        let chosen = search_all(batch)?;
        let decisive = chosen.iter().filter(|one| is_decisive(one)).count();
        found.extend(batch.iter().copied().zip(chosen));
        if (decisive as f64) < BY_CHANCE * batch.len() as f64 {
            break;
        }
    }

    // Some units show something by chance, and in a short one that takes much of a link away.
    let long = || found.iter().filter(|&&(unit, _)| whole && length(unit) >= SEARCHED_UNIT);
    let (count, tried) =
        (long().filter(|(_, one)| !one.findings.is_empty()).count(), long().count());
    let many = count as f64 > BY_CHANCE * tried as f64 + 0.7 * (tried as f64).sqrt();
    let decisive = found.iter().filter(|(_, one)| is_decisive(one)).count();
    for (unit, chosen) in found {
        let trusted = length(unit) >= if many { SEARCHED_UNIT } else { LONG_UNIT };
        if trusted || is_decisive(&chosen) || !hints.periods.is_empty() {
            chosen.terms.into_iter().for_each(|term| effects.bases[unit].add(term));
        }
    }
    Ok(many.then_some(count).or((decisive > 1).then_some(decisive)))
}

/// The `units`, from the one whose shocks have most of their variance at one frequency.
fn by_peak(panel: &Panel, residuals: &[Vec<f64>], mut units: Vec<usize>) -> Vec<usize> {
    let mut peaks = vec![0.0; panel.units.len()];
    for even in residuals.iter().map(|residual| evened(panel, residual)) {
        let memory = persistence(panel, &even);
        for &unit in &units {
            let own = even[panel.units[unit].clone()].windows(2);
            let mut shocks = Vec::from_iter(own.map(|near| (near[1] - memory * near[0]) as f32));
            shocks.resize(transform_length(2 * shocks.len()), 0.0);
            let power = periodogram(shocks);
            let usual = power.iter().sum::<f32>() / power.len() as f32;
            peaks[unit] += power.into_iter().fold(0.0, f32::max) / usual.max(f32::MIN_POSITIVE);
        }
    }
    units.sort_by(|&a, &b| peaks[b].total_cmp(&peaks[a]));
    units
}
