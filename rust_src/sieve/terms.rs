//! The dictionary of terms.
//!
//! A [`Family`] is an ordered list of functions of one variable, simplest first. A [`Chain`] is
//! a family, times a parent [`Shape`] or alone. A model takes the first few terms of some chains.

use std::sync::Arc;

use fearless_simd::dispatch;

use super::chunk::{Chunk, OWN, Values, own_rows};
use super::design::Design;
use super::variable::{TIME, same_level};

/// Days in a year. Long series are often daily, and then so often have this season that it is
/// taken on little evidence: a few cycles in persistent noise never give much.
pub(super) const YEAR: f64 = 365.25;

#[derive(Clone, Debug, PartialEq, PartialOrd)]
#[cfg_attr(feature = "python", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Family {
    Constant,
    /// The variable itself.
    Linear {
        variable: usize,
    },
    /// Its square, cube and fourth power, for effects that grow without bound.
    Power {
        variable: usize,
    },
    /// Legendre polynomials of its bounded coordinate, from degree `first`.
    Smooth {
        variable: usize,
        first: usize,
    },
    /// An indicator for each of its repeated values.
    Levels {
        variable: usize,
    },
    /// A jump at a value, then a change of slope there.
    Step {
        variable: usize,
        at: f64,
    },
    /// A change of slope at a value, then a jump there.
    Kink {
        variable: usize,
        at: f64,
    },
    /// A bell in the bounded coordinate, then the Hermite functions that move and reshape it.
    Bump {
        variable: usize,
        centre: f64,
        width: f64,
    },
    /// The cosine and sine of each harmonic.
    Season {
        period: f64,
    },
    /// An indicator of `width` steps around `phase` in each period.
    Pulse {
        period: f64,
        phase: f64,
        width: f64,
    },
    /// Legendre polynomials, from degree `first`, of a weighted sum of covariates once bounded.
    /// They stand in for a link function, as of counts or probabilities.
    Index {
        sum: Arc<Shape>,
        first: usize,
    },
    /// An effect fitted earlier, as a single term.
    Fitted(Arc<Shape>),
}

/// A fixed weighted sum of terms.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
#[cfg_attr(feature = "python", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Shape(pub Vec<(Chain, Vec<f64>)>);

#[derive(Clone, Debug, PartialEq, PartialOrd)]
#[cfg_attr(feature = "python", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Chain {
    pub parent: Option<Arc<Shape>>,
    pub family: Family,
}

/// The first `count` terms of a chain.
#[derive(Clone, Debug)]
pub(super) struct Terms {
    pub chain: Chain,
    pub count: usize,
}

pub(super) fn total_count(terms: &[Terms]) -> usize {
    terms.iter().map(|terms| terms.count).sum()
}

impl From<Family> for Chain {
    fn from(family: Family) -> Self {
        Self { parent: None, family }
    }
}

impl Family {
    /// The variables that it is a function of. An index counts as none: it may multiply any.
    pub fn variables(&self) -> Vec<usize> {
        match *self {
            Self::Constant | Self::Index { .. } => Vec::new(),
            Self::Season { .. } | Self::Pulse { .. } => vec![TIME],
            Self::Fitted(ref shape) => shape.variables(),
            Self::Linear { variable }
            | Self::Power { variable }
            | Self::Smooth { variable, .. }
            | Self::Levels { variable }
            | Self::Step { variable, .. }
            | Self::Kink { variable, .. }
            | Self::Bump { variable, .. } => vec![variable],
        }
    }

    pub fn is_seasonal(&self) -> bool {
        match self {
            Self::Fitted(shape) => shape.is_seasonal(),
            _ => matches!(self, Self::Season { .. } | Self::Pulse { .. }),
        }
    }

    /// How many terms it has.
    pub fn capacity(&self, design: &Design) -> usize {
        let curves = |variable: usize| match variable {
            TIME => usize::MAX,
            _ => design.covariate(variable).distinct.saturating_sub(2),
        };
        match *self {
            Self::Constant | Self::Linear { .. } | Self::Pulse { .. } | Self::Fitted(_) => 1,
            Self::Power { variable } => curves(variable).min(3),
            Self::Smooth { variable: TIME, .. } => 60,
            Self::Smooth { variable, .. } => curves(variable).min(30),
            Self::Levels { variable } => {
                design.covariate(variable).levels.len().min(curves(variable))
            }
            Self::Step { .. } | Self::Kink { .. } => 2,
            Self::Bump { .. } => 7,
            Self::Index { .. } => 16,
            Self::Season { period } => (period.ceil() as usize - 1).clamp(1, 170),
        }
    }

    /// Writes its first `out.len()` terms over one chunk of rows.
    pub fn fill(&self, design: &Design, chunk: usize, out: &mut [Chunk]) {
        dispatch!(design.level, _ => self.fill_inline(design, chunk, out));
    }

