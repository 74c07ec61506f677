//! Values that stand far from all the rest of their column.
//!
//! Size cannot tell a code for missing data from a fact: German shares returned 2.6e9 in 1923. So
//! a column is refused only on further evidence, and other spikes are just kept from drowning it.

use crate::math::sums::mean;

/// A value is far if it is this many times further from the centre than any ordinary one.
const GAP: f64 = 10.0;
/// The size, in ordinary reaches, from which a few spikes out of nowhere are faults.
const IMPLAUSIBLE: f64 = 1e4;
/// The size from which any is, since sums of squares keep no digit of the other rows.
const OVERWHELMING: f64 = 1e11;
const FEW: usize = 5;
/// What shrunk spikes add to the other rows' sum of squares.
const SHARE: f64 = 0.25;
/// A measurement that is the same on this many rows was not measured.
const REPEATS: usize = 3;
/// The most values from which the centre is judged. If most of them repeat, the column is discrete.
const SAMPLE: usize = 255;
/// In a discrete column, smaller differences are what arithmetic left of zeros.
const DUST: f64 = 1e-12;
/// A move within `NEAR` rows announces a spike, at this multiple of the mean move.
const UNREST: f64 = 10.0;
const NEAR: usize = 3;

/// The first row that holds a value which cannot be a measurement like the others, if any.
pub(crate) fn wild_row(values: &[f64]) -> Option<usize> {
    let spikes = Spikes::of(values)?;
    let kinds = distinct(spikes.rows.iter().map(|&row| values[row].abs()).collect());
    // Many rows of one far value may be a category, or a shop that was shut.
    let coded = !spikes.discrete && kinds[0] != 0.0;
    let few = spikes.rows.len() <= FEW || (coded && kinds.len() <= FEW);
    let least = if coded && kinds.len() == 1 && spikes.rows.len() >= REPEATS {
        0.0
    } else if few && !spikes.are_announced() {
        IMPLAUSIBLE
    } else if kinds.len() <= FEW {
        OVERWHELMING
    } else {
        return None;
    };
    spikes.rows.iter().copied().find(|&row| spikes.height(row).abs() >= least * spikes.reach)
}

/// Shrinks a few spikes that come out of nowhere, or that would leave nothing else to see. They
/// stay the largest values, so a link shows whether it lies in them or in the other rows.
///
/// They stay as they are if one of the `covariates`, in standard units, accounts for them.
pub(crate) fn shrink_spikes<'a>(
    values: &mut [f64],
    mut covariates: impl Iterator<Item = &'a [f64]>,
) {
    let Some(spikes) = Spikes::of(values).filter(|spikes| spikes.rows.len() <= FEW) else { return };
    let length = |sum: f64, row: usize| sum.hypot(spikes.height(row));
    let far = spikes.rows.iter().copied().fold(0.0, length);
    let accounts = |z: &[f64]| {
        let overlap: f64 = spikes.rows.iter().map(|&row| spikes.height(row) / far * z[row]).sum();
        4.0 * overlap * overlap > z.len() as f64
    };
    if (far < IMPLAUSIBLE * spikes.reach && spikes.are_announced()) || covariates.any(accounts) {
        return;
    }
    let share = (SHARE / spikes.rows.len() as f64).sqrt();
    let most = (share * spikes.ordinary_rows().fold(0.0, length)).max(spikes.reach);
    let Spikes { rows, centre, .. } = spikes;
    for row in rows {
        values[row] = values[row].min(centre + most).max(centre - most);
    }
}

struct Spikes<'a> {
    values: &'a [f64],
    rows: Vec<usize>,
    centre: f64,
    /// How far from the centre the ordinary values go.
    reach: f64,
    discrete: bool,
}

impl<'a> Spikes<'a> {
    fn of(values: &'a [f64]) -> Option<Self> {
        // Each value counts once, so that neither zeros nor a frequent code take the centre.
        let changes = || values.chunk_by(|a, b| a == b).map(|run| run[0]);
        let sample = Vec::from_iter(changes().step_by(changes().count() / SAMPLE + 1));
        let (size, levels) = (sample.len(), distinct(sample));
        let discrete = 4 * levels.len() < size;
        let centre = *levels.get(levels.len() / 2)?;
        let distance = |value: &f64| (value - centre).abs();
        let distances = distinct(levels.iter().map(distance).collect());
        let mut reach = distances[(distances.len() - 1) / 2];
        loop {
            let near = values.iter().map(distance).filter(|&distance| distance <= GAP * reach);
            match near.fold(0.0, f64::max) {
                further if further > reach => reach = further,
                _ => break,
            }
        }
        let dust = discrete && reach < DUST * centre.abs().max(1.0);
        let rows = Vec::from_iter((0..values.len()).filter(|&row| distance(&values[row]) > reach));
        let found = reach > 0.0 && !dust && !rows.is_empty();
        found.then_some(Self { values, rows, centre, reach, discrete })
    }

    fn height(&self, row: usize) -> f64 {
        self.values[row] - self.centre
    }

    fn is_ordinary(&self, row: usize) -> bool {
        self.height(row).abs() <= self.reach
    }

    fn ordinary_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.values.len()).filter(|&row| self.is_ordinary(row))
    }

    /// A crash, a flood or a hyperinflation also shakes the rows next to its peak.
    fn are_announced(&self) -> bool {
        // Not the jumps to a spike and back, nor the rebound that it leaves in differences.
        let moved = |row: usize| match (self.is_ordinary(row - 1), self.is_ordinary(row)) {
            (true, true) => (self.height(row) - self.height(row - 1)).abs(),
            (false, false) => (self.height(row).abs() - self.height(row - 1).abs()).abs(),
            _ => 0.0,
        };
        let usual = self.ordinary_rows().filter(|&row| row > 0).map(moved);
        let usual = Vec::from_iter(usual.filter(|&size| size > 0.0));
        let unrest = UNREST * mean(&usual);
        let announced = |&&row: &&usize| {
            let near = row.saturating_sub(NEAR).max(1)..self.values.len().min(row + NEAR + 2);
            near.map(moved).any(|size| size > unrest)
        };
        2 * self.rows.iter().filter(announced).count() > self.rows.len()
    }
}

/// In increasing order.
fn distinct(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}
