//! Cheap, lenient searches of the residuals for chains worth offering to the selection rule.
//!
//! Gains here are estimates. They decide what gets looked at, never what gets in.

mod calendar;
mod edges;
mod products;
mod seasons;
mod shifts;

use std::sync::Arc;

pub(super) use self::calendar::daily_chains;
pub(in crate::regression) use self::seasons::plain_seasons;
use super::penalty::Penalties;
use crate::error::Result;
use crate::math::sums::dot;
use crate::regression::chunk::Padded;
use crate::regression::design::Design;
use crate::regression::family::Family;
use crate::regression::noise::Noise;
use crate::regression::terms::{Chain, Shape, Terms};
use crate::regression::tuning::{Part, Tuning};
use crate::regression::variable::TIME;
use crate::runtime::Runtime;

/// The most fitted effects that are searched for breaks and seasons of their own.
const MOST_SCANNED_EFFECTS: usize = 6;

/// The degrees that a trend may take when it is the only rival of the noise.
const TREND_DEGREES: usize = 8;

/// Which chains are looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    All,
    Covariates,
    Calendar,
    Seasons,
    Breaks,
    Waves,
    Trend,
}

impl Scope {
    /// Whether its chains lie at moments that have to be found, a few at a time.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Breaks | Self::Waves)
    }
}

struct Proposal {
    terms: Terms,
    /// By how much its estimated gain exceeds the lenient penalty.
    margin: f64,
}

/// The present screen, as the searches see it.
pub(super) struct Screen<'a> {
    pub design: &'a Design,
    pub tuning: &'a Tuning,
    pub penalties: &'a Penalties<'a>,
    pub model: &'a Shape,
    pub weights: &'a Padded,
    /// The residual times the weights.
    pub residual: &'a [f64],
    pub noise: &'a Noise,
    pub shocks: &'a [f64],
    /// The variance of the weighted innovations.
    pub variance: f64,
    /// The variance of the residual, on the scale of an average row.
    pub leftover: f64,
}

/// A residual laid against one parent, ready to be summed over stretches or seasons.
struct Evidence {
    parent: Option<Arc<Shape>>,
    /// Residual times loading, where the loading is the parent times the weight.
    values: Vec<f64>,
    /// The squared loading.
    mass: Vec<f64>,
    /// The variance of a sum of values, per unit of mass, were they uncorrelated.
    variance: f64,
}

impl Evidence {
    fn new(screen: &Screen<'_>, parent: Option<&Arc<Shape>>, residual: &[f64]) -> Self {
        let mut mass =
            parent.map_or_else(|| screen.design.ones.to_vec(), |p| p.evaluate(screen.design));
        mass.iter_mut().zip(screen.weights.iter()).for_each(|(loading, weight)| *loading *= weight);
        let values = mass.iter().zip(residual).map(|(loading, r)| loading * r).collect();
        mass.iter_mut().for_each(|loading| *loading *= *loading);
        let variance = dot(residual, residual) / residual.len() as f64;
        Self { parent: parent.cloned(), values, mass, variance }
    }

    fn chain(&self, family: Family) -> Chain {
        Chain { parent: self.parent.clone(), family }
    }
}