    #[inline(always)]
    fn fill_inline(&self, design: &Design, chunk: usize, out: &mut [Chunk]) {
        let value = |variable: usize| design.variables[variable].value.chunk(chunk);
        let bounded = |variable: usize| design.variables[variable].bounded.chunk(chunk);
        let ticks = design.ticks.chunk(chunk);
        let legendre = |k: f64| ((2.0 * k + 1.0) / (k + 1.0), k / (k + 1.0));
        match *self {
            Self::Constant => out[0].fill(1.0),
            Self::Linear { variable } => out[0].0 = *value(variable),
            Self::Power { variable } => {
                let z = value(variable);
                let mut power = Chunk(*z);
                for term in out {
                    power.multiply(z);
                    term.0 = power.0;
                }
            }
            Self::Smooth { variable, first } => {
                recur(Chunk([1.0; _]), bounded(variable), first, legendre, out);
            }
            Self::Index { ref sum, first } => {
                let mut x = Chunk::ZERO;
                sum.fill(design, chunk, &mut x);
                x.iter_mut().for_each(|x| *x /= (1.0 + *x * *x).sqrt());
                recur(Chunk([1.0; _]), &x, first, legendre, out);
            }
            Self::Levels { variable } => {
                let z = value(variable);
                for (term, &level) in out.iter_mut().zip(&design.covariate(variable).levels) {
                    term.set(|row| if same_level(z[row], level) { 1.0 } else { 0.0 });
                }
            }
            Self::Step { variable, at } | Self::Kink { variable, at } => {
                let z = value(variable);
                for (index, term) in out.iter_mut().enumerate() {
                    if (index == 0) == matches!(self, Self::Step { .. }) {
                        term.set(|row| if z[row] > at { 1.0 } else { -1.0 });
                    } else {
                        term.set(|row| (z[row] - at).abs());
                    }
                }
            }
            Self::Bump { variable, centre, width } => {
                let (z, mut x, mut bell) = (bounded(variable), Chunk::ZERO, Chunk::ZERO);
                x.set(|row| (z[row] - centre) * width.recip());
                bell.set(|row| gaussian(x[row]));
                let hermite = |k: f64| ((2.0 / (k + 1.0)).sqrt(), (k / (k + 1.0)).sqrt());
                recur(bell, &x, 0, hermite, out);
            }
            Self::Season { period } => harmonics(ticks, period, out),
            Self::Pulse { period, phase, width } => out[0].set(|row| {
                let distance = signed_fraction((ticks[row] - phase) * period.recip());
                if distance.abs() * period < 0.5 * width { 1.0 } else { 0.0 }
            }),
            Self::Fitted(ref shape) => shape.fill(design, chunk, &mut out[0]),
        }
    }
}

impl Chain {
    pub fn variables(&self) -> Vec<usize> {
        let inherited = self.parent.iter().flat_map(|parent| parent.variables());
        sorted_set(inherited.chain(self.family.variables()))
    }

    /// Whether it is built on a fitted effect of which `other` was a part.
    pub fn builds_on(&self, other: &Self) -> bool {
        let fitted = match &self.family {
            Family::Fitted(shape) => Some(shape),
            _ => None,
        };
        let mut effects = self.parent.iter().chain(fitted).filter(|shape| shape.0.len() > 1);
        effects.any(|shape| shape.0.iter().any(|(part, _)| part == other))
    }

    /// Writes its first `out.len()` terms over one chunk of rows, times `weights`.
    #[inline(never)]
    pub fn fill(&self, design: &Design, chunk: usize, weights: Option<&Values>, out: &mut [Chunk]) {
        self.family.fill(design, chunk, out);
        let scale = |factors: &Values, out: &mut [Chunk]| {
            dispatch!(design.level, _ => for term in out { term.multiply(factors) });
        };
        if let Some(parent) = &self.parent {
            let mut factors = Chunk::ZERO;
            parent.fill(design, chunk, &mut factors);
            if let Some(weights) = weights {
                scale(weights, std::slice::from_mut(&mut factors));
            }
            scale(&factors, out);
        } else if let Some(weights) = weights {
            scale(weights, out);
        }
    }
}

/// Writes all of `terms` over one chunk of rows, times `weights`.
pub(super) fn fill_all(
    terms: &[Terms],
    design: &Design,
    chunk: usize,
    weights: &Values,
    mut out: &mut [Chunk],
) {
    for Terms { chain, count } in terms {
        let (own, rest) = out.split_at_mut(*count);
        chain.fill(design, chunk, Some(weights), own);
        out = rest;
    }
}

impl Shape {
    /// One term of a family.
    pub fn single(family: Family) -> Arc<Self> {
        Arc::new(Self(vec![(family.into(), vec![1.0])]))
    }

