//! Chains that need no search: every standing family, alone and times every parent.

use std::sync::Arc;

use fearless_simd::{Simd, dispatch};

use super::calendar::daily_parents;
use super::{Proposal, Screen};
use crate::error::Result;
use crate::math::sums::{mean, root_mean_square};
use crate::regression::chunk::{Chunk, Padded, WIDTH, dots};
use crate::regression::family::{Family, Rhythms};
use crate::regression::terms::{Chain, Shape, Terms, total_count};
use crate::regression::tuning::Part;
use crate::regression::variable::TIME;
use crate::runtime::Runtime;

/// Terms screened in a smooth family of time, and of a covariate.
const TIME_DEGREES: usize = 24;
const COVARIATE_DEGREES: usize = 12;
/// Degrees of a variable that serve as parents; twice as many once it interacts.
const LOW_DEGREES: usize = 4;
/// With this few covariates, every product of three is screened.
const FEW_COVARIATES: usize = 4;
/// An effect is built on once it explains as much as this many terms cost.
const STRONG_EFFECT: f64 = 15.0;
/// Terms offered beyond those that looked worthwhile.
const LOOKAHEAD: usize = 2;
/// Lag moments only set a scale, so about this many chunks are enough for them.
const MOMENT_CHUNKS: usize = 16;
const ROUGHNESSES: usize = 64;

/// The fitted effects that may in turn drift, break or interact, each centred and scaled.
///
/// There is one for the seasons, one for the trend, and one for each covariate or pair of them.
pub(super) fn effects(screen: &Screen<'_>, runtime: &Runtime) -> Result<Vec<Arc<Shape>>> {
    let mut groups: Vec<((Vec<usize>, Rhythms), Shape)> = Vec::new();
    for (chain, coefficients) in &screen.model.0 {
        let variables = chain.variables();
        let drifts = variables.contains(&TIME) && chain.parent.is_some();
        let on_index = chain.parent.iter().any(|parent| parent.variables().is_empty());
        if variables.is_empty() || variables.len() > 2 || drifts || on_index {
            continue;
        }
        let (key, part) = ((variables, chain.rhythms()), (chain.clone(), coefficients.clone()));
        match groups.iter_mut().find(|(other, _)| *other == key) {
            Some((_, shape)) => shape.0.push(part),
            None => groups.push((key, Shape(vec![part]))),
        }
    }
    let mut effects = Vec::new();
    for (_, mut shape) in groups {
        if matches!(shape.0[..], [(Chain { parent: None, family: Family::Linear { .. } }, _)]) {
            continue;
        }
        runtime.checkpoint()?;
        let mut values = shape.evaluate(screen.design);
        let centre = mean(&values);
        values.iter_mut().for_each(|value| *value -= centre);
        let size = root_mean_square(&values);
        if size * size * screen.design.rows() as f64
            > STRONG_EFFECT * screen.penalties.term * screen.leftover.max(1e-24)
        {
            shape.0.push((Family::Constant.into(), vec![-centre]));
            shape.0.iter_mut().flat_map(|(_, weights)| weights).for_each(|weight| *weight /= size);
            effects.push((size, Arc::new(shape)));
        }
    }
    effects.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(effects.into_iter().map(|(_, shape)| shape).collect())
}

fn parents(screen: &Screen<'_>, effects: &[Arc<Shape>]) -> Vec<Option<Arc<Shape>>> {
    let slopes = screen.design.covariates().map(|variable| Family::Linear { variable });
    // Low degrees of a variable let an effect change its form, not just its size.
    let mut degrees = vec![0; screen.design.variables.len()];
    degrees[TIME] = LOW_DEGREES;
    for variables in effects.iter().map(|effect| effect.variables()) {
        for &variable in variables.iter().filter(|_| screen.design.covariates().len() > 1) {
            degrees[variable] = degrees[variable].max(LOW_DEGREES * variables.len());
        }
    }
    let degrees = degrees.into_iter().enumerate().flat_map(|(variable, most)| {
        (1..=most).map(move |first| Family::Smooth { variable, first })
    });
    let links = screen.model.0.iter().filter_map(|(chain, _)| match &chain.family {
        Family::Index { sum, .. } => Some(sum),
        _ => None,
    });
    let links = links
        .flat_map(|sum| (1..=LOW_DEGREES).map(|first| Family::Index { sum: sum.clone(), first }));
    let few =
        screen.design.covariates().filter(|_| screen.design.covariates().len() <= FEW_COVARIATES);
    let pairs = few.flat_map(|later| (1..later).map(move |earlier| [earlier, later])).map(|pair| {
        let [parent, family] = pair.map(|variable| Family::Linear { variable });
        Arc::new(Shape(vec![(Chain { parent: Some(Shape::single(parent)), family }, vec![1.0])]))
    });
    let singles = slopes.chain(degrees).chain(links).map(Shape::single);
    let shapes = singles.chain(pairs).chain(effects.iter().cloned());
    let mut shapes = Vec::from_iter(shapes);
    if screen.model.is_seasonal() && screen.tuning.uses(Part::Runs) {
        shapes.extend(screen.design.runs().iter().map(|rows| Shape::during(screen.design, rows)));
    }
    if screen.model.rhythms().overlap(Rhythms::HOURS) {
        shapes.extend(daily_parents(screen.design));
    }
    std::iter::once(None).chain(shapes.into_iter().map(Some)).collect()
}

