//! A series' memory: an autoregression of any order, with at most one moving-average term.
//!
//! That one term lets a wandering level seen through noise count as noise, which no short
//! autoregression can. Breaks and waves then have a fair rival.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use crate::data::Segments;
use crate::math::sums::{dot, sum_triples};

/// Two years of months, or a day of hours, and two steps more.
pub(super) const MOST_LAGS: usize = 26;
const ROWS_PER_LAG: usize = 10;
/// The weights that the last shock may keep. Their memories, 1 / (1 − weight), nearly double.
const CARRIES: [f64; 7] = [0.35, 0.6, 0.76, 0.86, 0.92, 0.96, 0.985];
/// The order at which those are compared.
const TRIAL_LAGS: usize = 2;
/// The share of a shock that the next row keeps, past which a series walks.
const WALKING: f64 = 0.9;
/// A longer series is judged on this many stretches of this many rows.
const SAMPLE: (usize, usize) = (8, 2048);

/// shockₜ = rₜ − Σ aₖ·rₜ₋ₖ + carry·shockₜ₋₁. The default is white noise.
#[derive(Clone, Debug)]
pub(crate) struct Filter {
    /// The partial autocorrelations.
    reflections: Vec<f64>,
    /// The coefficients a of the best prediction from 0, 1, ... earlier rows.
    pub(super) predictors: Vec<Vec<f64>>,
    pub(super) carry: f64,
}

/// A criterion, and the reflections and carry that reach it.
type Trial = (f64, Vec<f64>, f64);

impl Default for Filter {
    fn default() -> Self {
        Self::new(Vec::new(), 0.0)
    }
}

impl Filter {
    /// By Levinson's recursion.
    pub fn new(reflections: Vec<f64>, carry: f64) -> Self {
        let mut predictors = vec![Vec::new()];
        for &reflection in &reflections {
            let last: &Vec<f64> = &predictors[predictors.len() - 1];
            let updated = last.iter().zip(last.iter().rev()).map(|(a, b)| a - reflection * b);
            predictors.push(updated.chain([reflection]).collect());
        }
        Self { reflections, predictors, carry }
    }

    /// The filter that Schwarz's criterion prefers. `weights` even out the shocks' sizes.
    pub fn fit(
        values: &[f64],
        weights: &[f64],
        segments: &Segments,
        most: usize,
        may_carry: bool,
        level: Level,
    ) -> Self {
        let mut lattice = Lattice::new(values, weights, segments);
        let (most, penalty) = (
            most.min(MOST_LAGS).min(values.len() / ROWS_PER_LAG),
            (lattice.values.len() as f64).ln(),
        );
        let mut best = |carry: f64, most: usize| {
            let (mut reflections, deviances) = dispatch!(level, _ => lattice.run(carry, most));
            let parameters = |order: usize| (order + usize::from(carry > 0.0)) as f64;
            let criteria = deviances
                .iter()
                .enumerate()
                .map(|(order, d)| (d + penalty * parameters(order), order));
            let (criterion, order) =
                criteria.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
            reflections.truncate(order);
            (criterion, reflections, carry)
        };
        let mut fits = vec![best(0.0, most)];
        // A carry may also dig a hole at frequency zero, which is just what too many terms leave.
        let wanders = |(_, reflections, carry): &Trial| {
            Self::new(reflections.clone(), *carry).slowness(values.len()) > 1.0
        };
        let mut trials = Vec::from_iter(
            CARRIES.iter().filter(|_| may_carry).map(|&carry| best(carry, TRIAL_LAGS.min(most))),
        );
        trials.sort_by(|a, b| a.0.total_cmp(&b.0));
        if let Some(trial) = trials.into_iter().find(wanders) {
            // Longer lags are worth a look only if they helped without a carry.
            fits.extend(
                (fits[0].1.len() > TRIAL_LAGS).then(|| best(trial.2, most)).filter(wanders),
            );
            fits.push(trial);
        }
        let (_, reflections, carry) =
            fits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        Self::new(reflections, carry)
    }

    /// How many times stronger its slowest movements are than those of white noise of its size.
    pub fn slowness(&self, rows: usize) -> f64 {
        let response = self.response((rows / 4).min(2000));
        self.spectrum(0.0) / dot(&response, &response)
    }