impl Screen<'_> {
    /// The least estimated gain at which the first `count` terms of `chain` are proposed.
    fn bar(&self, chain: &Chain, count: usize) -> f64 {
        let penalty = self.penalties.of(chain);
        // Noise alone gains one for each term, so lenience applies to the rest.
        let chance = count.saturating_sub(2) as f64;
        chance + self.tuning.lenience * (penalty.total(count) - chance)
    }

    /// Offers `count` terms of `chain` if `gain` would nearly pay for the first `paid` of them.
    fn propose(&self, chain: Chain, gain: f64, paid: usize, count: usize) -> Option<Proposal> {
        let margin = gain - self.bar(&chain, paid);
        let count = count.min(chain.family.capacity(self.design));
        (margin > 0.0 && count > 0).then_some(Proposal { terms: Terms { chain, count }, margin })
    }

    /// Everything worth offering, most promising first.
    pub fn run(&self, scope: Scope, runtime: &Runtime) -> Result<Vec<Terms>> {
        let raw = Evidence::new(self, None, self.residual);
        let edges = |wanted: fn(&Family) -> bool| {
            Vec::from_iter(
                edges::propose(self, &raw, TIME)
                    .into_iter()
                    .filter(|found| wanted(&found.terms.chain.family)),
            )
        };
        let mut found = match scope {
            Scope::All => {
                let mut found = self.in_time(raw);
                found.extend(self.effects(scope, runtime)?);
                found
            }
            Scope::Covariates => self.effects(scope, runtime)?,
            Scope::Calendar => {
                let scores = self.noise.scores(self.shocks, self.design);
                calendar::propose(self, &Evidence::new(self, None, &scores))
            }
            Scope::Seasons => {
                let mut found = seasons::with_drift(self, seasons::from_periodogram(self, &raw));
                found.extend(seasons::within_runs(self, &raw));
                found
            }
            Scope::Breaks => edges(|family| matches!(family, Family::Step { .. })),
            Scope::Waves => edges(|family| matches!(family, Family::Bump { .. })),
            Scope::Trend => {
                let chain = Family::Smooth { variable: TIME, first: 2 }.into();
                return Ok(vec![Terms { chain, count: TREND_DEGREES }]);
            }
        };
        found.sort_by(|a, b| b.margin.total_cmp(&a.margin));
        Ok(found.into_iter().map(|proposal| proposal.terms).collect())
    }

    /// Breaks, waves, seasons and the calendar.
    fn in_time(&self, raw: Evidence) -> Vec<Proposal> {
        if self.design.encoding.span == 0.0 {
            return Vec::new();
        }
        let whitened = Evidence::new(self, None, &self.noise.scores(self.shocks, self.design));
        let mut found = match self.noise.filter.walks() {
            true => edges::jumps(self, &whitened),
            false => edges::propose(self, &raw, TIME),
        };
        found.extend(seasons::from_periodogram(self, &raw));
        found.extend(seasons::within_runs(self, &raw));
        found.extend(seasons::from_folding(self, &whitened));
        if self.tuning.uses(Part::Calendar) {
            found.extend(calendar::propose(self, &whitened));
        }
        found
    }

    /// Curves, products, and changes in what is fitted already.
    fn effects(&self, scope: Scope, runtime: &Runtime) -> Result<Vec<Proposal>> {
        // A term that only an outlier or two would pay for comes and goes with the sample.
        let most = self.tuning.clip * self.variance.sqrt();
        let clipped = Vec::from_iter(self.shocks.iter().map(|shock| shock.clamp(-most, most)));
        let scores = &self.noise.scores(&clipped, self.design);
        let effects = products::effects(self, runtime)?;
        let mut found = products::propose(self, &effects, scores, runtime)?;

        let whitened = Evidence::new(self, None, scores);
        for variable in self.design.covariates() {
            runtime.checkpoint()?;
            found.extend(edges::propose(self, &whitened, variable));
        }
        drop(whitened);

        let slopes =
            self.design.covariates().map(|variable| Shape::single(Family::Linear { variable }));
        // A break in the trend is found directly, so the trend is no parent here.
        let effects = effects
            .into_iter()
            .filter(|effect| effect.is_seasonal() || effect.variables() != [TIME]);
        for parent in slopes
            .chain(effects.take(MOST_SCANNED_EFFECTS))
            .filter(|_| scope == Scope::All && self.tuning.uses(Part::ChangingEffects))
        {
            runtime.checkpoint()?;
            let evidence = Evidence::new(self, Some(&parent), scores);
            let own = parent.variables();
            found.extend(edges::propose(self, &evidence, TIME));
            // Whitening would blunt a slow season in the size of a fast one.
            let raw =
                parent.is_seasonal().then(|| Evidence::new(self, Some(&parent), self.residual));
            found.extend(seasons::from_periodogram(self, raw.as_ref().unwrap_or(&evidence)));
            for variable in self.partners(&own) {
                found.extend(edges::propose(self, &evidence, variable));
            }
        }
        Ok(found)
    }

    /// The other covariates that already interact with `variables` in the model.
    fn partners(&self, variables: &[usize]) -> Vec<usize> {
        let chains: Vec<_> = self.model.0.iter().map(|(chain, _)| chain.variables()).collect();
        let interacts = |other: &usize| {
            chains.iter().any(|c| c.contains(other) && variables.iter().all(|v| c.contains(v)))
        };
        self.design.covariates().filter(|v| !variables.contains(v)).filter(interacts).collect()
    }
}

/// The median of up to about 32 evenly spaced `values`; zero when there are none.
fn rough_median(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let stride = (values.len() / 32).max(1);
    let mut sample: Vec<f64> = values.step_by(stride).collect();
    if sample.is_empty() {
        return 0.0;
    }
    let middle = sample.len() / 2;
    *sample.select_nth_unstable_by(middle, f64::total_cmp).1
}
