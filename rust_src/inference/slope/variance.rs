//! The variance of the scores' sum, step by step.

use std::ops::Range;
use std::sync::Arc;

use super::scores::Scores;
use crate::data::Panel;
use crate::error::Result;
use crate::inference::correction::plain_corrections;
use crate::inference::design_effect::{long_run, shortened};
use crate::inference::moments::{Moments, Null};
use crate::inference::options::Options;
use crate::inference::window::Window;
use crate::math::sums::{dot, prefix_sums, sum, window_sums};
use crate::regression::Residual;

/// A window of L among n rows misses this many times L / n of a level's variance: one for the mean
/// that the slope took out, and the rest for the memory that outlasts it.
const MISSED: f64 = 2.0;
/// A test of change guards against rare events only where that adds more than this factor.
const SPARSE: f64 = 1.08;
/// An interval also tries this multiple of the window, for a memory that only some rows have.
const LONGER: usize = 3;
/// The noise's size is averaged over this share of the steps on each side, and this many rows.
const NEARBY: (f64, usize) = (0.04, 10);
/// The weights of the views in [`shares`].
const VIEWS: [f64; 3] = [3.0, 1.0, 2.0];
/// No step has less than this share of the average, which single precision could not hold.
const QUIETEST: f64 = 1e-7;
/// Stands in for the variance of a slope that is exact.
const NONE: f64 = 1e-200;
/// The standard deviations of a panel's excess variance that are put down to chance.
const CHANCE: f64 = 0.3;
const ENOUGH_UNITS: f64 = 12.0;

/// Which sums the variance is for. Slopes that differ between units move only the first kind.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Level,
    Change,
}

pub(super) struct Variance {
    /// What each step adds to the variance of a long sum.
    pub by_step: Vec<f64>,
    /// The degrees of freedom of their total.
    pub degrees: f64,
}

impl Variance {
    /// `noise` is what some model of the slope leaves.
    pub fn new(
        scores: &Scores,
        noise: &[f64],
        purpose: Purpose,
        options: &Options,
    ) -> Result<Self> {
        let (instrument, rows) = (&scores.instrument, noise.len() as f64);
        let side = |values: &[f64]| {
            let (values, absorbed) = (values.to_vec(), Arc::clone(&scores.absorbed));
            vec![Residual { values, weights: None, shocks: None, absorbed }]
        };
        let runtime = &options.runtime;
        let moments = Moments::new(side(instrument), side(noise), None, &Null::SameTime, runtime)?;
        let window = options.window.choose(&moments, &moments.coordinates, runtime)?;
        let products = Vec::from_iter(instrument.iter().zip(noise).map(|(h, noise)| h * noise));
        let plain = long_run(&products, window).max(NONE);
        let [bare, guarded] = [false, true]
            .map(|sparse| plain_corrections(&moments, sparse)[0].of(plain / moments.unit.powi(2)));
        // The test of a change is partly normalised by its own scores, which steadies it.
        let (share, steadiness, correction) = match purpose {
            Purpose::Level => (MISSED, 1.0, guarded),
            Purpose::Change => (1.0, 2.0, bare.max(guarded / SPARSE)),
        };
        let missed = |window: usize| 1.0 + share * (window - 1) as f64 / rows;
        let mut missed_share = missed(window);
        if matches!(purpose, Purpose::Level) && options.window == Window::Auto {
            let longer = (LONGER * window).min(noise.len() / 4).max(window);
            missed_share = missed_share.max(missed(longer) * long_run(&products, longer) / plain);
        }

        // Each part is a multiple of `plain`, with its degrees of freedom.
        let mut parts = vec![(
            correction * missed_share * scores.raise,
            steadiness * 1.5 * rows / window as f64,
        )];
        if let Some(panel) = scores.panel() {
            let known = parts[0].0 * plain;
            let excesses = [
                between_units(panel, &products, window),
                within_units(scores, panel, &products, purpose),
            ];
            parts.extend(excesses.map(|(variance, trust, degrees)| {
                let chance = CHANCE * known * (2.0 / degrees).sqrt();
                (trust * (variance * scores.raise - known - chance).max(0.0) / plain, degrees)
            }));
        }
        let factor: f64 = parts.iter().map(|(part, _)| part).sum();
        // Satterthwaite's approximation.
        let doubt: f64 =
            parts.iter().map(|(part, degrees)| (part / factor).powi(2) / degrees).sum();
        let by_step = shares(scores, noise, window).map(|share| share * factor * plain);
        Ok(Self { by_step: by_step.collect(), degrees: doubt.recip() })
    }
}

