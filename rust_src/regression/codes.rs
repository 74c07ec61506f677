//! Covariates with too many repeated values to get a term for each, such as postcodes.
//!
//! If those values have effects of their own, a test takes out the mean of each.

use super::chunk::Padded;
use super::variable::MOST_LEVELS;
use crate::math::sums::{dot, sum};

/// The sieve has room for a term at each value if it has this many rows, or there are few values.
const ROWS_FOR_TERM: usize = 8;
const FEW_LEVELS: usize = 16;
/// The standard deviations from which one column has such effects, and from which two may.
const CLEAR: f64 = 6.0;
const SUSPECT: f64 = 1.5;
/// Once the sieve has given this many values a term, the rarer ones are suspect too.
const TERMS_FOR_MORE: usize = 4;
/// The neighbours of a value, on each side.
const REACH: usize = 3;
/// A mean this small is rounding.
const FITTED: f64 = 1e-9;
/// The means and the other terms are fitted in turn, until a round moves this share of the squares.
const CONVERGED: (f64, usize) = (1e-7, 30);

/// Which value each row has, by rank.
pub(super) struct Codes {
    /// Its position in the caller's Z.
    pub column: usize,
    of_row: Vec<usize>,
    counts: Vec<f64>,
}

impl Codes {
    /// `None` unless there are many `values`, with two rows or more for each on average.
    pub fn new(column: usize, values: &[f64]) -> Option<Self> {
        let mut distinct = values.to_vec();
        distinct.sort_unstable_by(f64::total_cmp);
        let counts = distinct.chunk_by(|a, b| a == b).map(|tie| tie.len() as f64).collect();
        distinct.dedup();
        let room = (values.len() / ROWS_FOR_TERM).clamp(FEW_LEVELS, MOST_LEVELS);
        (room + 1..=values.len() / 2).contains(&distinct.len()).then(|| {
            let level = |value: &f64| distinct.partition_point(|other| other < value);
            Self { column, of_row: values.iter().map(level).collect(), counts }
        })
    }

    pub fn levels(&self) -> usize {
        self.counts.len()
    }

    fn sums(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.levels()];
        self.of_row.iter().zip(values).for_each(|(&level, value)| sums[level] += value);
        sums
    }

    /// That a column is alike where the value is the same, in standard deviations. It must be more
    /// so than at neighbouring values, or this is a rounded measurement.
    fn evidence(&self, Left { residual, shocks }: &Left) -> f64 {
        let [sums, squares, fourths] =
            [1, 2, 4].map(|power| self.sums(shocks.iter().map(|shock| shock.powi(power))));
        let left = self.sums(residual.iter().copied());
        let is_fitted = |level: &usize| left[*level].abs() < FITTED * self.counts[*level];
        let (fitted, others): (Vec<_>, Vec<_>) = (0..self.levels()).partition(is_fitted);
        // If all are fitted, that was done by a panel's units or periods.
        let hinted =
            if fitted.len() >= TERMS_FOR_MORE && !others.is_empty() { SUSPECT } else { 0.0 };
        let ([mut same, mut near], mut variances) = ([0.0; 2], [f64::MIN_POSITIVE; 2]);
        for level in others {
            let (count, around) =
                (self.counts[level], level.saturating_sub(REACH)..level + REACH + 1);
            let beside = |all: &[f64]| {
                around
                    .clone()
                    .filter(|&other| other != level)
                    .filter_map(|at| all.get(at))
                    .sum::<f64>()
            };
            let weight = (count - 1.0) / count / beside(&self.counts);
            same += (sums[level].powi(2) - squares[level]) / count;
            near += weight * sums[level] * beside(&sums);
            variances[0] +=
                2.0 * (squares[level].powi(2) - fourths[level]).max(0.0) / count.powi(2);
            variances[1] += 2.0 * weight.powi(2) * squares[level] * beside(&squares);
        }
        hinted + f64::min(same / variances[0].sqrt(), (same - near) / sum(&variances).sqrt())
    }
}

/// What the sieve's terms leave of a column in standard units.
pub(super) struct Left {
    pub residual: Padded,
    pub shocks: Vec<f64>,
}

/// Those of `all` that show in some of the `columns`. A bias needs two, so there a little
/// evidence is enough, unless there are many codes to pick from.
pub(super) fn with_effects<'a>(all: &'a [Codes], columns: &[Left]) -> Vec<&'a Codes> {
    let suspect = SUSPECT + 0.5 * (all.len() as f64).ln();
    let shows = |codes: &&Codes| {
        let evidence = Vec::from_iter(columns.iter().map(|left| codes.evidence(left)));
        let past = |bar: f64| evidence.iter().filter(|&&deviations| deviations > bar).count();
        past(CLEAR) > 0 || past(suspect) >= columns.len().div_ceil(2).max(2)
    };
    all.iter().filter(shows).collect()
}

/// `target` less an effect for each value of the `codes`, beside the terms that leave `residual`.
pub(super) fn without_effects<E>(
    codes: &[&Codes],
    target: &Padded,
    residual: impl Fn(&Padded) -> Result<Padded, E>,
) -> Result<Padded, E> {
    let mut rest = target.clone();
    for _ in 0..CONVERGED.1 {
        let (mut left, mut moved) = (residual(&rest)?.to_vec(), 0.0);
        let mut values = rest.to_vec();
        for own in codes {
            let sums = own.sums(left.iter().copied());
            for ((left, value), &level) in left.iter_mut().zip(&mut values).zip(&own.of_row) {
                let mean = sums[level] / own.counts[level];
                (*left, *value, moved) = (*left - mean, *value - mean, moved + mean * mean);
            }
        }
        rest = Padded::new(values.into_iter());
        if moved <= CONVERGED.0 * dot(&left, &left) {
            break;
        }
    }
    Ok(rest)
}
