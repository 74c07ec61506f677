//! A residual's shocks: the part of each row that its own past did not foretell.

use super::chunk::Padded;
use super::design::Design;
use super::gram::least_squares;
use super::noise::{Filter, Noise};
use super::projection::Projection;
use super::selection::Column;
use super::tuning::Tuning;
use super::variable::TIME;
use crate::data::{Segments, autocorrelations};
use crate::error::Result;
use crate::math::sums::{dot, mean, normalize, sum_pairs};

/// A residual whose variance is less than this multiple of its shocks' is its own shocks.
const MILD: f64 = 1.15;
/// A shock is followed for one in this many rows, within these limits. A wandering series has no
/// correlation of its own, but its movements over a horizon do.
const ROWS_PER_HORIZON: usize = 10;
const HORIZONS: (usize, usize) = (4, 2000);
/// In shorter units, their own lines leave too little to fit a filter to.
const SHORTEST_UNIT: usize = 16;
/// The share of a shock that the next row of such a unit keeps, if it is very persistent.
const VERY_PERSISTENT: f64 = 0.6;
/// The squared z-score at which a residual clearly correlates with one covariate.
const ENDOGENOUS: f64 = 9.0;
/// The deviations from which a shock fades, and at which it is gone.
const OUTLIER: (f64, f64) = (3.5, 6.0);

#[derive(Debug)]
pub(crate) struct Shocks {
    /// With a mean square of one; `None` when they are the residual itself.
    pub values: Option<Vec<f64>>,
    /// What a shock does to the residual 0, 1, ... rows later, for up to twice the horizon.
    pub response: Vec<f64>,
    pub horizon: usize,
    /// How many earlier rows went into each shock.
    pub reach: usize,
    pub parameters: usize,
    pub segments: Segments,
}

impl Shocks {
    /// The shocks behind a least-squares `residual` on the terms of `plain`, in the direction of
    /// the caller's `column`.
    pub(super) fn new(
        residual: &Padded,
        column: &Column,
        noise: &Noise,
        plain: &Projection<'_>,
        tuning: &Tuning,
    ) -> Result<Self> {
        let design = plain.design;
        let horizon = horizon(design.rows());
        let of = |values, filter: &Filter| Self::of(values, filter, horizon, design);
        let is_mild = |noise: &Noise| is_mild(noise, horizon);
        let lengthened = |residual: &Padded| noise.with_lags(usize::MAX, residual, design, tuning);
        // Persistent noise leaves large errors in a plain fit, which filtering would lay bare in
        // both series at once. So the terms are fitted again, on the filtered scale.
        let refitted = |noise: &Noise| {
            least_squares(design, plain.terms, residual, noise, plain.runtime)
                .map(|fit| fit.residual(design, residual))
        };

        let first = (!is_mild(noise)).then(|| refitted(noise)).transpose()?;
        let long = lengthened(first.as_ref().unwrap_or(residual));
        if is_mild(&long) {
            return Ok(of(None, &Filter::default()));
        }
        let filtered = match first {
            Some(first) if long.filter.order() <= noise.filter.order() => first,
            _ => refitted(&long)?,
        };
        let (noise, residual) = match is_endogenous(&filtered, &long, design) {
            true => (lengthened(residual), residual),
            false => (long, &filtered),
        };
        let values =
            evened(noise.shocks(residual, design), column.switches, column.units.orientation());
        Ok(of(Some(values), &noise.filter))
    }

    /// Those of a panel's `residual`, with one filter for all its units of about this `length`.
    /// If it is very persistent, `refit` gets the shocks and the filter.
    pub(super) fn of_stacked(
        residual: &[f64],
        length: usize,
        refit: impl FnOnce(&mut [f64], &dyn Fn(&[f64]) -> Vec<f64>),
        design: &Design,
        tuning: &Tuning,
    ) -> Self {
        let (padded, horizon) = (Padded::new(residual.iter().copied()), horizon(length));
        let lags = lags_in_unit(length);
        let noise = Noise::default().with_lags(lags, &padded, design, tuning);
        if lags == 0 || is_mild(&noise, horizon) {
            return Self::of(None, &Filter::default(), horizon, design);
        }
        let mut shocks = noise.shocks(&padded, design);
        if noise.filter.response(2).get(1).is_some_and(|&kept| kept > VERY_PERSISTENT) {
            refit(&mut shocks, &|term| noise.shocks(&Padded::new(term.iter().copied()), design));
        }
        let values = evened(shocks, false, 1.0);
        Self::of(Some(values), &noise.filter, horizon, design)
    }

