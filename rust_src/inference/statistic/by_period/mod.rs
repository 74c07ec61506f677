//! Any statistic for a panel: the products summed over the units, and those of each unit alone.
//!
//! The first sees a link that the units share, and the second one that lies in a few of them.
//! [`Unsigned`] sees one that differs in sign between many. One bootstrap covers all three.

mod alone;

use self::alone::Alone;

use super::scan::{self, match_variances};
use super::unsigned::Unsigned;
use super::{Observed, Statistic, Sums};
use crate::data::Panel;
use crate::inference::blocks::Blocks;
use crate::inference::bootstrap::Factors;
use crate::inference::calibration::Calibration;
use crate::inference::design_effect::long_run;
use crate::inference::moments::Moments;
use crate::inference::outcome::{Episode, MixedLink};
use crate::inference::spread::{Spread, sizes};
use crate::math::distributions::{invert_tail, two_sided_tail};
use crate::math::sums::{dot, mean, product_inflation, sum, window_sums};

/// Few periods are split into this many steps, or the draws could not tell coordinates apart.
const FEWEST_STEPS: usize = 64;
/// A shorter unit cannot show a link by itself.
const SHORTEST_TESTED: usize = 20;
/// Units are tested alone while that adds no more values than this to the draws.
const MOST_UNIT_STEPS: usize = 4_000_000;
/// The share of a level of 5% that goes to the units alone, from this many rows on.
const UNIT_SHARE: f64 = 0.25;
const FULL_UNIT: f64 = 150.0;
/// Likewise for links of either sign, from this many units on. Their evidence grows with the
/// square of the link, so a high bar costs little.
const UNSIGNED_SHARE: f64 = 0.03;
const MANY_UNITS: usize = 8;

/// What a coordinate sums.
enum Source {
    Pooled,
    Unsigned { pair: usize },
    Unit { pair: usize, unit: usize },
}

pub(in crate::inference) struct ByPeriod<'a> {
    moments: &'a Moments,
    spreads: &'a [Spread],
    panel: &'a Panel,
    /// The steps in one period.
    split: usize,
    blocks: Option<Blocks>,
    scans: bool,
    /// For each pair, what units are tested through alone.
    alone: Vec<Alone>,
    /// One for each pair, or none. They follow the pooled coordinates.
    unsigned: Vec<Unsigned>,
    /// The units that are tested alone. They come last, once for each pair.
    tested: Vec<usize>,
    unsigned_weight: f64,
    unit_weight: f64,
}

impl<'a> ByPeriod<'a> {
    pub fn new(
        statistic: Statistic,
        moments: &'a Moments,
        spreads: &'a [Spread],
        panel: &'a Panel,
    ) -> Self {
        let split = FEWEST_STEPS.div_ceil(panel.periods.rows()).min(panel.units.len());
        let steps = split * panel.periods.rows();
        let blocks = match statistic {
            Statistic::Cusum => None,
            Statistic::Sum => Some(Blocks::new(steps, vec![1.0])),
            Statistic::Scan => Some(scan::blocks(steps)),
        };
        // A pair's shocks, where it has some, say more in few rows than its levels.
        let mut chosen = Vec::from_iter(0..moments.pairs.len());
        for (k, coordinate) in moments.coordinates.iter().enumerate().skip(chosen.len()).rev() {
            chosen[coordinate.pair] = k;
        }
        let alone = chosen.into_iter().map(|k| Alone::new(moments, panel, k));
        let is_long = |unit: &usize| panel.units[*unit].len() >= SHORTEST_TESTED;
        let mut tested = Vec::from_iter((0..panel.units.len()).filter(is_long));
        if tested.len() * moments.pairs.len() * steps > MOST_UNIT_STEPS {
            tested.clear();
        }
        // The largest partial sum passes a bar twice as often as the last one.
        let bar =
            |level: f64| invert_tail(two_sided_tail, 0.025 * level / moments.pairs.len() as f64);
        let share = UNIT_SHARE * (panel.usual_length() as f64 / FULL_UNIT).min(1.0);
        let unit_weight = bar(1.0 - share) / bar(share / tested.len().max(1) as f64);
        let (scans, alone) = (statistic == Statistic::Scan, alone.collect());
        let mut this = Self {
            moments,
            spreads,
            panel,
            split,
            blocks,
            scans,
            alone,
            unsigned: Vec::new(),
            tested,
            unsigned_weight: bar(1.0 - share) / bar(UNSIGNED_SHARE),
            unit_weight,
        };
        // It cannot be dated, and would hide the episodes of a scan.
        if panel.units.len() >= MANY_UNITS && !scans {
            this.unsigned = (0..moments.pairs.len()).map(|pair| this.unsigned_of(pair)).collect();
        }
        this
    }

