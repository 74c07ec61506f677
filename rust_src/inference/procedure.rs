//! Steps 3 to 10, in order.

use ndarray::{Array1, Array2};

use super::bootstrap::{Bootstrap, Steps};
use super::calibration::Calibration;
use super::correction::{plain_corrections, short_run_correction};
use super::moments::Moments;
use super::options::Options;
use super::outcome::{Effect, Outcome, Pair};
use super::spread::Spread;
use super::statistic::{ByPeriod, Observed, Sums};
use super::window::Window;
use crate::error::{Result, try_zeros};
use crate::math::sums::{argmax, window_sums};
use crate::runtime::Runtime;

pub(crate) fn test(moments: &Moments, options: &Options) -> Result<Outcome> {
    let Options { norm, alpha, standardize, ref runtime, .. } = *options;
    let spreads = spreads(moments, options)?;
    let panel = moments.absorbed.panel.as_deref();
    let panel = panel.map(|panel| ByPeriod::new(options.statistic, moments, &spreads, panel));
    let series;
    let sums: &dyn Sums = if let Some(panel) = &panel {
        panel
    } else {
        series = options.statistic.sums(moments, &spreads, runtime)?;
        &*series
    };
    let dimension = panel.as_ref().map_or(moments.dimension(), ByPeriod::dimension);
    let weight =
        |k: usize| panel.as_ref().map_or_else(|| moments.coordinates[k].weight, |p| p.weight(k));

    // Standardised coordinates all get the null variance one, so that none drowns out another.
    let raise =
        |k: usize| spreads.get(k).map_or(1.0, |spread| spread.correction.of(sums.variance(k)));
    let scale = |k: usize| match sums.variance(k) * raise(k) {
        variance if standardize && variance > 0.0 => {
            weight(k) * (sums.steps() as f64).sqrt() / variance.sqrt()
        }
        _ => 1.0,
    };
    let scales: Vec<f64> = (0..dimension).map(scale).collect();
    let unit = if standardize { 1.0 } else { moments.unit };
    let observed = Observed::new(sums, &scales, norm, runtime)?;
    let statistic = observed.statistic * unit;

    let factors = |k: usize| (sums.factors(k), raise(k) * scales[k] * scales[k]);
    let steps = Steps::new(sums.steps(), dimension, factors, runtime)?;
    let bootstrap = Bootstrap { steps: &steps, blocks: sums.blocks(), norm };
    let draws = bootstrap.draw(options.draws, options.seed, options.merge_steps, runtime)?;
    let draws: Vec<f64> =
        draws.into_iter().map(|draw| f64::from(draw) * (steps.unit * unit)).collect();
    let calibration = Calibration::new(&bootstrap, &draws, unit, statistic, alpha, runtime)?;
    let pvalue = calibration.pvalue(statistic);

    let mut pairs = pairs(moments, &spreads, &observed, &calibration);
    let episodes = sums.episodes(&observed, &calibration);
    let (path, units, mixed_link) = match &panel {
        Some(panel) => {
            for (index, pair) in pairs.iter_mut().enumerate() {
                pair.statistic = pair.statistic.max(panel.strongest(index, &observed) * unit);
                pair.pvalue = calibration.pvalue(pair.statistic);
            }
            let leader = argmax(pairs.iter().map(|pair| pair.statistic));
            let units = panel.units(leader, &observed, &calibration);
            let mixed_link = panel.mixed_link(leader, &observed, &calibration);
            (panel.path(observed.path), units, mixed_link)
        }
        None => (observed.path, Vec::new(), None),
    };
    Ok(Outcome {
        statistic,
        pvalue,
        critical_value: calibration.critical_value(),
        reject: pvalue <= alpha,
        window: spreads[0].window,
        pairs,
        episodes,
        units,
        mixed_link,
        path: Array1::from(path) * unit,
        null_distribution: draws.into(),
    })
}

