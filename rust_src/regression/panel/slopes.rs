//! Slopes that all units share, on terms that are held in memory.

use fearless_simd::Level;

use crate::math::sums::dot;
use crate::math::sweep::Swept;

/// A term whose mean square is below this was absorbed by the effects, but for rounding.
const ABSORBED: f64 = 1e-14;

/// The regression of any column on some terms, perhaps through instruments.
pub(super) struct Slopes<'a> {
    terms: &'a [Vec<f64>],
    normal: Swept,
    first_stage: Option<FirstStage<'a>>,
}

struct FirstStage<'a> {
    instruments: &'a [Vec<f64>],
    /// Each term's coefficients on them.
    stages: Vec<Vec<f64>>,
    /// The weight of plain least squares.
    share: f64,
}

impl<'a> Slopes<'a> {
    pub fn new(terms: &'a [Vec<f64>], level: Level) -> Self {
        let normal = solved(terms, |a, b| dot(&terms[a], &terms[b]), level);
        Self { terms, normal, first_stage: None }
    }

    /// Two-stage least squares, with a `share` of plain least squares. That takes over where the
    /// instruments say nothing, as of a random walk's level.
    pub fn instrumented(
        terms: &'a [Vec<f64>],
        instruments: &'a [Vec<f64>],
        share: f64,
        level: Level,
    ) -> Self {
        let first = Self::new(instruments, level);
        let moments = Vec::from_iter(terms.iter().map(|term| products(instruments, term)));
        let stages = Vec::from_iter(moments.iter().map(|moments| first.solve(moments)));
        let product =
            |a: usize, b: usize| dot(&stages[a], &moments[b]) + share * dot(&terms[a], &terms[b]);
        let normal = solved(terms, product, level);
        Self { terms, normal, first_stage: Some(FirstStage { instruments, stages, share }) }
    }

    pub fn rank(&self) -> usize {
        self.normal.rank()
    }

    fn solve(&self, moments: &[f64]) -> Vec<f64> {
        let row = |a| moments.iter().enumerate().map(|(b, m)| self.normal.inverse(a, b) * m).sum();
        (0..moments.len()).map(row).collect()
    }

    pub fn coefficients(&self, target: &[f64]) -> Vec<f64> {
        let mut moments = products(self.terms, target);
        if let Some(FirstStage { instruments, stages, share }) = &self.first_stage {
            let through = products(instruments, target);
            moments.iter_mut().zip(stages).for_each(|(m, s)| *m = share * *m + dot(s, &through));
        }
        self.solve(&moments)
    }

    pub fn residual(&self, target: Vec<f64>) -> Vec<f64> {
        let coefficients = self.coefficients(&target);
        less(target, self.terms, &coefficients)
    }
}

/// `values` less a weighted sum of `terms`.
pub(super) fn less(mut values: Vec<f64>, terms: &[Vec<f64>], coefficients: &[f64]) -> Vec<f64> {
    for (term, coefficient) in terms.iter().zip(coefficients) {
        values.iter_mut().zip(term).for_each(|(value, term)| *value -= coefficient * term);
    }
    values
}

fn products(terms: &[Vec<f64>], target: &[f64]) -> Vec<f64> {
    terms.iter().map(|term| dot(term, target)).collect()
}

fn solved(terms: &[Vec<f64>], product: impl Fn(usize, usize) -> f64, level: Level) -> Swept {
    let (size, rows) = (terms.len(), terms.first().map_or(0, Vec::len));
    // The sweep wants a target, which is not needed here.
    let padded = |a, b| if a == size || b == size { f64::from(a == b) } else { product(a, b) };
    let mut swept = Swept::new(size + 1, padded, ABSORBED * rows as f64, level);
    (0..size).for_each(|term| swept.set(term, true));
    swept
}
