//! Steps and bumps along one variable, found by comparing neighbouring stretches of it.

use super::{Evidence, Proposal, Screen, rough_median};
use crate::math::sums::{argmax, prefix_sums};
use crate::regression::family::Family;
use crate::regression::variable::{TIME, Variable, same_level};

/// The median of a chi-squared variable with one degree of freedom.
const CHI_SQUARED_MEDIAN: f64 = 0.455;

/// A sum of evidence and of its mass.
#[derive(Clone, Copy, Default)]
pub(super) struct Stretch {
    pub value: f64,
    pub mass: f64,
}

impl Stretch {
    pub fn plus(self, other: Self, sign: f64) -> Self {
        Self { value: self.value + sign * other.value, mass: self.mass + sign * other.mass }
    }

    /// The sum of squares that separate means for the two stretches would explain.
    #[inline(always)]
    pub fn contrast(self, other: Self, least_mass: f64) -> f64 {
        let difference = self.value * other.mass - other.value * self.mass;
        let contrast =
            difference * difference / (self.mass * other.mass * (self.mass + other.mass));
        if self.mass > least_mass && other.mass > least_mass { contrast } else { 0.0 }
    }
}

/// Cumulative evidence over a variable's bins, extended flat for `pad` bins on each side.
struct Profile {
    values: Vec<f64>,
    masses: Vec<f64>,
    pad: usize,
    least_mass: f64,
}

impl Profile {
    fn new(evidence: &Evidence, variable: &Variable) -> Self {
        let pad = variable.bin_count;
        let mut bins = vec![Stretch::default(); 3 * pad];
        for ((&bin, &value), &mass) in
            variable.bins.iter().zip(&evidence.values).zip(&evidence.mass)
        {
            let bin = &mut bins[pad + usize::from(bin)];
            *bin = bin.plus(Stretch { value, mass }, 1.0);
        }
        let masses = prefix_sums(bins.iter().map(|bin| bin.mass));
        let least_mass = 1e-10 * masses[masses.len() - 1];
        Self { values: prefix_sums(bins.iter().map(|bin| bin.value)), masses, pad, least_mass }
    }

    /// For each boundary between bins, the stretch from `from` to `to` bins away from it.
    fn stretches(&self, from: isize, to: isize) -> impl ExactSizeIterator<Item = Stretch> {
        let at = |offset: isize| {
            let range = self.pad.saturating_add_signed(offset)..;
            self.values[range.clone()][..self.pad].iter().zip(&self.masses[range][..self.pad])
        };
        at(from).zip(at(to)).map(|(a, b)| Stretch { value: b.0 - a.0, mass: b.1 - a.1 })
    }

    fn steps(&self, reach: isize) -> Vec<f64> {
        let sides = self.stretches(-reach, 0).zip(self.stretches(0, reach));
        sides.map(|(left, right)| left.contrast(right, self.least_mass)).collect()
    }

    fn bumps(&self, reach: isize) -> Vec<f64> {
        let parts = self.stretches(-reach, reach).zip(self.stretches(-3 * reach, 3 * reach));
        parts
            .map(|(middle, all)| middle.contrast(all.plus(middle, -1.0), self.least_mass))
            .collect()
    }
}

/// A boundary between bins, and the reach at which it stands out most.
struct Peak {
    boundary: usize,
    reach: isize,
    gain: f64,
}

/// Up to `most` separate peaks above `bar`, over reaches that double from `shortest` to `longest`.
fn peaks(
    contrasts: impl Fn(isize) -> Vec<f64>,
    noise: impl Fn(isize) -> f64,
    (shortest, longest): (isize, isize),
    bar: f64,
    most: usize,
) -> Vec<Peak> {
    let mut candidates = Vec::new();
    for reach in
        std::iter::successors(Some(shortest), |r| Some(2 * r)).take_while(|&r| r <= longest)
    {
        let contrasts = contrasts(reach);
        // Breaks that are not yet fitted inflate the noise model, but hardly move the median.
        let typical = rough_median(contrasts.iter().copied()) / CHI_SQUARED_MEDIAN;
        let noise = if 3.0 * typical < noise(reach) && typical > 0.0 {
            1.5 * typical
        } else {
            noise(reach)
        };
        let high = contrasts.iter().enumerate().filter(|&(_, &contrast)| contrast > bar * noise);
        candidates.extend(high.map(|(boundary, c)| Peak { boundary, reach, gain: c / noise }));
    }
    let mut peaks = Vec::new();
    while peaks.len() < most && !candidates.is_empty() {
        let top = candidates.swap_remove(argmax(candidates.iter().map(|peak| peak.gain)));
        let apart = |peak: &Peak| peak.boundary.abs_diff(top.boundary) as isize;
        candidates.retain(|peak| apart(peak) >= peak.reach.max(top.reach / 4));
        peaks.push(top);
    }
    peaks
}

