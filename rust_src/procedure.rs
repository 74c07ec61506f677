//! Steps 3 to 10, in order.

use std::ops::Range;

use crate::block_scale::block_scales;
use crate::bootstrap::{Bootstrap, Steps};
use crate::calibration::Calibration;
use crate::effect::Intervals;
use crate::error::Result;
use crate::inflation::Inflation;
use crate::options::Options;
use crate::outcome::{Episode, Outcome, Pair};
use crate::products::Products;
use crate::statistic::{Blocks, Observed, Statistic};

pub(crate) fn run(
    products: &Products,
    inflation: &Inflation,
    options: &Options,
) -> Result<Outcome> {
    let Options { norm, alpha, ref runtime, .. } = *options;
    let window = options.window.choose(products, runtime)?;
    // The scan takes no variance from window sums, so it need not skip the first rows.
    let summed = if options.statistic == Statistic::Scan { 1 } else { window };
    let blocks = Blocks::of(options.statistic, products.rows() - summed + 1);
    let blocks = blocks.as_ref();
    let scanned = blocks.filter(|_| options.statistic == Statistic::Scan);
    let scales =
        scanned.map(|blocks| block_scales(products, window, blocks, runtime)).transpose()?;
    let gain = |coordinate: usize, block: usize| {
        scales.as_ref().map_or(1.0, |s| s[coordinate].gains[block])
    };
    let observed = Observed::new(products, summed, blocks, gain, norm, runtime)?;
    let statistic = observed.statistic * products.unit;

    let raises = inflation.raises(products);
    let steps = Steps::new(products, summed, scanned.zip(scales.as_deref()), &raises, runtime)?;
    let bootstrap = Bootstrap { steps: &steps, blocks, norm };
    let unit = steps.unit * products.unit;
    let draws = bootstrap.draw(options.draws, options.seed, options.merge_steps, runtime)?;
    let draws: Vec<f64> = draws.into_iter().map(|draw| f64::from(draw) * unit).collect();
    let calibration = Calibration::new(&bootstrap, &draws, unit, statistic, alpha, runtime)?;
    let pvalue = calibration.pvalue(statistic);

    let intervals = Intervals::new(products.rows(), window, alpha);
    let pairs = runtime.map(products.dimension(), |coordinate| {
        let (x, y) = products.factors(coordinate);
        let effect = intervals.effect(x, y, raises[coordinate].factor);
        let (x, y) = products.pairs[coordinate];
        let statistic = observed.by_coordinate[coordinate] * products.unit;
        Ok(Pair { x, y, statistic, pvalue: calibration.pvalue(statistic), effect })
    })?;
    let episodes = scanned.map_or_else(Vec::new, |blocks| {
        episodes(blocks, &observed, products.unit, &calibration, alpha)
    });
    Ok(Outcome {
        statistic,
        pvalue,
        critical_value: calibration.critical_value(),
        reject: pvalue <= alpha,
        window,
        path: ndarray::Array1::from(observed.path) * products.unit,
        null_distribution: draws.into(),
        pairs,
        episodes,
    })
}

/// The significant runs of blocks, strongest first, without any that overlaps a stronger one.
fn episodes(
    blocks: &Blocks,
    observed: &Observed,
    unit: f64,
    calibration: &Calibration,
    alpha: f64,
) -> Vec<Episode> {
    let mut runs: Vec<_> = blocks.runs().zip(&observed.by_run).zip(&observed.leaders).collect();
    runs.sort_by(|((_, a), _), ((_, b), _)| b.total_cmp(a));
    let overlap = |a: &Range<usize>, b: &Range<usize>| a.start < b.end && b.start < a.end;
    let mut episodes: Vec<Episode> = Vec::new();
    for (((run, _), statistic), &(pair, sum)) in runs {
        let rows = blocks.edges[run.start]..blocks.edges[run.end];
        if episodes.iter().any(|stronger| overlap(&stronger.rows, &rows)) {
            continue;
        }
        let statistic = statistic * unit;
        let pvalue = calibration.pvalue(statistic);
        if pvalue > alpha {
            break;
        }
        episodes.push(Episode { rows, pair, positive: sum > 0.0, statistic, pvalue });
    }
    episodes
}