    pub fn order(&self) -> usize {
        self.reflections.len()
    }

    pub fn parameters(&self) -> usize {
        self.order() + usize::from(self.carry > 0.0)
    }

    pub(super) fn coefficients(&self) -> &[f64] {
        &self.predictors[self.order()]
    }

    /// How many rows back its weights matter.
    pub fn reach(&self) -> usize {
        self.order() + (2.0 * self.carry / (1.0 - self.carry)) as usize
    }

    /// For the first rows of a segment, which know less of their past, each row's carry and what
    /// brings its shock to the usual size. Past these, they are [`Self::carry`] and one.
    pub(super) fn start(&self) -> Vec<(f64, f64)> {
        let gain = |age: usize| {
            self.reflections[age..].iter().map(|k| 1.0 - k * k).product::<f64>().sqrt()
        };
        let mut start: Vec<_> = (0..self.order()).map(|age| (0.0, gain(age))).collect();
        // The innovations algorithm for a moving average of order one.
        let (square, mut carry) = (self.carry * self.carry, 0.0);
        while self.carry - carry > 1e-4 {
            let variance = 1.0 + square - self.carry * carry;
            start.push((carry, variance.sqrt().recip()));
            carry = self.carry / variance;
        }
        start
    }

    /// The log determinant of the covariance, for shocks of variance one.
    pub fn log_determinant(&self, segments: &Segments) -> f64 {
        let logs: Vec<f64> = self.start().iter().map(|(_, gain)| -2.0 * gain.ln()).collect();
        segments.iter().flat_map(|rows| logs.iter().take(rows.len())).sum()
    }

    /// The spectrum at `frequency` (radians a row), for shocks of variance one.
    pub fn spectrum(&self, frequency: f64) -> f64 {
        let (sin, cos) = frequency.sin_cos();
        let horner =
            |(re, im): (f64, f64), a: &f64| ((re + a) * cos - im * sin, (re + a) * sin + im * cos);
        let (re, im) = self.coefficients().iter().rev().fold((0.0, 0.0), horner);
        (1.0 + self.carry * (self.carry - 2.0 * cos)) / ((1.0 - re).powi(2) + im * im)
    }

    /// How much of the variance of an AR(1) with this `correlation` is left after filtering.
    pub fn passed(&self, correlation: f64) -> f64 {
        let length = self.order() + 1 + 2 * (self.reach() - self.order());
        let (mut weight, mut earlier, mut variance) = (0.0, 0.0, 0.0);
        for lag in 0..length {
            let own =
                if lag == 0 { 1.0 } else { self.coefficients().get(lag - 1).map_or(0.0, |a| -a) };
            weight = own + self.carry * weight;
            // The last weight stands for the whole geometric tail.
            let weight =
                if lag + 1 == length { weight / (1.0 - self.carry * correlation) } else { weight };
            variance += weight * (weight + 2.0 * earlier);
            earlier = correlation * (earlier + weight);
        }
        variance
    }

    /// Whether the next row keeps nearly all of a shock, so that no passing noise hides the level.
    pub fn walks(&self) -> bool {
        self.coefficients().first().is_some_and(|first| first - self.carry > WALKING)
    }

    /// The squares that a unit step leaves in the shocks as it passes.
    pub fn jump_energy(&self) -> f64 {
        let (mut filtered, mut shock, mut energy) = (1.0, 0.0, 0.0);
        for lag in 0..=self.reach() {
            shock = filtered + self.carry * shock;
            energy += shock * shock;
            filtered -= self.coefficients().get(lag).unwrap_or(&0.0);
        }
        energy
    }

    /// What a shock does to the series 0, 1, ... rows later; at most `longest` values.
    pub fn response(&self, longest: usize) -> Vec<f64> {
        let backwards: Vec<f64> = self.coefficients().iter().rev().copied().collect();
        let mut response = vec![1.0];
        while response.len() < longest {
            let known = response.len().min(self.order());
            let recent = &response[response.len() - known..];
            if response.len() > 1 && dot(recent, recent) < 1e-12 {
                break;
            }
            let moving = if response.len() == 1 { self.carry } else { 0.0 };
            response.push(dot(recent, &backwards[self.order() - known..]) - moving);
        }
        response
    }
}

