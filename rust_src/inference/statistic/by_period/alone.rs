//! The evidence from each unit of a panel by itself.

use std::ops::Range;

use super::ByPeriod;
use crate::data::Panel;
use crate::inference::calibration::Calibration;
use crate::inference::design_effect::{long_run, shortened};
use crate::inference::moments::Moments;
use crate::inference::outcome::{Effect, Unit};
use crate::inference::spread::sizes;
use crate::inference::statistic::Observed;
use crate::math::distributions::student_quantile;
use crate::math::sums::{dot, sum};

/// Set by simulation: the windows, and the rows, at which the variance of one of ten units doubles.
const SMALL_SAMPLE: (f64, f64) = (8.0, 30.0);
/// The squared z-score at which the centring of a unit begins.
const CLEAR: f64 = 2.5;

/// A coordinate, its products, and those with each unit's clear correlation taken out.
pub(super) struct Alone {
    pub coordinate: usize,
    pub products: Vec<f64>,
    pub centred: Vec<f64>,
}

impl Alone {
    /// Like a single series, a unit is centred as far as its uncentred sum already shows a link.
    pub fn new(moments: &Moments, panel: &Panel, coordinate: usize) -> Self {
        let source = &moments.coordinates[coordinate];
        let (products, sizes) = (moments.products(source), sizes(moments, source));
        let mut centred = products.clone();
        for rows in &panel.units {
            let (own, sizes) = (&mut centred[rows.clone()], &sizes[rows.clone()]);
            let (total, squares) = (sum(own), dot(own, own));
            if total * total > CLEAR * squares {
                let centre = (total / sum(sizes) * (1.0 - CLEAR * squares / (total * total)))
                    .clamp(-0.5, 0.5);
                own.iter_mut()
                    .zip(sizes)
                    .for_each(|(p, size)| *p = (*p - centre * size) / (1.0 - centre * centre));
            }
        }
        Self { coordinate, products, centred }
    }
}

impl ByPeriod<'_> {
    pub(super) fn unit_window(&self, pair: usize, rows: &Range<usize>) -> usize {
        let k = self.alone[pair].coordinate;
        let white =
            self.moments.coordinates[k].short_run.as_ref().is_some_and(|run| run.widened == 0.0);
        let window = if white { 1 } else { self.spreads[k].window };
        shortened(window, rows.len(), self.panel.rows()).min(rows.len() / 4).max(1)
    }

    /// The periods' effects take nothing from the rows of one unit, but its own terms take much
    /// from few windows, and the largest of many units lies far in the tail.
    pub(super) fn unit_correction(&self, coordinate: usize, rows: usize, window: usize) -> f64 {
        let (rows, far) = (rows as f64, (self.tested.len() as f64).log10().max(1.0).powi(2));
        let few =
            1.0 + far * (SMALL_SAMPLE.0 * window as f64 / rows + (SMALL_SAMPLE.1 / rows).powi(2));
        let free = (self.panel.rows() - self.moments.absorbed.terms) as f64;
        let shared = self.panel.periods.rows().min(self.moments.absorbed.terms) as f64;
        self.spreads[coordinate].correction.factor * few * free / (free + shared)
    }

    /// Every unit's evidence on one pair.
    pub fn units(&self, pair: usize, observed: &Observed, calibration: &Calibration) -> Vec<Unit> {
        let Alone { coordinate: k, products, centred } = &self.alone[pair];
        let coordinate = &self.moments.coordinates[*k];
        let (sizes, mut statistics) =
            (sizes(self.moments, coordinate), vec![0.0; self.panel.units.len()]);
        let own = &observed.by_coordinate[self.first_unit(pair)..];
        self.tested
            .iter()
            .zip(own)
            .for_each(|(&unit, value)| statistics[unit] = value * calibration.unit);
        let scale = coordinate.short_run.as_ref().map_or(1.0, |run| run.size);
        let unit = |(rows, statistic): (&Range<usize>, f64)| {
            let (products, window) = (&products[rows.clone()], self.unit_window(pair, rows));
            let size = sum(&sizes[rows.clone()]).max(f64::MIN_POSITIVE);
            let error = (self.spreads[*k].correction.factor
                * long_run(&centred[rows.clone()], window))
            .sqrt();
            let margin =
                error * student_quantile(calibration.alpha, 1.5 * (rows.len() / window) as f64);
            let margin = if margin > 0.0 { margin } else { f64::INFINITY };
            let [low, correlation, high] = [-margin, 0.0, margin]
                .map(|margin| (scale * (sum(products) + margin) / size).clamp(-1.0, 1.0));
            let effect =
                Effect { correlation, low, high, from_shocks: coordinate.short_run.is_some() };
            Unit { pair, pvalue: calibration.pvalue(statistic), effect }
        };
        self.panel.units.iter().zip(statistics).map(unit).collect()
    }
}