    fn unsigned_of(&self, pair: usize) -> Unsigned {
        let Alone { coordinate, products, .. } = &self.alone[pair];
        let coordinate = &self.moments.coordinates[*coordinate];
        // Neighbouring products correlate if each series leads the other, which the null allows.
        let gap = match coordinate.short_run.as_ref().is_some_and(|run| run.widened > 0.0) {
            true => 2 * self.unit_window(pair, &(0..self.panel.usual_length())),
            false => 2,
        };
        let in_units = self.moments.absorbed.terms.saturating_sub(self.panel.periods.rows());
        let own_terms = (in_units as f64 / self.panel.units.len() as f64 - 1.0).max(0.0);
        Unsigned::new(self.panel, self.moments.factors(coordinate), products, gap, own_terms)
    }

    pub fn dimension(&self) -> usize {
        self.first_unit(self.alone.len())
    }

    /// The coordinate of a pair's first unit.
    fn first_unit(&self, pair: usize) -> usize {
        self.moments.dimension() + self.unsigned.len() + pair * self.tested.len()
    }

    /// The size of a `coordinate` beside the others.
    pub fn weight(&self, coordinate: usize) -> f64 {
        let (weight, source) = match self.source(coordinate) {
            Source::Pooled => (1.0, coordinate),
            Source::Unsigned { pair } => (self.unsigned_weight, self.alone[pair].coordinate),
            Source::Unit { pair, .. } => (self.unit_weight, self.alone[pair].coordinate),
        };
        weight * self.moments.coordinates[source].weight
    }

    fn source(&self, coordinate: usize) -> Source {
        let Some(pair) = coordinate.checked_sub(self.moments.dimension()) else {
            return Source::Pooled;
        };
        match pair.checked_sub(self.unsigned.len()) {
            None => Source::Unsigned { pair },
            Some(index) => {
                let units = self.tested.len();
                Source::Unit { pair: index / units, unit: self.tested[index % units] }
            }
        }
    }

    /// Each unit's rows go to one of their period's steps.
    fn on_steps<'b>(&self, units: impl Iterator<Item = (usize, &'b [f64])>) -> Vec<f64> {
        let mut sums = vec![0.0; self.steps()];
        for (unit, values) in units {
            for (period, value) in
                self.panel.period[self.panel.units[unit].clone()].iter().zip(values)
            {
                sums[period * self.split + unit % self.split] += value;
            }
        }
        sums
    }

    /// The statistic's path at the end of each period.
    pub fn path(&self, by_step: Vec<f64>) -> Vec<f64> {
        by_step.into_iter().skip(self.split - 1).step_by(self.split).collect()
    }

    /// The strongest evidence on a pair from beyond the pooled sums.
    pub fn strongest(&self, pair: usize, observed: &Observed) -> f64 {
        let units = &observed.by_coordinate[self.first_unit(pair)..self.first_unit(pair + 1)];
        let unsigned = self.unsigned.get(pair).map(|_| self.unsigned_statistic(pair, observed));
        units.iter().copied().chain(unsigned).fold(0.0, f64::max)
    }

    fn unsigned_statistic(&self, pair: usize, observed: &Observed) -> f64 {
        observed.by_coordinate[self.moments.dimension() + pair]
    }

    /// The evidence on one pair for a link of either sign.
    pub fn mixed_link(
        &self,
        pair: usize,
        observed: &Observed,
        calibration: &Calibration,
    ) -> Option<MixedLink> {
        let coordinate = &self.moments.coordinates[self.alone[pair].coordinate];
        let scale = coordinate.short_run.as_ref().map_or(1.0, |run| run.size);
        let size = self.unsigned.get(pair)?.size / mean(&sizes(self.moments, coordinate));
        let statistic = self.unsigned_statistic(pair, observed) * calibration.unit;
        Some(MixedLink { size: (scale * size).min(1.0), pvalue: calibration.pvalue(statistic) })
    }
}