/// Burg's method, which stays accurate however close the roots come to one.
struct Lattice {
    values: Vec<f64>,
    squared_weights: Vec<f64>,
    stretches: Vec<Range<usize>>,
    forward: Vec<f64>,
    backward: Vec<f64>,
}

impl Lattice {
    fn new(all_values: &[f64], weights: &[f64], segments: &Segments) -> Self {
        let ((count, length), rows) = (SAMPLE, all_values.len());
        let spread =
            (0..count).map(|index| index * rows / count).map(|start| start..start + length);
        let windows: Vec<_> = if rows > count * length {
            spread.collect()
        } else {
            std::iter::once(0..rows).collect()
        };
        let (mut values, mut squared_weights, mut stretches) = (Vec::new(), Vec::new(), Vec::new());
        for window in windows {
            for segment in segments.starting_with(window.start).take_while(|s| s.start < window.end)
            {
                let rows = segment.start.max(window.start)..segment.end.min(window.end);
                stretches.push(values.len()..values.len() + rows.len());
                values.extend_from_slice(&all_values[rows.clone()]);
                squared_weights.extend(weights[rows].iter().map(|weight| weight * weight));
            }
        }
        Self {
            forward: values.clone(),
            backward: values.clone(),
            values,
            squared_weights,
            stretches,
        }
    }

    /// The partial autocorrelations once `carry` is undone, and the deviance at each order.
    #[inline(always)]
    fn run(&mut self, carry: f64, most: usize) -> (Vec<f64>, Vec<f64>) {
        let Self { values, squared_weights: weights, stretches, forward, backward } = self;
        for rows in stretches.iter() {
            // The past is taken to mirror the first rows.
            let memory = ((4.0 * carry / (1.0 - carry)) as usize).min(rows.len() - 1);
            let first = &values[rows.start..=rows.start + memory];
            let mut sum =
                first.iter().rev().fold(first[memory] / (1.0 - carry), |sum, v| v + carry * sum);
            for (undone, value) in forward[rows.clone()].iter_mut().zip(&values[rows.clone()]) {
                sum = value + carry * sum;
                *undone = sum;
            }
        }
        backward.copy_from_slice(forward);
        let (count, whole) = (values.len() as f64, sum_triples(weights, forward, forward)[0]);
        let (mut reflections, mut deviances) = (Vec::new(), vec![count * whole.ln()]);
        // The squares and the number of the rows that have fewer earlier ones than the order.
        let (mut young_squares, mut young, mut log_determinant) = (0.0, 0.0, 0.0);
        for order in 1..=most {
            let long = || stretches.iter().filter(|rows| rows.len() >= order);
            let [mut ahead, mut across, mut behind] = [0.0; 3];
            for rows in long() {
                let later = rows.start + order..rows.end;
                let sums = sum_triples(
                    &weights[later.clone()],
                    &forward[later.clone()],
                    &backward[rows.start..],
                );
                [ahead, across, behind] = [ahead + sums[0], across + sums[1], behind + sums[2]];
                young_squares += weights[later.start - 1] * forward[later.start - 1].powi(2);
                young += 1.0;
            }
            let reflection = 2.0 * across / (ahead + behind);
            let kept = 1.0 - reflection * reflection;
            if kept.is_nan() || kept < 1e-13 || ahead < 1e-26 * whole {
                break;
            }
            for rows in long() {
                for (f, b) in forward[rows.start + order..rows.end]
                    .iter_mut()
                    .zip(&mut backward[rows.start..])
                {
                    (*f, *b) = (*f - reflection * *b, *b - reflection * *f);
                }
            }
            young_squares *= kept;
            log_determinant -= young * kept.ln();
            let squares =
                (ahead - reflection * (2.0 * across - reflection * behind)).max(1e-15 * ahead);
            reflections.push(reflection);
            deviances.push(count * (squares + young_squares).ln() + log_determinant);
        }
        (reflections, deviances)
    }
}
