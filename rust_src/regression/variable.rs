//! Time and each covariate, in the coordinates that terms are built from.

use super::chunk::Padded;
use crate::data::Units;

/// The variable that is time; covariates follow it.
pub(super) const TIME: usize = 0;

const SIGMOIDS: usize = 6;
/// Quantiles and repeated values are read from at most about this many rows.
const SAMPLE: usize = 4096;
/// A variable with more repeated values than this is not a set of categories.
pub(super) const MOST_LEVELS: usize = 128;

/// A smooth increasing map of a variable onto [-1, 1].
///
/// For a covariate it is a blurred distribution function, a sum of sigmoids at its quantiles:
/// it spreads skewed and heavy-tailed values evenly like ranks, without their roughness.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "python", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Squash {
    /// Each centre and inverse width. None for time, which is even already.
    sigmoids: Vec<(f64, f64)>,
    offset: f64,
    slope: f64,
}

impl Squash {
    /// `distinct` holds at least two increasing values; `range` their extremes over all rows.
    fn new(distinct: &[f64], range: (f64, f64)) -> Self {
        let quantile = |share: f64| {
            let position = share.clamp(0.02, 0.98) * (distinct.len() - 1) as f64;
            let below = position as usize;
            distinct[below] + position.fract() * (distinct[below + 1] - distinct[below])
        };
        let step = 1.0 / SIGMOIDS as f64;
        let sigmoids = (0..SIGMOIDS).map(|index| (index as f64 + 0.5) * step).map(|share| {
            let width = 0.7 * (quantile(share + step) - quantile(share - step));
            (quantile(share), width.max(1e-100).recip())
        });
        let unscaled = Self { sigmoids: sigmoids.collect(), offset: 0.0, slope: 1.0 };
        let ends = unscaled.sigmoid_sums(&[range.0, range.1]);
        Self { offset: ends[0].midpoint(ends[1]), slope: 2.0 / (ends[1] - ends[0]), ..unscaled }
    }

    pub fn clamp_only() -> Self {
        Self { sigmoids: Vec::new(), offset: 0.0, slope: 1.0 }
    }

    fn sigmoid_sums(&self, values: &[f64]) -> Vec<f64> {
        if self.sigmoids.is_empty() {
            return values.to_vec();
        }
        let mut sums = vec![0.0; values.len()];
        for &(centre, rate) in &self.sigmoids {
            for (sum, value) in sums.iter_mut().zip(values) {
                let x = ((value - centre) * rate).clamp(-1e100, 1e100);
                *sum += x / (1.0 + x * x).sqrt();
            }
        }
        sums
    }
}

/// What turns a covariate's raw values into a [`Variable`].
#[derive(Clone, Debug)]
#[cfg_attr(feature = "python", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Covariate {
    /// Its position in the caller's Z.
    pub column: usize,
    pub units: Units,
    pub squash: Squash,
    /// Values that repeat often enough to be categories, in standard units, commonest first.
    pub levels: Vec<f64>,
    /// How many distinct values it takes, at least.
    pub distinct: usize,
}

impl Covariate {
    /// Learns the encoding and rewrites `values` in standard units; `None` when they are constant.
    pub fn learn(column: usize, values: &mut [f64]) -> Option<Self> {
        let units = Units::standardize(values)?;
        let range = values.iter().fold((0.0, 0.0), |(low, high), &v| (v.min(low), v.max(high)));
        // Golden-ratio steps sample a periodic covariate evenly, which a fixed stride would not.
        let spread = |index: usize| (index as f64 * 0.618_033_988_749_895).fract();
        let mut sample = if values.len() <= SAMPLE {
            values.to_vec()
        } else {
            (0..SAMPLE).map(|i| values[(spread(i) * values.len() as f64) as usize]).collect()
        };
        sample.sort_unstable_by(f64::total_cmp);
        let ties = || sample.chunk_by(|a, b| same_level(*a, *b));
        let mut levels: Vec<&[f64]> = ties().filter(|tie| tie.len() >= 3).collect();
        levels.sort_by_key(|tie| std::cmp::Reverse(tie.len()));
        if levels.len() > MOST_LEVELS {
            levels.truncate(1);
        }
        let mut distinct: Vec<f64> = ties().map(|tie| tie[0]).chain([range.0, range.1]).collect();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup_by(|a, b| same_level(*a, *b));
        Some(Self {
            column,
            units,
            squash: Squash::new(&distinct, range),
            levels: levels.iter().map(|tie| tie[0]).collect(),
            distinct: distinct.len(),
        })
    }

    /// Whether its values repeat, among this many `rows`.
    pub fn has_ties(&self, rows: usize) -> bool {
        self.distinct < if rows <= SAMPLE { rows / 2 + 1 } else { SAMPLE }
    }
}

/// Whether two values in standard units differ by rounding alone.
#[inline(always)]
pub(super) fn same_level(a: f64, b: f64) -> bool {
    (a - b).abs() < 1e-12
}

/// One variable over all rows.
pub(super) struct Variable {
    /// In standard units; time runs from -1 to 1 over the fitted rows.
    pub value: Padded,
    /// Spread evenly over [-1, 1].
    pub bounded: Padded,
    /// Which of `bin_count` equal slices of [-1, 1] holds each bounded value.
    pub bins: Vec<u16>,
    pub bin_count: usize,
}

impl Variable {
    pub fn new(values: &[f64], squash: &Squash, bin_count: usize) -> Self {
        let sums = squash.sigmoid_sums(values).into_iter();
        let bounded =
            Padded::new(sums.map(|s| ((s - squash.offset) * squash.slope).clamp(-1.0, 1.0)));
        // Just short of a half, so that evenly spaced values never sit on the edge of a bin.
        let bin = |value: &f64| ((value + 1.0) / 2.0 * (bin_count - 1) as f64 + 0.499_71) as u16;
        let bins = bounded.iter().map(bin).collect();
        Self { value: Padded::new(values.iter().copied()), bounded, bins, bin_count }
    }

    /// The width of a bin, in the bounded coordinate.
    pub fn bin_width(&self) -> f64 {
        2.0 / (self.bin_count - 1) as f64
    }
}
