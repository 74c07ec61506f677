//! Models. A [`Chain`] is a [`Family`], times a parent [`Shape`] or alone, and a model takes the
//! first few [`Terms`] of some chains.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::dispatch;

use super::chunk::{Chunk, Padded, chunk_rows};
use super::design::Design;
use super::family::{Family, Rhythms};
use super::variable::TIME;

/// A season with fewer cycles than this could be a slow random swing.
const OFTEN: f64 = 7.0;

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
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Terms {
    pub chain: Chain,
    pub count: usize,
}

impl Terms {
    /// An order that does not depend on how they were found.
    pub fn by_chain(&self, other: &Self) -> Ordering {
        self.chain.partial_cmp(&other.chain).unwrap_or(Ordering::Equal)
    }
}

pub(super) fn total_count(terms: &[Terms]) -> usize {
    terms.iter().map(|terms| terms.count).sum()
}

impl From<Family> for Chain {
    fn from(family: Family) -> Self {
        Self { parent: None, family }
    }
}

impl Chain {
    pub fn times_line(variable: usize, family: Family) -> Self {
        Self { parent: Some(Shape::single(Family::Linear { variable })), family }
    }

    pub fn variables(&self) -> Vec<usize> {
        let inherited = self.parent.iter().flat_map(|parent| parent.variables());
        sorted_set(inherited.chain(self.family.variables()))
    }

    /// The covariates that it depends on, those inside an index included.
    pub fn covariates(&self) -> Vec<usize> {
        let inner = match &self.family {
            Family::Index { sum: shape, .. } | Family::Fitted(shape) => Some(shape),
            _ => None,
        };
        let parts = self.parent.iter().chain(inner).flat_map(|shape| &shape.0);
        let own = self.family.variables().into_iter().filter(|&variable| variable != TIME);
        sorted_set(parts.flat_map(|(chain, _)| chain.covariates()).chain(own))
    }

    pub fn rhythms(&self) -> Rhythms {
        self.parent.iter().fold(self.family.rhythms(), |own, parent| own.and(parent.rhythms()))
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

    /// Whether the rows' dates alone suggest it.
    pub fn is_dated(&self, design: &Design) -> bool {
        match self.family {
            Family::Season { period } => design.calendar.periods.contains(&period),
            Family::TimeOfDay { .. } | Family::Cycle { .. } | Family::Count { .. } => true,
            _ => false,
        }
    }

    /// Whether it marks special days, or counts some.
    pub fn is_special_day(&self) -> bool {
        matches!(self.family, Family::Flag { .. } | Family::Count { .. }) && self.parent.is_none()
    }

    /// Whether it is a season with too many cycles to be mistaken for a slow swing.
    pub fn repeats_often(&self, design: &Design) -> bool {
        match self.family {
            Family::Season { period } | Family::Pulse { period, .. } => {
                design.encoding.span > OFTEN * period
            }
            Family::TimeOfDay { .. } => design.encoding.span > OFTEN * design.calendar.steps_in_day,
            _ => false,
        }
    }

    /// Whether it was placed at some moment, and so could copy any jump or spike of a series.
    pub fn is_local_in_time(&self) -> bool {
        matches!(
            self.family,
            Family::Step { variable: TIME, .. }
                | Family::Bump { variable: TIME, .. }
                | Family::Pulse { .. }
                | Family::Flag { .. }
        )
    }

    /// Its first `count` terms on every row.
    pub fn evaluate(&self, design: &Design, count: usize) -> Vec<Vec<f64>> {
        let (mut terms, mut chunks) = (vec![Vec::new(); count], vec![Chunk::ZERO; count]);
        for chunk in 0..design.chunks() {
            self.fill(design, chunk, &mut chunks);
            let rows = chunk_rows(chunk, design.rows()).len();
            terms.iter_mut().zip(&chunks).for_each(|(term, filled)| term.extend(&filled[..rows]));
        }
        terms
    }

    /// Writes its first `out.len()` terms over one chunk of rows.
    #[inline(never)]
    pub fn fill(&self, design: &Design, chunk: usize, out: &mut [Chunk]) {
        self.family.fill(design, chunk, out);
        if let Some(parent) = &self.parent {
            let mut factors = Chunk::ZERO;
            parent.fill(design, chunk, &mut factors);
            dispatch!(design.level, _ => for term in out { term.multiply(&factors) });
        }
    }
}

/// Writes all of `terms` over one chunk of rows.
pub(super) fn fill_all(terms: &[Terms], design: &Design, chunk: usize, mut out: &mut [Chunk]) {
    for Terms { chain, count } in terms {
        let (own, rest) = out.split_at_mut(*count);
        chain.fill(design, chunk, own);
        out = rest;
    }
}

impl Shape {
    /// One term of a family.
    pub fn single(family: Family) -> Arc<Self> {
        Arc::new(Self(vec![(family.into(), vec![1.0])]))
    }

    /// One on these `rows`, and zero on the others.
    pub fn during(design: &Design, rows: &Range<usize>) -> Arc<Self> {
        let step = |row: usize, weight| (Family::step_before(design, row).into(), vec![weight]);
        Arc::new(Self(vec![step(rows.start, 0.5), step(rows.end, -0.5)]))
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

    pub fn rhythms(&self) -> Rhythms {
        self.0.iter().fold(Rhythms::default(), |all, (chain, _)| all.and(chain.rhythms()))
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
            chain.fill(design, chunk, &mut scratch[..weights.len()]);
            dispatch!(design.level, _ => for (term, &weight) in scratch.iter().zip(weights) {
                out.add_multiple(weight, term);
            });
        }
        SCRATCH.with_borrow_mut(|stack| stack.push(scratch));
    }

    /// `target` less this, on every row.
    pub fn residual(&self, design: &Design, target: &[f64]) -> Padded {
        Padded::new(target.iter().zip(self.evaluate(design)).map(|(value, fit)| value - fit))
    }

    /// Its value on every row.
    pub fn evaluate(&self, design: &Design) -> Vec<f64> {
        let (mut values, mut buffer) = (Vec::with_capacity(design.rows()), Chunk::ZERO);
        for chunk in 0..design.chunks() {
            self.fill(design, chunk, &mut buffer);
            values.extend_from_slice(&buffer[..chunk_rows(chunk, design.rows()).len()]);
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