    pub(super) fn of(
        values: Option<Vec<f64>>,
        filter: &Filter,
        horizon: usize,
        design: &Design,
    ) -> Self {
        Self {
            values,
            response: filter.response(2 * horizon),
            horizon,
            reach: filter.reach(),
            parameters: filter.parameters(),
            segments: design.segments.clone(),
        }
    }
}

pub(super) fn horizon(rows: usize) -> usize {
    (rows / ROWS_PER_HORIZON).clamp(HORIZONS.0, HORIZONS.1)
}

/// The most lags of a filter for units of this `length`.
pub(super) fn lags_in_unit(length: usize) -> usize {
    if length < SHORTEST_UNIT { 0 } else { length / ROWS_PER_HORIZON }
}

pub(super) fn is_mild(noise: &Noise, horizon: usize) -> bool {
    noise.filter.response(horizon).iter().map(|r| r * r).sum::<f64>() < MILD
}

fn evened(mut shocks: Vec<f64>, switches: bool, orientation: f64) -> Vec<f64> {
    // A series that switches has nothing but outliers.
    if !switches {
        fade_outliers(&mut shocks);
    }
    let centre = mean(&shocks);
    shocks.iter_mut().for_each(|value| *value -= centre);
    normalize(&mut shocks, orientation);
    shocks
}

/// Shrinks huge shocks smoothly to zero. In a persistent series they cannot be told from breaks,
/// and this way it hardly matters on which side of the bar for a break one falls.
fn fade_outliers(shocks: &mut [f64]) {
    normalize(shocks, 1.0);
    // Huber's scale, clipped at 2.5, where a normal keeps this share of its variance.
    let rescale = |scale: f64, _| {
        let clipped =
            sum_pairs(shocks, shocks, |shock, _| (shock * shock).min(6.25 * scale * scale));
        (clipped / shocks.len() as f64 / 0.9776).sqrt()
    };
    let scale = (0..3).fold(1.0, rescale).max(0.5);
    let (whole, gone) = (OUTLIER.0 * scale, OUTLIER.1 * scale);
    for shock in shocks {
        let most = (whole * (gone - shock.abs()) / (gone - whole)).max(0.0);
        *shock = shock.clamp(-most, most);
    }
}

/// Whether a residual from the filtered scale clearly correlates with a covariate.
///
/// It does when that covariate is tied to the series' past or future. It is then not the residual
/// given Z that the null speaks of.
pub(super) fn is_endogenous(residual: &Padded, noise: &Noise, design: &Design) -> bool {
    if design.covariates().is_empty() {
        return false;
    }
    let (rows, clock) = (design.rows() as f64, &design.variables[TIME].value);
    let middle = mean(clock);
    let time = Vec::from_iter(clock.iter().map(|time| time - middle));
    let detrended = |values: &[f64]| {
        let (centre, slope) =
            (mean(values), dot(values, &time) / dot(&time, &time).max(f64::MIN_POSITIVE));
        let mut rest = Vec::from_iter(
            values.iter().zip(&time).map(|(value, time)| value - centre - slope * time),
        );
        normalize(&mut rest, 1.0);
        rest
    };
    let weights = noise.weights().unwrap_or_else(|| design.ones.clone());
    let residual = detrended(&weights.times(&detrended(residual)));
    let memory = autocorrelations(&residual, (design.rows() / 4).min(HORIZONS.1));
    let bar = ENDOGENOUS + 2.0 * (design.covariates().len() as f64).ln();
    design.covariates().any(|variable| {
        let z = detrended(&design.variables[variable].value);
        let persistence = dot(&z, &z[1..]) / rows;
        // Bartlett's variance of a correlation, with the covariate taken as an AR(1).
        let long_run =
            1.0 + 2.0 * memory.iter().rev().fold(0.0, |sum, own| persistence * (own + sum));
        dot(&residual, &z).powi(2) > bar * rows * long_run.max(0.5)
    })
}
