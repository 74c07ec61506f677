//! What each unit has of its own, and what all units share in each period.

use std::ops::Range;

use super::evidence::true_share;
use crate::data::Panel;
use crate::math::sums::{dot, mean, root_mean_square, sum};

/// A vector adds nothing to a basis if less than this share of its squares is new.
const COLLINEAR: f64 = 1e-12;
/// Conjugate gradients stop at this share of the first squared gradient, or after this many steps.
const CONVERGED: (f64, usize) = (1e-18, 1000);
/// They also stop once a step explains less than this share of the squares.
const NEGLIGIBLE: f64 = 1e-9;
/// A row that is alone in its period is lost to that period's effect. Past this share of such
/// rows, their periods get none.
const MOST_ALONE: f64 = 0.25;
/// No unit weighs more than one whose scale is this share of the average.
const QUIETEST: f64 = 0.01;
/// Below this scale a unit has only rounding errors, and it then gets this gain.
const SILENT: f64 = 1e-10;
const IDLE_GAIN: f64 = 1e-3;

/// One unit's terms, orthonormal: its level, its trend, and then the others.
pub(super) struct Basis(Vec<Vec<f64>>);

impl Basis {
    const LINES: usize = 2;

    pub fn empty() -> Self {
        Self(Vec::new())
    }

    fn of_lines(panel: &Panel, rows: Range<usize>) -> Self {
        let (ticks, mut basis) = (Vec::from_iter(panel.ticks(rows)), Self::empty());
        basis.add(vec![1.0; ticks.len()]);
        basis.add(ticks.iter().map(|tick| tick - ticks[0]).collect());
        basis
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The terms beyond the two lines.
    pub fn others(&self) -> &[Vec<f64>] {
        &self.0[Self::LINES.min(self.len())..]
    }

    /// Takes in what is new of `term`.
    pub fn add(&mut self, mut term: Vec<f64>) {
        let before = dot(&term, &term);
        // Twice, since one pass leaves rounding errors as large as what is new.
        (0..2).for_each(|_| remove(&self.0, &mut term));
        let squares = dot(&term, &term);
        if squares > COLLINEAR * before {
            term.iter_mut().for_each(|value| *value /= squares.sqrt());
            self.0.push(term);
        }
    }

    pub fn truncate(&mut self, length: usize) {
        self.0.truncate(length);
    }

    pub fn terms(&self) -> &[Vec<f64>] {
        &self.0
    }
}

/// Projects orthonormal `terms` out of `values`.
pub(super) fn remove<'a>(terms: impl IntoIterator<Item = &'a Vec<f64>>, values: &mut [f64]) {
    for term in terms {
        let along = dot(term, values);
        values.iter_mut().zip(term).for_each(|(value, term)| *value -= along * term);
    }
}

/// Weighted least squares on every unit's basis and an effect for each period.
pub(super) struct Effects<'a> {
    pub panel: &'a Panel,
    pub bases: Vec<Basis>,
    /// Whether the units' trends are among their terms.
    pub trends: bool,
    /// One over each unit's scale, so that a large unit does not speak for all.
    gains: Vec<f64>,
    /// One over the weight of each period's rows; zero if it has no effect.
    reciprocals: Vec<f64>,
}

impl<'a> Effects<'a> {
    /// Weighted by the scales of these `columns`.
    pub fn new(panel: &'a Panel, columns: &[Vec<f64>]) -> Self {
        let bases = panel.units.iter().map(|rows| Basis::of_lines(panel, rows.clone())).collect();
        let mut effects = Self { panel, bases, trends: true, gains: vec![], reciprocals: vec![] };
        effects.gains = effects.gains_for(columns);
        let mut weights = vec![1.0; panel.rows()];
        (0..2).for_each(|_| effects.weigh(&mut weights));
        let counts = panel.counts();
        let alone = counts.iter().filter(|&&count| count < 2.0).count() as f64;
        let least = if alone > MOST_ALONE * sum(&counts) { 2.0 } else { 1.0 };
        let reciprocal = |(weight, count): (f64, f64)| f64::from(count >= least) / weight;
        effects.reciprocals =
            panel.period_sums(weights).into_iter().zip(counts).map(reciprocal).collect();
        effects
    }

    /// The scales are drawn together as far as chance explains their differences.
    fn gains_for(&self, columns: &[Vec<f64>]) -> Vec<f64> {
        let (mut logs, mut counts) = (vec![0.0; self.bases.len()], vec![0.0; self.bases.len()]);
        for column in columns {
            let rest = self.without_own(column.clone());
            let usual = root_mean_square(&rest);
            for (unit, rows) in self.panel.units.iter().enumerate() {
                let scale = root_mean_square(&rest[rows.clone()]);
                if scale > SILENT {
                    logs[unit] += (scale / usual).hypot(QUIETEST).ln();
                    counts[unit] += 1.0;
                }
            }
        }
        logs.iter_mut().zip(&counts).for_each(|(log, count)| *log /= f64::max(*count, 1.0));
        let (centre, kept) = (mean(&logs), true_share(self.panel, &logs));
        // A unit in which nothing moves has not felt the periods' effects, and must not dilute them.
        let gain = |(log, count): (f64, f64)| {
            if count > 0.0 { (kept * (centre - log)).exp() } else { IDLE_GAIN }
        };
        logs.into_iter().zip(counts).map(gain).collect()
    }

