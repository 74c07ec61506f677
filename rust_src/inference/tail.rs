//! An upper bound on the tail of the bootstrap law, for statistics beyond every draw.
//!
//! Lévy's inequality bounds the largest partial sum by twice the tail of the last. A union over
//! coordinates and runs then bounds the maximum norm, and Gaussian concentration any other.

use crate::error::Result;
use crate::inference::bootstrap::{Bootstrap, Steps};
use crate::inference::norms::Norms;
use crate::math::distributions::{normal_moment_root, two_sided_tail};
use crate::math::sums::{dot, largest_magnitude, prefix_sums, sum};
use crate::runtime::Runtime;

/// Deviations are rounded up to this many levels, which keeps the union short.
const LEVELS: usize = 512;
const POWER_ITERATIONS: usize = 25;
/// Power iteration approaches the top eigenvalue from below.
const EIGENVALUE_MARGIN: f64 = 1.1;

pub(crate) struct TailBound {
    /// How many Gaussian sums have each deviation.
    union: Vec<(f64, f64)>,
    /// The most by which the norm can exceed the maximum norm.
    norm_ratio: f64,
    concentration: Option<Concentration>,
}

/// P(T > t) ≤ count · exp(−(t − mean)² / 2·variance).
struct Concentration {
    count: f64,
    mean: f64,
    variance: f64,
}

impl TailBound {
    pub fn new(bootstrap: &Bootstrap<'_>, runtime: &Runtime) -> Result<Self> {
        let Bootstrap { steps, blocks, norm } = *bootstrap;
        let (runs, levy) = match blocks {
            Some(blocks) => (blocks.runs().collect(), 1.0),
            None => (vec![(0..1, 1.0)], 2.0),
        };
        let deviations = |variances: &Vec<f64>| -> Vec<f64> {
            let sums = prefix_sums(variances.iter().copied());
            runs.iter().map(|(run, w)| w * (sums[run.end] - sums[run.start]).sqrt()).collect()
        };
        let by_coordinate = steps.variances.iter().map(|v| largest_magnitude(&deviations(v)));
        let by_coordinate: Vec<f64> = by_coordinate.collect();
        let level_size = largest_magnitude(&by_coordinate) / LEVELS as f64;
        let mut counts = [0.0; LEVELS + 1];
        for deviation in steps.variances.iter().flat_map(deviations) {
            counts[((deviation / level_size).ceil() as usize).min(LEVELS)] += levy;
        }
        let levels = (1..=LEVELS).map(|level| (counts[level], level as f64 * level_size));

        let mut concentration = None;
        if norm.is_finite() && steps.dimension > 1 {
            let mut spread = Norms::new(1, norm);
            by_coordinate.iter().for_each(|&deviation| spread.include(&[deviation]));
            let spread = spread.finish()[0];
            let heaviest = runs[0].1;
            let top = EIGENVALUE_MARGIN * heaviest * heaviest * top_eigenvalue(steps, runtime)?;
            concentration = Some(Concentration {
                count: levy * runs.len() as f64,
                mean: spread * normal_moment_root(norm),
                variance: top.min(spread * spread),
            });
        }
        Ok(Self {
            union: levels.filter(|&(count, _)| count > 0.0).collect(),
            norm_ratio: (steps.dimension as f64).powf(norm.recip()),
            concentration,
        })
    }

    /// For the largest of Gaussian sums with these `deviations`.
    pub fn of_deviations(deviations: &[f64]) -> Self {
        let mut sorted = deviations.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let union = sorted.chunk_by(|a, b| a == b).map(|equal| (equal.len() as f64, equal[0]));
        Self { union: union.collect(), norm_ratio: 1.0, concentration: None }
    }

    /// A bound on P(draw ≥ `statistic`), in the units of the steps.
    pub fn at(&self, statistic: f64) -> f64 {
        let coordinate = statistic / self.norm_ratio;
        let tails = self.union.iter().map(|(count, sd)| count * two_sided_tail(coordinate / sd));
        let union: f64 = tails.sum();
        match self.concentration {
            Some(Concentration { count, mean, variance }) if statistic > mean => {
                union.min(count * (-0.5 * (statistic - mean).powi(2) / variance).exp())
            }
            _ => union,
        }
    }
}

/// The top eigenvalue of the covariance of the walk's end, without forming that matrix.
fn top_eigenvalue(steps: &Steps, runtime: &Runtime) -> Result<f64> {
    let rows = || steps.values().chunks_exact(steps.dimension);
    // A start built from the steps follows the coordinates when they are reordered or negated.
    let mut direction = vec![0.0; steps.dimension];
    for (index, row) in rows().enumerate() {
        let weight = (index as f64).powi(2).sin();
        direction.iter_mut().zip(row).for_each(|(d, &step)| *d += weight * f64::from(step));
    }
    let mut row = vec![0.0; steps.dimension];
    for _ in 0..POWER_ITERATIONS {
        runtime.checkpoint()?;
        let length = dot(&direction, &direction).sqrt();
        if length == 0.0 {
            return Ok(steps.variances.iter().map(|variances| sum(variances)).sum());
        }
        let mut image = vec![0.0; steps.dimension];
        for steps in rows() {
            row.iter_mut().zip(steps).for_each(|(value, &step)| *value = step.into());
            let along = dot(&row, &direction) / length;
            image.iter_mut().zip(&row).for_each(|(image, step)| *image += along * step);
        }
        direction = image;
    }
    Ok(dot(&direction, &direction).sqrt())
}