/// Steps 4 and 6, with one window for the plain products and one for the short-run ones.
fn spreads(moments: &Moments, options: &Options) -> Result<Vec<Spread>> {
    let Options { standardize, ref runtime, .. } = *options;
    // In a panel, a window also covers what the units' own terms leave.
    let rule = match options.window {
        Window::Auto if moments.uncorrelated && moments.absorbed.panel.is_none() => {
            Window::Fixed(1)
        }
        rule => rule,
    };
    let [plain, short] = moments.kinds();
    let (window, corrections) =
        (rule.choose(moments, plain, runtime)?, plain_corrections(moments, standardize));
    let mut spreads = runtime.map(plain.len(), |k| {
        Ok(Spread::new(moments, &plain[k], window, corrections[k], standardize))
    })?;
    if !short.is_empty() {
        let window = rule.choose(moments, short, runtime)?;
        let more = runtime.map(short.len(), |k| {
            let (coordinate, plain) = (&short[k], &spreads[short[k].pair]);
            let run = coordinate.short_run.as_ref().expect("the second kind is short runs");
            let correction =
                short_run_correction(moments, coordinate, run, plain.correction, plain.variance);
            Ok(Spread::new(moments, coordinate, window, correction, standardize))
        })?;
        spreads.extend(more);
    }
    Ok(spreads)
}

/// Each pair speaks through the stronger of its coordinates.
fn pairs(
    moments: &Moments,
    spreads: &[Spread],
    observed: &Observed,
    calibration: &Calibration,
) -> Vec<Pair> {
    let pair = |k: usize, alpha: f64| {
        let (coordinate, statistic) =
            (&moments.coordinates[k], observed.by_coordinate[k] * calibration.unit);
        let ((x, y), effect) =
            (moments.pairs[coordinate.pair], spreads[k].effect(coordinate, moments.rows(), alpha));
        Pair { x, y, statistic, pvalue: calibration.pvalue(statistic), effect }
    };
    let alpha = calibration.alpha;
    let mut pairs: Vec<Pair> = (0..moments.pairs.len()).map(|k| pair(k, alpha)).collect();
    let short_runs = Vec::from_iter((pairs.len()..).zip(moments.kinds()[1]));
    for own in short_runs.chunk_by(|a, b| a.1.pair == b.1.pair) {
        let (k, coordinate) = own[argmax(own.iter().map(|&(k, _)| observed.by_coordinate[k]))];
        // Any of the intervals may be the one shown, so they share the error rate.
        let [levels, shocks] =
            [coordinate.pair, k].map(|k| pair(k, alpha / (1 + own.len()) as f64));
        let widened = coordinate.short_run.as_ref().is_some_and(|run| run.widened > 0.0);
        pairs[coordinate.pair] = if levels.statistic >= shocks.statistic {
            levels
        } else if widened && levels.pvalue <= alpha {
            // A link spread over many lags is measured whole only by the levels.
            Pair { effect: levels.effect, ..shocks }
        } else if widened && shocks.effect.correlation.abs() == 1.0 {
            // The lags add up to more than a correlation can be, and the levels say how near it is.
            let (correlation, Effect { low, high, .. }) =
                (levels.effect.correlation, shocks.effect);
            let agree = correlation * shocks.effect.correlation > 0.0;
            let effect = Effect {
                correlation,
                low: low.min(correlation),
                high: high.max(correlation),
                ..shocks.effect
            };
            if agree { Pair { effect, ..shocks } } else { shocks }
        } else {
            shocks
        };
    }
    // The test also pays for looking at partial sums and at levels that wander.
    if let [Pair { pvalue, effect, .. }] = &mut pairs[..]
        && *pvalue > alpha
    {
        (effect.low, effect.high) = (effect.low.min(0.0), effect.high.max(0.0));
    }
    pairs
}

/// The factors w of step 6, one row a step.
pub(crate) fn covariance_factors(moments: &Moments, window: usize) -> Result<Array2<f64>> {
    let window = Window::Fixed(window).choose(
        moments,
        &moments.coordinates,
        &Runtime::default().sequential(),
    )?;
    let (steps, dimension) = (moments.rows() - window + 1, moments.dimension());
    let mut factors = Array2::from_shape_vec((steps, dimension), try_zeros(steps * dimension)?)
        .expect("the vector has one value for each cell");
    for (coordinate, mut column) in moments.coordinates.iter().zip(factors.columns_mut()) {
        column.assign(
            &(Array1::from(window_sums(&moments.products(coordinate), window)) * moments.unit),
        );
    }
    Ok(factors)
}
