//! Second-order autoregressions: the noise model behind term selection and local scales.

use crate::math::sums::dot;

/// What an AR(2) needs to know about the product of two series a and b.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LaggedProduct {
    /// Σ aₜbₜ, then Σ (aₜbₜ₋ₖ + aₜ₋ₖbₜ) for k = 1 and 2.
    pub lags: [f64; 3],
    /// Over both ends: the product of the outermost rows, of the next rows in, and across them.
    pub ends: [f64; 3],
}

impl LaggedProduct {
    /// `a` and `b` hold the first, second, last and second-last value of each series.
    pub fn new(lags: [f64; 3], a: [f64; 4], b: [f64; 4]) -> Self {
        let across = a[0] * b[1] + a[1] * b[0] + a[2] * b[3] + a[3] * b[2];
        Self { lags, ends: [a[0] * b[0] + a[2] * b[2], a[1] * b[1] + a[3] * b[3], across] }
    }

    /// The product of a series, of two values or more, with itself.
    pub fn square(values: &[f64]) -> Self {
        let lagged = |lag: usize| dot(values, &values[lag..]);
        let ends = end_values(values);
        Self::new([lagged(0), 2.0 * lagged(1), 2.0 * lagged(2)], ends, ends)
    }
}

pub(crate) fn end_values(values: &[f64]) -> [f64; 4] {
    [values[0], values[1], values[values.len() - 1], values[values.len() - 2]]
}

/// The model rₜ = a·rₜ₋₁ + b·rₜ₋₂ + eₜ, always stationary. The default is white noise.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Autoregression {
    a: f64,
    b: f64,
}

impl Autoregression {
    #[cfg(test)]
    pub fn new(a: f64, b: f64) -> Self {
        Self { a, b }
    }

    /// The coefficients that minimise [`Self::whitened`] for a series of `rows` values.
    pub fn fit(square: LaggedProduct, rows: usize) -> Self {
        let LaggedProduct { lags: [zero, one, two], ends: [outer, inner, across] } = square;
        let (first, second) = (zero - outer, zero - outer - inner);
        let (one, two, between) = (one / 2.0, two / 2.0, (one - across) / 2.0);
        let limit = 1.0 - (1.0 / rows as f64).max(1e-3);
        let ratio = |top: f64, bottom: f64, limit: f64| {
            if bottom > 0.0 { (top / bottom).clamp(-limit, limit) } else { 0.0 }
        };
        let b = ratio(first * two - between * one, first * second - between * between, limit);
        Self { a: ratio(one - b * between, first, (1.0 - b) * limit), b }
    }

    /// Whether it looks like a wandering level seen through short-lived noise.
    pub fn may_hide_a_mean(self) -> bool {
        self.a + self.b > 0.6 && self.b > 0.08
    }

    /// The weights of lags 0, 1 and 2 in the inverse covariance, away from the ends.
    #[inline(always)]
    pub fn precision(self) -> [f64; 3] {
        let Self { a, b } = self;
        [1.0 + a * a + b * b, a * b - a, -b]
    }

    /// The exact product of two series after whitening.
    #[inline(always)]
    pub fn whitened(self, product: LaggedProduct) -> f64 {
        let (Self { a, b }, [zero, one, two]) = (self, self.precision());
        let LaggedProduct { lags, ends: [outer, inner, across] } = product;
        let ends = (a * a + b * b) * outer + b * b * inner + a * b * across;
        zero * lags[0] + one * lags[1] + two * lags[2] - ends
    }

    /// The average of the spectrum, weighted by where a series with this `square` lies.
    pub fn power(self, square: LaggedProduct) -> f64 {
        square.lags[0] / self.whitened(square)
    }

    /// The log determinant of the covariance, for innovations of variance one.
    pub fn log_determinant(self) -> f64 {
        let Self { a, b } = self;
        -2.0 * (1.0 + b).ln() - ((1.0 - b).powi(2) - a * a).ln()
    }

    /// The spectrum at `frequency` (radians a row), for innovations of variance one.
    pub fn spectrum(self, frequency: f64) -> f64 {
        let [zero, one, two] = self.precision();
        (zero + 2.0 * one * frequency.cos() + 2.0 * two * (2.0 * frequency).cos()).recip()
    }

    /// The innovations; the first two rows, which have no past, repeat the next two.
    pub fn innovations(self, values: &[f64]) -> Vec<f64> {
        let past = values[2..].iter().zip(&values[1..]).zip(values);
        let known = past.map(|((now, last), before)| now - self.a * last - self.b * before);
        let mut innovations = Vec::with_capacity(values.len());
        innovations.extend(known.clone().cycle().take(2));
        innovations.extend(known);
        innovations
    }

    /// The inverse covariance times `values`: its product with a term is that term's score.
    pub fn scores(self, values: &[f64]) -> Vec<f64> {
        let (Self { a, b }, [zero, one, two]) = (self, self.precision());
        let inner =
            values.windows(5).map(|v| zero * v[2] + one * (v[1] + v[3]) + two * (v[0] + v[4]));
        let end = |v: [f64; 4]| {
            [v[0] - a * v[1] - b * v[2], (1.0 + a * a) * v[1] - a * v[0] + one * v[2] - b * v[3]]
        };
        let mut scores = Vec::with_capacity(values.len());
        scores.extend(end(std::array::from_fn(|row| values[row])));
        scores.extend(inner);
        scores.extend(end(std::array::from_fn(|row| values[values.len() - 1 - row])).iter().rev());
        scores
    }
}