    /// The rows of the units in which a column in standard units is only its own lines.
    pub fn silent_units(&self, column: &[f64]) -> Vec<Range<usize>> {
        let is_silent = |(basis, rows): &(&Basis, &Range<usize>)| {
            let mut own = column[(*rows).clone()].to_vec();
            remove(basis.terms().iter().take(Basis::LINES), &mut own);
            root_mean_square(&own) <= SILENT
        };
        self.bases
            .iter()
            .zip(&self.panel.units)
            .filter(is_silent)
            .map(|(_, rows)| rows.clone())
            .collect()
    }

    /// Adds `terms` to each unit while they fill at most this `share` of its rows. Returns whether
    /// any got some.
    pub fn add_where_room(&mut self, terms: &[Vec<f64>], share: f64) -> bool {
        let mut added = false;
        for (basis, rows) in self.bases.iter_mut().zip(&self.panel.units) {
            for term in terms
                .iter()
                .take(((share * rows.len() as f64) as usize).saturating_sub(basis.len()))
            {
                basis.add(term[rows.clone()].to_vec());
                added = true;
            }
        }
        added
    }

    /// Fits the units' other terms again, to `shocks`, after the same `filter`. Persistent noise
    /// leaves large errors in their first fit, which filtering lays bare in X and Y at once.
    pub fn refit_filtered(&self, shocks: &mut [f64], filter: &dyn Fn(&[f64]) -> Vec<f64>) {
        let mut filtered = Vec::from_iter(self.bases.iter().map(|_| Basis::empty()));
        for nth in 0..self.bases.iter().map(|basis| basis.others().len()).max().unwrap_or(0) {
            let mut terms = vec![0.0; shocks.len()];
            self.each_unit(&mut terms, |unit, own| {
                self.bases[unit].others().get(nth).inspect(|term| own.copy_from_slice(term));
            });
            self.each_unit(&mut filter(&terms), |unit, own| filtered[unit].add(own.to_vec()));
        }
        self.each_unit(shocks, |unit, own| remove(filtered[unit].terms(), own));
    }

    pub fn drop_periods(&mut self) {
        self.reciprocals.fill(0.0);
    }

    /// How many periods have an effect.
    pub fn periods(&self) -> usize {
        self.reciprocals.iter().filter(|&&reciprocal| reciprocal > 0.0).count()
    }

    /// Multiplies each row by the root of its weight.
    pub fn weigh(&self, values: &mut [f64]) {
        self.each_unit(values, |unit, own| own.iter_mut().for_each(|v| *v *= self.gains[unit]));
    }

    pub fn unweigh(&self, values: &mut [f64]) {
        self.each_unit(values, |unit, own| own.iter_mut().for_each(|v| *v /= self.gains[unit]));
    }

    pub fn each_unit(&self, values: &mut [f64], mut change: impl FnMut(usize, &mut [f64])) {
        for (unit, rows) in self.panel.units.iter().enumerate() {
            change(unit, &mut values[rows.clone()]);
        }
    }

    pub fn without_own(&self, mut values: Vec<f64>) -> Vec<f64> {
        self.each_unit(&mut values, |unit, own| {
            let terms = self.bases[unit].terms().iter().enumerate();
            remove(terms.filter(|&(nth, _)| self.trends || nth != 1).map(|(_, term)| term), own);
        });
        values
    }

    /// The effect of each period on `values`, by conjugate gradients: one step if all units have
    /// the same periods and terms.
    pub fn of_periods(&self, values: &[f64]) -> Vec<f64> {
        let gradient_of = |values: Vec<f64>| {
            let mut rest = self.without_own(values);
            (0..2).for_each(|_| self.weigh(&mut rest));
            self.panel.period_sums(rest)
        };
        let scaled = |gradient: &[f64]| {
            Vec::from_iter(gradient.iter().zip(&self.reciprocals).map(|(g, r)| g * r))
        };
        let mut gradient = gradient_of(values.to_vec());
        let (mut effects, mut direction) = (vec![0.0; gradient.len()], scaled(&gradient));
        let mut size = dot(&gradient, &direction);
        let squares = size.max(dot(values, values));
        let enough = CONVERGED.0 * squares;
        for _ in 0..CONVERGED.1 {
            if size <= enough {
                break;
            }
            let change = gradient_of(self.on_rows(&direction));
            let step = size / dot(&direction, &change);
            if !(step > 0.0 && step.is_finite()) {
                break;
            }
            effects.iter_mut().zip(&direction).for_each(|(effect, d)| *effect += step * d);
            gradient.iter_mut().zip(change).for_each(|(g, change)| *g -= step * change);
            // What is left lies where the units' own terms can nearly stand in for the periods.
            if step * size < NEGLIGIBLE * squares {
                break;
            }
            let (steepest, before) = (scaled(&gradient), size);
            size = dot(&gradient, &steepest);
            direction.iter_mut().zip(steepest).for_each(|(d, s)| *d = s + size / before * *d);
        }
        effects
    }

    pub fn on_rows(&self, by_period: &[f64]) -> Vec<f64> {
        self.panel.period.iter().map(|&period| by_period[period]).collect()
    }

    pub fn without_periods(&self, values: &[f64]) -> Vec<f64> {
        let effects = self.of_periods(values);
        values.iter().zip(&self.panel.period).map(|(value, &at)| value - effects[at]).collect()
    }

    /// What all the effects leave of `values`, weighted.
    pub fn residual(&self, values: &[f64]) -> Vec<f64> {
        let mut rest = self.without_own(self.without_periods(values));
        self.weigh(&mut rest);
        rest
    }
}