/// The value between two rows, within a bin of the peak, at which a step explains most.
fn place_step(
    evidence: &Evidence,
    variable: &Variable,
    profile: &Profile,
    peak: &Peak,
) -> Option<f64> {
    let stretch = |from, to| profile.stretches(from, to).nth(peak.boundary);
    let (mut left, all) =
        (stretch(-peak.reach - 1, -2)?, stretch(-peak.reach - 1, peak.reach + 1)?);
    let near = peak.boundary.saturating_sub(2)..peak.boundary + 2;
    let rows = variable.bins.iter().enumerate().filter(|&(_, &bin)| near.contains(&bin.into()));
    let mut rows: Vec<usize> = rows.map(|(row, _)| row).collect();
    rows.sort_by(|&a, &b| variable.value[a].total_cmp(&variable.value[b]));
    let (mut best, mut best_contrast) = (None, 0.0);
    for pair in rows.windows(2) {
        left = left
            .plus(Stretch { value: evidence.values[pair[0]], mass: evidence.mass[pair[0]] }, 1.0);
        let (below, above) = (variable.value[pair[0]], variable.value[pair[1]]);
        let contrast = left.contrast(all.plus(left, -1.0), profile.least_mass);
        if contrast > best_contrast * (1.0 + 1e-9) && !same_level(below, above) {
            (best, best_contrast) = (Some(below.midpoint(above)), contrast);
        }
    }
    best.or_else(|| boundary_value(variable, peak.boundary))
}

/// The value halfway between the rows on either side of a boundary.
fn boundary_value(variable: &Variable, boundary: usize) -> Option<f64> {
    let (mut below, mut above) = (f64::NEG_INFINITY, f64::INFINITY);
    for (&bin, &value) in variable.bins.iter().zip(variable.value.iter()) {
        below = below.max(if usize::from(bin) < boundary { value } else { f64::NEG_INFINITY });
        above = above.min(if usize::from(bin) < boundary { f64::INFINITY } else { value });
    }
    (below.is_finite() && above.is_finite()).then(|| below.midpoint(above))
}

pub(super) fn propose(screen: &Screen<'_>, evidence: &Evidence, variable: usize) -> Vec<Proposal> {
    if (Family::Power { variable }).capacity(screen.design) == 0 {
        return Vec::new();
    }
    let along = &screen.design.variables[variable];
    let profile = Profile::new(evidence, along);
    let bins = along.bin_count as isize;
    let rows_in_bin = screen.design.rows() as f64 / bins as f64;
    // The residual itself is searched along time, and there its noise depends on the scale.
    let in_level = variable == TIME && evidence.parent.is_none();
    let noise = |rows: f64| match in_level {
        true => screen.variance * screen.noise.filter.spectrum((2.0 / rows).min(2.0)),
        false => evidence.variance,
    };
    let most = if in_level { 8 } else { 2 };
    let bar = |family| screen.bar(&evidence.chain(family), 1);
    let mut found = Vec::new();

    let step_noise = |reach| noise(reach as f64 * rows_in_bin);
    let step_bar = bar(Family::Step { variable, at: 0.0 });
    for peak in peaks(|reach| profile.steps(reach), step_noise, (1, bins / 2), step_bar, most) {
        let step =
            place_step(evidence, along, &profile, &peak).map(|at| Family::Step { variable, at });
        found.extend(step.and_then(|step| screen.propose(evidence.chain(step), peak.gain, 1, 2)));
    }

    let bump_noise = |reach| noise(1.5 * reach as f64 * rows_in_bin);
    // A slope cannot be judged on a few rows.
    let fewest_rows = if evidence.parent.is_some() { 8.0 } else { 2.0 };
    let reaches = ((fewest_rows / rows_in_bin).ceil() as isize, bins / 3);
    let bump_bar = bar(Family::Bump { variable, centre: 0.0, width: 1.0 });
    for peak in peaks(|reach| profile.bumps(reach), bump_noise, reaches, bump_bar, most / 2) {
        let centre = (peak.boundary as f64 - 0.5) * along.bin_width() - 1.0;
        let bump =
            Family::Bump { variable, centre, width: 0.8 * peak.reach as f64 * along.bin_width() };
        found.extend(screen.propose(evidence.chain(bump), peak.gain, 1, 3));
    }
    found
}

/// The rows at which a series that wanders like a random walk jumps.
///
/// Its level says little about where a break lies, so this scores a step at every row exactly.
pub(super) fn jumps(screen: &Screen<'_>, whitened: &Evidence) -> Vec<Proposal> {
    let earlier = prefix_sums(whitened.values.iter().copied());
    let total = earlier[earlier.len() - 1];
    let step = |row: usize| Family::step_before(screen.design, row);
    let (bar, energy) = (screen.bar(&step(1).into(), 1), screen.noise.filter.jump_energy());
    let lasting = screen.noise.filter.spectrum(0.0).recip();
    let masses = prefix_sums(whitened.mass.iter().copied());
    let all = masses[masses.len() - 1];
    let gain = |row: usize| {
        let size = energy * whitened.mass[row] + lasting * masses[row] * (all - masses[row]) / all;
        (total - earlier[row]).powi(2) / (size * screen.variance)
    };
    let mut high: Vec<_> = (1..screen.design.rows())
        .map(|row| (gain(row), row))
        .filter(|&(gain, _)| gain > bar)
        .collect();
    high.sort_by(|a, b| b.0.total_cmp(&a.0));
    high.into_iter()
        .take(8)
        .filter_map(|(gain, row)| screen.propose(step(row).into(), gain, 1, 1))
        .collect()
}
