//! Breaks that X and Y share, in units too short for the sieve to be sure of any one of them.
//!
//! Such breaks give X + Y a few large steps that X − Y lacks, or the reverse. A link in normal
//! noise gives them to neither, and one in heavy tails shows as odd shocks rather than as steps.
//! Small breaks look like a shared random walk, which is a link.

use std::ops::Range;

use super::effects::{Basis, Effects, remove};
use super::evidence::{evened, persistence};
use super::own_terms::{FULLEST, LONG_UNIT};
use crate::math::sums::{argmax, dot, prefix_sums, sum};

/// The standard deviations from which steps are shared.
const SUSPECT: f64 = 3.0;
/// What the breaks that were missed add to a unit's products, times the root of its rows.
const MISSED: f64 = 0.3;

/// The share of a unit's shocks that a step at each row would explain, and one odd shock there.
/// Both are scaled to a mean square of one in normal noise.
struct Profile {
    steps: Vec<f64>,
    shocks: Vec<f64>,
    /// Their mean in such noise.
    usual: f64,
}

impl Profile {
    fn new(residual: &[f64], basis: &Basis, memory: f64) -> Self {
        let whitened = |values: &[f64]| {
            let later = values.windows(2).map(|near| near[1] - memory * near[0]);
            Vec::from_iter([values[0] * (1.0 - memory * memory).sqrt()].into_iter().chain(later))
        };
        let (mut terms, mut shocks) = (Basis::empty(), whitened(residual));
        basis.terms().iter().for_each(|term| terms.add(whitened(term)));
        remove(terms.terms(), &mut shocks);
        let (rows, free) = (shocks.len(), (shocks.len() - terms.len()) as f64);
        let scale = (free * (free + 2.0) / 3.0).sqrt();
        let unit = scale / dot(&shocks, &shocks).max(1e-100);
        // Once whitened, either shape is one at its row, and `after` on all later ones.
        let shares = |after: f64| {
            let along = |values: &[f64]| {
                let sums = prefix_sums(values.iter().copied());
                Vec::from_iter((1..rows).map(|at| values[at] + after * (sums[rows] - sums[at + 1])))
            };
            let mut new =
                Vec::from_iter((1..rows).map(|at| 1.0 + after * after * (rows - 1 - at) as f64));
            for term in terms.terms() {
                new.iter_mut().zip(along(term)).for_each(|(new, known)| *new -= known * known);
            }
            let share =
                |(seen, new): (f64, f64)| if new > 1e-6 { unit * seen * seen / new } else { 0.0 };
            along(&shocks).into_iter().zip(new).map(share).collect()
        };
        Self { steps: shares(1.0 - memory), shocks: shares(0.0), usual: scale / free }
    }
}

/// If the `residuals` of X, the first `x_columns`, and of Y share breaks, gives each short unit
/// its likeliest one. Returns what those that remain may add to the products, in rows' worth.
pub(super) fn add_own_breaks(
    effects: &mut Effects<'_>,
    residuals: &[Vec<f64>],
    x_columns: usize,
) -> Option<f64> {
    let panel = effects.panel;
    let has_room = |(unit, rows): &(usize, &Range<usize>)| {
        let room = FULLEST * rows.len() as f64 - effects.bases[*unit].len() as f64;
        rows.len() < LONG_UNIT && room >= 1.0
    };
    let short = Vec::from_iter(panel.units.iter().enumerate().filter(has_room));
    if short.len() < 2 {
        return None;
    }
    let even = Vec::from_iter(residuals.iter().map(|residual| evened(panel, residual)));
    let (x, y) = even.split_at(x_columns);
    let pairs = x.iter().flat_map(|x| y.iter().map(move |y| (x, y, dot(x, y))));
    let (x, y, product) = pairs.max_by(|a, b| a.2.abs().total_cmp(&b.2.abs()))?;
    let [along, across] = [1.0, -1.0].map(|side: f64| {
        let both = Vec::from_iter(x.iter().zip(y).map(|(x, y)| x + side * product.signum() * y));
        // A unit's two lines bias the autocorrelation.
        let seen = persistence(panel, &both);
        let memory = (seen + (2.0 + 4.0 * seen) / panel.usual_length() as f64).clamp(0.0, 0.95);
        let profile = |&(unit, rows): &(usize, &Range<usize>)| {
            Profile::new(&both[rows.clone()], &effects.bases[unit], memory)
        };
        Vec::from_iter(short.iter().map(profile))
    });
    if !are_shared(&along, &across) {
        return None;
    }
    for (&(unit, rows), profile) in short.iter().zip(along) {
        let last_before = argmax(profile.steps);
        effects.bases[unit].add((0..rows.len()).map(|row| f64::from(row > last_before)).collect());
    }
    Some(short.iter().map(|(_, rows)| MISSED * (rows.len() as f64).sqrt()).sum())
}

/// Whether the steps `along` the pair's correlation stand out from those `across` it.
fn are_shared(along: &[Profile], across: &[Profile]) -> bool {
    let [steps, rival] = [along, across].map(|all| excess_kurtosis(all, |one| &one.steps));
    let [shocks, rival_shocks] = [along, across].map(|all| excess_kurtosis(all, |one| &one.shocks));
    let (excess, chance) = (sum(&steps) - sum(&rival), (2.0 * dot(&rival, &rival)).sqrt());
    excess > (SUSPECT * chance).max(sum(&shocks) - sum(&rival_shocks))
}

/// Each unit's part in it. A wrong memory moves the mean of all shares, which does not count.
fn excess_kurtosis(profiles: &[Profile], shares: fn(&Profile) -> &[f64]) -> Vec<f64> {
    let count = |one: &Profile| shares(one).iter().filter(|&&share| share > 0.0).count() as f64;
    let total = |one: &Profile| sum(shares(one)) / one.usual;
    let level = profiles.iter().map(total).sum::<f64>() / profiles.iter().map(count).sum::<f64>();
    let excess = |one: &Profile| {
        dot(shares(one), shares(one)) / (level * level) - 2.0 * total(one) / level + count(one)
    };
    profiles.iter().map(excess).collect()
}