/// The variance from the sums over periods, which allows any dependence between units (Driscoll
/// and Kraay, 1998); how far it is trusted; and its degrees of freedom.
fn between_units(panel: &Panel, products: &[f64], window: usize) -> (f64, f64, f64) {
    let sums = panel.period_sums(products.iter().copied());
    let window = shortened(window, sums.len(), products.len()).min(sums.len() / 4).max(1);
    let pieces = (sums.len() as f64 / window as f64).max(2.0);
    (long_run(&sums, window) * pieces / (pieces - 1.0), 1.0, pieces - 1.0)
}

/// Likewise from the sums over units, which allows any memory, and slopes of their own.
fn within_units(
    scores: &Scores,
    panel: &Panel,
    products: &[f64],
    purpose: Purpose,
) -> (f64, f64, f64) {
    let (periods, units) = (panel.periods.rows() as f64, panel.units.len() as f64);
    let weighted = |row: usize| match purpose {
        Purpose::Level => products[row],
        Purpose::Change if 2.0 * panel.period[row] as f64 + 1.0 < periods => -products[row],
        Purpose::Change => products[row],
    };
    let information = |rows: Range<usize>| dot(&scores.instrument[rows.clone()], &scores.x[rows]);
    let whole = information(0..products.len());
    let (mut variance, mut concentration) = (0.0, 0.0);
    for rows in &panel.units {
        // A unit draws the slope towards its own by its share (Bell and McCaffrey, 2002).
        let share = (information(rows.clone()) / whole).abs().min(0.5);
        variance += rows.clone().map(weighted).sum::<f64>().powi(2) / (1.0 - share);
        concentration += share * share;
    }
    (variance, (units / ENOUGH_UNITS).min(1.0), (concentration.recip() - 1.0).max(3.0))
}

/// Each step's share of the variance, as a blend of three views. The squared scores keep a lone
/// spike from passing for a change, their window sums follow a memory that changes, and the
/// instrument's size times that of the noise nearby steadies both.
fn shares(scores: &Scores, noise: &[f64], window: usize) -> impl Iterator<Item = f64> {
    let squared = |values: &[f64]| scores.by_step(values.iter().map(|value| value * value));
    let own = Vec::from_iter(scores.instrument.iter().zip(&scores.noise).map(|(h, e)| h * e));
    let padded = [&vec![0.0; window / 2], &own[..], &vec![0.0; (window - 1) / 2]].concat();
    let counts = prefix_sums(scores.by_step(noise.iter().map(|_| 1.0)).into_iter());
    let (sizes, steps) = (prefix_sums(squared(noise).into_iter()), counts.len() - 1);
    let reach = ((NEARBY.0 * steps as f64) as usize).max(NEARBY.1 * steps / noise.len());
    let expected = squared(&scores.instrument).into_iter().enumerate().map(|(step, size)| {
        let (start, end) = (step.saturating_sub(reach), steps.min(step + reach + 1));
        size * (sizes[end] - sizes[start]) / (counts[end] - counts[start])
    });
    let views = [squared(&own), squared(&window_sums(&padded, window)), expected.collect()];
    let totals = views.each_ref().map(|view| sum(view).max(NONE));
    let mixed = |step: usize| {
        (0..3).map(|view| VIEWS[view] * views[view][step] / totals[view]).sum::<f64>()
    };
    let shares = Vec::from_iter((0..steps).map(|step| mixed(step).max(QUIETEST / steps as f64)));
    let total = sum(&shares);
    shares.into_iter().map(move |share| share / total)
}