fn families(screen: &Screen<'_>, effects: &[Arc<Shape>]) -> Vec<Terms> {
    let mut families = vec![(Family::Smooth { variable: TIME, first: 1 }, TIME_DEGREES)];
    for variable in screen.design.covariates() {
        families.extend([
            (Family::Linear { variable }, 1),
            (Family::Power { variable }, 2),
            (Family::Smooth { variable, first: 1 }, COVARIATE_DEGREES),
            (Family::Levels { variable }, usize::MAX),
        ]);
    }
    for (Chain { family, .. }, coefficients) in &screen.model.0 {
        let found = family.is_seasonal() || matches!(family, Family::Step { .. });
        if found && families.iter().all(|(other, _)| other != family) {
            families.push((family.clone(), coefficients.len()));
        }
    }
    families.extend(effects.iter().map(|effect| (Family::Fitted(effect.clone()), 1)));
    let terms = families.into_iter().map(|(family, count)| Terms {
        count: count.min(family.capacity(screen.design)),
        chain: family.into(),
    });
    terms.filter(|terms| terms.count > 0).collect()
}

/// Whether a parent times a family is a product that the dictionary holds.
fn may_multiply(parent: &Shape, chain: &Chain) -> bool {
    let (own, other) = (parent.variables(), chain.variables());
    if own == [TIME] && other == [TIME] {
        return !parent.rhythms().overlap(chain.rhythms());
    }
    own.len() + other.len() <= 3 && own.iter().all(|variable| !other.contains(variable))
}

/// Sums over the rows from which every product's gain is estimated.
struct Sums {
    /// Score times parent times term, for each parent and term.
    scores: Vec<Vec<f64>>,
    /// Products of each weighted parent, then of each term, with itself at lags 0 and 1.
    moments: Vec<[f64; 2]>,
    /// The plain sum of each.
    totals: Vec<f64>,
    /// For each term, its variable, and the sums of that variable times it, one and itself.
    lines: Vec<(usize, [f64; 3])>,
    moment_rows: f64,
    /// What the filter leaves of a term, by the fourth root of its roughness (1 − ρ) / 2.
    passed: [f64; ROUGHNESSES + 1],
}

impl Sums {
    fn new(
        screen: &Screen<'_>,
        parents: &[Option<Arc<Shape>>],
        families: &[Terms],
        scores: &[f64],
        runtime: &Runtime,
    ) -> Result<Self> {
        let (design, width) = (screen.design, total_count(families));
        let scores = Padded::new(scores.iter().copied());
        let mut buffer = vec![Chunk::ZERO; parents.len() + width];
        let mut sums = Self {
            scores: vec![vec![0.0; width]; parents.len()],
            moments: vec![[0.0; 2]; buffer.len()],
            totals: vec![0.0; buffer.len()],
            lines: (families.iter())
                .flat_map(|terms| vec![(terms.chain.variables()[0], [0.0; 3]); terms.count])
                .collect(),
            moment_rows: 0.0,
            passed: std::array::from_fn(|step| {
                screen.noise.filter.passed(1.0 - 2.0 * (step as f64 / ROUGHNESSES as f64).powi(4))
            }),
        };
        for chunk in 0..design.chunks() {
            runtime.checkpoint()?;
            let (loadings, mut terms) = buffer.split_at_mut(parents.len());
            for (loading, parent) in loadings.iter_mut().zip(parents) {
                match parent {
                    Some(parent) => parent.fill(design, chunk, loading),
                    None => loading.fill(1.0),
                }
            }
            for Terms { chain, count } in families {
                let (own, rest) = terms.split_at_mut(*count);
                chain.family.fill(design, chunk, own);
                terms = rest;
            }
            dispatch!(design.level, simd => sums.add(simd, screen, chunk, &scores, &mut buffer));
        }
        Ok(sums)
    }