    /// Splits `coefficients` among `terms`.
    pub fn combine(terms: &[Terms], mut coefficients: &[f64]) -> Self {
        let mut take = |Terms { chain, count }: &Terms| {
            let (own, rest) = coefficients.split_at(*count);
            coefficients = rest;
            (chain.clone(), own.to_vec())
        };
        Self(terms.iter().map(&mut take).collect())
    }

    pub fn variables(&self) -> Vec<usize> {
        sorted_set(self.0.iter().flat_map(|(chain, _)| chain.variables()))
    }

    pub fn is_seasonal(&self) -> bool {
        self.0.iter().any(|(chain, _)| chain.family.is_seasonal())
    }

    #[inline(never)]
    pub fn fill(&self, design: &Design, chunk: usize, out: &mut Chunk) {
        thread_local! {
            // A stack, since shapes nest.
            static SCRATCH: std::cell::RefCell<Vec<Vec<Chunk>>> = const { std::cell::RefCell::new(Vec::new()) };
        }
        let mut scratch = SCRATCH.with_borrow_mut(Vec::pop).unwrap_or_default();
        out.fill(0.0);
        for (chain, weights) in &self.0 {
            scratch.resize(scratch.len().max(weights.len()), Chunk::ZERO);
            chain.fill(design, chunk, None, &mut scratch[..weights.len()]);
            dispatch!(design.level, _ => for (term, &weight) in scratch.iter().zip(weights) {
                out.add_multiple(weight, term);
            });
        }
        SCRATCH.with_borrow_mut(|stack| stack.push(scratch));
    }

    /// Its value on every row.
    pub fn evaluate(&self, design: &Design) -> Vec<f64> {
        let (mut values, mut buffer) = (Vec::with_capacity(design.rows()), Chunk::ZERO);
        for chunk in 0..design.chunks() {
            self.fill(design, chunk, &mut buffer);
            values.extend_from_slice(&buffer[OWN][..own_rows(chunk, design.rows()).len()]);
        }
        values
    }
}

fn sorted_set(variables: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut variables: Vec<usize> = variables.collect();
    variables.sort_unstable();
    variables.dedup();
    variables
}

/// The functions fₖ₊₁ = a·x·fₖ − b·fₖ₋₁ from f₀ = `start`, beginning with number `first`.
#[inline(always)]
fn recur(
    start: Chunk,
    x: &Values,
    first: usize,
    step: impl Fn(f64) -> (f64, f64),
    out: &mut [Chunk],
) {
    let (mut current, mut previous) = (&mut { start }, &mut { Chunk::ZERO });
    for order in 0..first + out.len() {
        if order > 0 {
            let (a, b) = step((order - 1) as f64);
            for ((previous, current), x) in previous.iter_mut().zip(current.iter()).zip(x) {
                *previous = a * x * current - b * *previous;
            }
            (current, previous) = (previous, current);
        }
        if let Some(index) = order.checked_sub(first) {
            out[index].set(|row| current[row]);
        }
    }
}

/// exp(−x²/2), closely, by repeated squaring; it never gets small enough to be subnormal.
#[inline(always)]
fn gaussian(x: f64) -> f64 {
    (0..10).fold((1.0 - x * x / 2048.0).max(0.9), |value, _| value * value)
}

/// The distance from the nearest integer, with its sign.
#[inline(always)]
fn signed_fraction(x: f64) -> f64 {
    const ROUNDER: f64 = 6_755_399_441_055_744.0;
    x - ((x + ROUNDER) - ROUNDER)
}

#[inline(always)]
fn harmonics(ticks: &Values, period: f64, out: &mut [Chunk]) {
    // Taylor series of sin(x)/x and cos(x) at a quarter of the angle, which is then doubled twice.
    let series = |square: f64, offset: f64| {
        [7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0].iter().fold(1.0, |rest, k: &f64| {
            1.0 - rest * square * ((2.0 * k + offset) * (2.0 * k + offset - 1.0)).recip()
        })
    };
    let double = |(cos, sin): (f64, f64)| (cos * cos - sin * sin, 2.0 * cos * sin);
    let (mut cos, mut sin) = (Chunk::ZERO, Chunk::ZERO);
    for ((cos, sin), tick) in cos.iter_mut().zip(sin.iter_mut()).zip(ticks) {
        let x = std::f64::consts::FRAC_PI_2 * signed_fraction(tick * period.recip());
        (*cos, *sin) = double(double((series(x * x, 0.0), x * series(x * x, 1.0))));
    }
    for index in 0..out.len() {
        let (earlier, term) = out.split_at_mut(index);
        match *earlier {
            [] => term[0].0 = cos.0,
            [_] => term[0].0 = sin.0,
            [.., ref c, ref s] if index % 2 == 0 => term[0].set(|t| c[t] * cos[t] - s[t] * sin[t]),
            [_, _] => unreachable!("two is even"),
            [.., ref c, ref s, _] => term[0].set(|t| s[t] * cos[t] + c[t] * sin[t]),
        }
    }
}
