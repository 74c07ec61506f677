//! Terms that a unit gets for itself, beyond its level and trend, where the data ask for them.

use std::ops::Range;

use ndarray::Array2;

use super::Setting;
use super::effects::Effects;
use super::evidence::{evened, persistence};
use crate::data::matrix;
use crate::error::Result;
use crate::math::sums::{dot, product_inflation};
use crate::regression::fit::{Chosen, Regression};
use crate::regression::hints::Hints;
use crate::regression::rows_needed;

/// From this many rows on, a unit is searched like any single series; and from this many, that
/// finds most of what it has.
pub(super) const SEARCHED_UNIT: usize = 30;
pub(super) const LONG_UNIT: usize = 60;
/// The share of short, persistent units in which the search finds something by chance.
const BY_CHANCE: f64 = 0.15;
/// Among many units, the others are searched only if this many show more than that.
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
    let clear = |all: &[Chosen]| all.iter().filter(|one| !one.findings.is_empty()).count();

    let is_long = |unit: &usize| panel.units[*unit].len() >= SEARCHED_UNIT;
    let long = Vec::from_iter((0..panel.units.len()).filter(is_long));
    if long.len() > 2 * SAMPLED_UNITS {
        let sample = Vec::from_iter(long.iter().copied().step_by(long.len() / SAMPLED_UNITS));
        if (clear(&search_all(&sample)?) as f64) < BY_CHANCE * sample.len() as f64 {
            return Ok(None);
        }
    }
    let found = search_all(&long)?;
    // Some units show something by chance, and in a short one that takes much of a link away.
    let chance = BY_CHANCE * long.len() as f64 + 0.9 * (long.len() as f64).sqrt();
    let count = Some(clear(&found)).filter(|&count| count as f64 > chance);
    for (unit, chosen) in long.into_iter().zip(found) {
        if count.is_some() || panel.units[unit].len() >= LONG_UNIT || !hints.periods.is_empty() {
            chosen.terms.into_iter().for_each(|term| effects.bases[unit].add(term));
        }
    }
    Ok(count)
}