    #[inline(always)]
    fn add<S: Simd>(
        &mut self,
        simd: S,
        screen: &Screen<'_>,
        chunk: usize,
        scores: &Padded,
        buffer: &mut [Chunk],
    ) {
        let parents = self.scores.len();
        for loading in &mut buffer[..parents] {
            loading.multiply(screen.weights.chunk(chunk));
        }
        if chunk.is_multiple_of(screen.design.chunks().div_ceil(MOMENT_CHUNKS)) {
            let real = screen.design.ones.chunk(chunk);
            self.moment_rows += dots(simd, [real], [real])[0][0];
            let [mut zero, mut steps] = [Chunk::ZERO; 2];
            for (index, values) in buffer.iter().enumerate() {
                zero.set(|row| values[row] * real[row]);
                (1..WIDTH).for_each(|row| steps[row] = (values[row] - values[row - 1]) * real[row]);
                let [[square, total]] = dots(simd, [&zero.0], [&zero.0, real]);
                // Half of the squared steps is what a lag takes from the lag-0 product.
                let moments = [square, square - dots(simd, [&steps.0], [&steps.0])[0][0] / 2.0];
                self.moments[index].iter_mut().zip(moments).for_each(|(sum, part)| *sum += part);
                self.totals[index] += total;
                if let Some((variable, sums)) =
                    index.checked_sub(parents).map(|term| &mut self.lines[term])
                {
                    let line = screen.design.variables[*variable].value.chunk(chunk);
                    let [parts] = dots(simd, [line], [&zero.0, real, line]);
                    sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
                }
            }
        }
        let (loadings, terms) = buffer.split_at_mut(parents);
        for loading in loadings.iter_mut() {
            loading.multiply(scores.chunk(chunk));
        }
        for (loadings, totals) in loadings.chunks(2).zip(self.scores.chunks_mut(2)) {
            let left = [&loadings[0].0, &loadings[loadings.len() - 1].0];
            for (group, terms) in terms.chunks(4).enumerate() {
                let at = |index: usize| &terms[index.min(terms.len() - 1)].0;
                for (totals, sums) in
                    totals.iter_mut().zip(dots(simd, left, [at(0), at(1), at(2), at(3)]))
                {
                    totals[4 * group..].iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
                }
            }
        }
    }

    /// The gain of one product, were its two factors independent and it new to the model.
    fn gain(&self, screen: &Screen<'_>, parent: usize, term: usize) -> f64 {
        let factor = self.scores.len() + term;
        let mean = self.totals[factor] / self.moment_rows;
        let (loading, moments) = (self.moments[parent], self.moments[factor]);
        let lag = |k: usize| loading[k] * (moments[k] / self.moment_rows - mean * mean);
        let roughness =
            (0.5 - 0.5 * lag(1) / lag(0)).clamp(0.0, 1.0).sqrt().sqrt() * ROUGHNESSES as f64;
        let whitened = lag(0) * self.passed[(roughness + 0.5) as usize];
        // Alone, a term adds only what its variable's straight line does not already give.
        let [cross, total, square] = self.lines[term].1.map(|sum| sum / self.moment_rows);
        let spreads = (square - total * total) * (moments[0] / self.moment_rows - mean * mean);
        let explained = if parent == 0 { (cross - total * mean).powi(2) / spreads } else { 0.0 };
        if explained.is_nan() || explained > 0.9999 {
            return 0.0;
        }
        let size = (1.0 - explained) * whitened * screen.design.rows() as f64 / self.moment_rows;
        if size > 1e-9 { self.scores[parent][term].powi(2) / (size * screen.variance) } else { 0.0 }
    }
}

pub(super) fn propose(
    screen: &Screen<'_>,
    effects: &[Arc<Shape>],
    scores: &[f64],
    runtime: &Runtime,
) -> Result<Vec<Proposal>> {
    let (parents, families) = (parents(screen, effects), families(screen, effects));
    let sums = Sums::new(screen, &parents, &families, scores, runtime)?;
    let (mut found, mut first) = (Vec::new(), 0);
    for Terms { chain: alone @ Chain { family, .. }, count } in &families {
        for (index, parent) in parents.iter().enumerate() {
            let (mut gain, mut best) = (0.0, (0.0, 0.0, 0));
            for length in 1..=*count {
                gain += sums.gain(screen, index, first + length - 1);
                let net = gain - 0.8 * screen.penalties.term * length as f64;
                if net > best.0 {
                    best = (net, gain, length);
                }
            }
            let (_, gain, length) = best;
            if length == 0 || parent.as_ref().is_some_and(|parent| !may_multiply(parent, alone)) {
                continue;
            }
            let chain = match (parent, family) {
                // The straight line is in every model already.
                (None, Family::Smooth { variable: TIME, .. }) => {
                    Family::Smooth { variable: TIME, first: 2 }.into()
                }
                _ => Chain { parent: parent.clone(), family: family.clone() },
            };
            found.extend(screen.propose(chain, gain, length, length + LOOKAHEAD));
        }
        first += count;
    }
    Ok(found)
}