impl Sums for ByPeriod<'_> {
    fn steps(&self) -> usize {
        self.split * self.panel.periods.rows()
    }

    /// Spread evenly over a period's steps, so that the units' order cannot matter.
    fn products(&self, coordinate: usize) -> Vec<f64> {
        let mut sums = match self.source(coordinate) {
            Source::Unsigned { pair } => {
                let total = self.unsigned[pair].score * self.variance(coordinate).sqrt();
                vec![total / self.steps() as f64; self.steps()]
            }
            Source::Unit { pair, unit } => {
                let own = &self.alone[pair].products[self.panel.units[unit].clone()];
                self.on_steps(std::iter::once((unit, own)))
            }
            Source::Pooled => {
                let products = self.moments.products(&self.moments.coordinates[coordinate]);
                self.on_steps(
                    self.panel.units.iter().map(|rows| &products[rows.clone()]).enumerate(),
                )
            }
        };
        for period in sums.chunks_mut(self.split) {
            period.fill(sum(period) / self.split as f64);
        }
        sums
    }

    fn blocks(&self) -> Option<&Blocks> {
        self.blocks.as_ref()
    }

    /// The products set how coordinates move together, and their squares where the variance lies.
    fn factors(&self, coordinate: usize) -> Factors {
        let (mut values, squares) = match self.source(coordinate) {
            Source::Unsigned { .. } => (vec![1.0; self.steps()], vec![1.0; self.steps()]),
            Source::Unit { pair, unit } => {
                let rows = self.panel.units[unit].clone();
                let (window, own) =
                    (self.unit_window(pair, &rows), &self.alone[pair].centred[rows]);
                let sums = window_sums(&[&vec![0.0; window - 1], own].concat(), window);
                let values = self.on_steps(std::iter::once((unit, &sums[..])));
                let squares = values.iter().map(|value| value * value).collect();
                (values, squares)
            }
            Source::Pooled => {
                let products = self.spreads[coordinate]
                    .centred(self.moments, &self.moments.coordinates[coordinate]);
                let squares = Vec::from_iter(products.iter().map(|product| product * product));
                let [values, squares] = [products, squares].map(|rows| {
                    self.on_steps(self.panel.units.iter().map(|own| &rows[own.clone()]).enumerate())
                });
                (values, squares)
            }
        };
        let whole = Blocks::new(self.steps(), vec![1.0]);
        let blocks = self.blocks.as_ref().unwrap_or(&whole);
        let unit = self.variance(coordinate) / sum(&squares).max(f64::MIN_POSITIVE);
        let variances = Vec::from_iter(blocks.ranges().map(|steps| unit * sum(&squares[steps])));
        match_variances(&mut values, blocks, &variances);
        Factors { values, variances }
    }

    fn variance(&self, coordinate: usize) -> f64 {
        let (pair, unit) = match self.source(coordinate) {
            Source::Pooled => {
                let Spread { variance, window, .. } = self.spreads[coordinate];
                let rows = self.panel.rows();
                return variance * rows as f64 / (rows + 1 - window) as f64;
            }
            // It takes the scale of the pooled sum, which matters only without standardising.
            Source::Unsigned { pair } => return self.unsigned_weight.powi(2) * self.variance(pair),
            Source::Unit { pair, unit } => (pair, unit),
        };
        let (rows, Alone { coordinate: k, centred, .. }) =
            (&self.panel.units[unit], &self.alone[pair]);
        let (own, window) = (&centred[rows.clone()], self.unit_window(pair, rows));
        // One filter serves all units, so some keep a memory of their own.
        let factors = self.moments.factors(&self.moments.coordinates[*k]);
        let [x, y] = factors
            .map(|all| &all[rows.clone()])
            .map(|own| dot(own, &own[1..]) / dot(own, own).max(f64::MIN_POSITIVE));
        // Among many units, some would otherwise get far too small a variance by chance.
        let least = dot(own, own) * product_inflation(x, y).max(1.0);
        self.unit_correction(*k, rows.len(), window) * long_run(own, window).max(least)
    }

    fn episodes(&self, observed: &Observed, calibration: &Calibration) -> Vec<Episode> {
        let Some(blocks) = self.blocks.as_ref().filter(|_| self.scans) else { return Vec::new() };
        let pair = |k: usize| match self.source(k) {
            Source::Pooled => self.moments.coordinates[k].pair,
            Source::Unsigned { pair } | Source::Unit { pair, .. } => pair,
        };
        let in_periods = |episode: Episode| Episode {
            rows: episode.rows.start / self.split..episode.rows.end.div_ceil(self.split),
            ..episode
        };
        scan::episodes(blocks, observed, calibration, pair).into_iter().map(in_periods).collect()
    }
}
