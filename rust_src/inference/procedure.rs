//! Steps 3 to 10, in order.

use ndarray::{Array1, Array2};

use super::bootstrap::{Bootstrap, Steps};
use super::calibration::Calibration;
use super::correction::corrections;
use super::effect::Intervals;
use super::moments::Moments;
use super::options::Options;
use super::outcome::{Outcome, Pair};
use super::statistic::Observed;
use super::window::Window;
use crate::error::{Result, try_zeros};
use crate::math::sums::sum;
use crate::runtime::Runtime;

pub(crate) fn test(moments: &Moments, options: &Options) -> Result<Outcome> {
    let Options { norm, alpha, ref runtime, .. } = *options;
    let window = options.window.choose(moments, runtime)?;
    let sums = options.statistic.sums(moments, window, runtime)?;
    let observed = Observed::new(moments, &*sums, norm, runtime)?;
    let statistic = observed.statistic * moments.unit;

    let corrections = corrections(moments, options.standardize);
    let factors = |coordinate: usize| {
        let factors = sums.factors(coordinate);
        let raise = corrections[coordinate].of(sum(&factors.variances));
        (factors, raise)
    };
    let steps = Steps::new(sums.steps(), moments.dimension(), factors, runtime)?;
    let bootstrap = Bootstrap { steps: &steps, blocks: sums.blocks(), norm };
    let unit = steps.unit * moments.unit;
    let draws = bootstrap.draw(options.draws, options.seed, options.merge_steps, runtime)?;
    let draws: Vec<f64> = draws.into_iter().map(|draw| f64::from(draw) * unit).collect();
    let calibration = Calibration::new(&bootstrap, &draws, unit, statistic, alpha, runtime)?;
    let pvalue = calibration.pvalue(statistic);

    let intervals = Intervals::new(moments.rows(), window, alpha);
    let pairs = runtime.map(moments.dimension(), |coordinate| {
        let (x, y) = moments.residuals(coordinate);
        let effect = intervals.effect(x, y, corrections[coordinate].factor);
        let (x, y) = moments.pairs[coordinate];
        let statistic = observed.by_coordinate[coordinate] * moments.unit;
        Ok(Pair { x, y, statistic, pvalue: calibration.pvalue(statistic), effect })
    })?;
    let episodes = sums.episodes(&observed, &calibration);
    Ok(Outcome {
        statistic,
        pvalue,
        critical_value: calibration.critical_value(),
        reject: pvalue <= alpha,
        window,
        path: Array1::from(observed.path) * moments.unit,
        null_distribution: draws.into(),
        pairs,
        episodes,
    })
}

/// The factors w of step 6, one row a step.
pub(crate) fn covariance_factors(moments: &Moments, window: usize) -> Result<Array2<f64>> {
    let window = Window::Fixed(window).choose(moments, &Runtime::default().sequential())?;
    let (steps, dimension) = (moments.rows() - window + 1, moments.dimension());
    let mut factors = Array2::from_shape_vec((steps, dimension), try_zeros(steps * dimension)?)
        .expect("the vector has one value for each cell");
    for (coordinate, mut column) in factors.columns_mut().into_iter().enumerate() {
        column.assign(&(Array1::from(moments.window_sums(coordinate, window)) * moments.unit));
    }
    Ok(factors)
}
