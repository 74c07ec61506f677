//! The search for one column's terms: fit the noise, screen, select, and repeat.
//!
//! The noise is fitted first, so whatever it can explain is noise. Terms that hide in it, as many
//! breaks do in a wandering level, get in only as challengers that beat it outright.

mod candidates;
mod challenge;
mod echoes;
mod link;
mod near_misses;
mod penalty;
mod screen;
mod subset;

use std::sync::Arc;

use self::candidates::{candidates, standing_chains};
use self::penalty::Penalties;
pub(super) use self::penalty::hidden_power;
pub(super) use self::screen::plain_seasons;
use self::screen::{Scope, Screen};
use self::subset::{Slot, Subset};
use super::chunk::Padded;
use super::design::Design;
use super::family::Family;
use super::gram::{Gram, least_squares};
use super::noise::Noise;
use super::terms::{Chain, Shape, Terms, total_count};
use super::tuning::{Part, Tuning};
use super::variable::TIME;
use crate::error::Result;
use crate::math::sums::{dot, root_mean_square};
use crate::runtime::Runtime;

const OWN_DAYS_ROUNDS: usize = 3;

/// One column's regression problem.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub design: &'a Design,
    pub tuning: &'a Tuning,
    /// Terms that every model holds, the constant first.
    pub required: &'a [Terms],
    /// The column, in standard units.
    pub target: &'a Padded,
    /// How many columns will pool their terms.
    pub pooled: usize,
    /// Whether rows are weighted by their local scale.
    pub reweight: bool,
    /// Whether terms may be placed at chosen moments.
    pub local: bool,
    /// Whether terms that move with time are searched for.
    pub in_time: bool,
    /// Whether another column speaks for its series.
    pub follows: bool,
    /// A residual smaller than this is rounding noise.
    pub rounding: f64,
    /// See [`hidden_power`].
    pub hidden_power: f64,
    pub runtime: &'a Runtime,
}

/// A model of the column.
#[derive(Clone)]
pub(super) struct Choice {
    pub terms: Vec<Terms>,
    /// For each of `terms`, how many times its penalty it gains.
    pub evidence: Vec<f64>,
    /// What this column asks a test to fit besides.
    pub surplus: Vec<Terms>,
    pub noise: Noise,
    /// Whether nothing but rounding is left.
    pub exact: bool,
    /// Whether its terms in time are another column's.
    pub follows: bool,
    /// The model in which its breaks or waves are noise, if that lost narrowly.
    pub runner_up: Option<Arc<Choice>>,
}

impl Choice {
    /// The same terms and memory, for another lag of its series that gets no search.
    pub fn for_follower(&self) -> Self {
        Self {
            terms: self.terms.clone(),
            evidence: vec![0.0; self.terms.len()],
            surplus: Vec::new(),
            // The size of its noise goes with other lags of the covariates.
            noise: Noise { by_covariates: None, ..self.noise.clone() },
            exact: false,
            follows: true,
            runner_up: None,
        }
    }
}

#[derive(Clone)]
struct State {
    choice: Choice,
    model: Shape,
    residual: Padded,
    /// The chains that were offered last, and not taken.
    passed_over: Vec<Chain>,
    /// The penalty of the terms.
    penalty: f64,
    /// Whether the last selection found nothing to change.
    settled: bool,
}

impl Search<'_> {
    pub fn run(&self) -> Result<Choice> {
        let mut choice = self.run_with([self.own_seasons()?, self.own_days()?].concat())?;
        choice.evidence[..self.required.len()].fill(f64::INFINITY);
        Ok(choice)
    }

    /// The search among covariates alone, with the terms in time that the `leader` chose.
    pub fn following(&self, leader: &Choice) -> Result<Choice> {
        let in_time = leader.terms.iter().filter(|terms| terms.chain.variables().contains(&TIME));
        let mut choice = Search { in_time: false, follows: true, ..*self }
            .run_with(in_time.cloned().collect())?;
        // The leader speaks for the series.
        choice.evidence.fill(0.0);
        Ok(choice)
    }

    fn run_with(&self, more: Vec<Terms>) -> Result<Choice> {
        let mut required = self.required.to_vec();
        required.extend(
            more.into_iter()
                .filter(|more| self.required.iter().all(|terms| terms.chain != more.chain)),
        );
        Search { required: &required, ..*self }.run_from_required()
    }

    /// The seasons that the column plainly has before any covariate is fitted.
    ///
    /// Seasonal covariates, such as its own lags, copy most of a season. What they miss is too
    /// faint to be found, but any other seasonal series has the same leftover.
    fn own_seasons(&self) -> Result<Vec<Terms>> {
        let Self { design, tuning, .. } = *self;
        if design.covariates().is_empty()
            || !self.in_time
            || !tuning.uses(Part::Search)
            || !tuning.uses(Part::OwnSeasons)
        {
            return Ok(Vec::new());
        }
        self.runtime.checkpoint()?;
        let steps =
            std::iter::once(0.0).chain(self.target.windows(2).map(|pair| pair[1] - pair[0]));
        let mut seasons = plain_seasons(
            design,
            &Vec::from_iter(steps),
            tuning.own_season + 2.0 * (design.rows() as f64).ln(),
        );
        seasons.truncate((design.rows() / 4).saturating_sub(total_count(self.required)) / 4);
        Ok(seasons)
    }

    /// Likewise its special days. A covariate that has them too stands in for a part of each.
    fn own_days(&self) -> Result<Vec<Terms>> {
        let Self { design, tuning, .. } = *self;
        let dated = !design.calendar.codes.is_empty() && tuning.undersmooths(Part::Calendar);
        if design.covariates().is_empty() || !self.in_time || !dated {
            return Ok(Vec::new());
        }
        let in_time = self.required.iter().filter(|terms| terms.chain.covariates().is_empty());
        let required = Vec::from_iter(in_time.cloned());
        let search = Search { required: &required, ..*self };
        let mut state = search.on_required()?;
        for _ in 0..OWN_DAYS_ROUNDS {
            if state.settled || state.choice.exact {
                break;
            }
            let noise = state.choice.noise.refiltered(&state.residual, design, tuning);
            state = search.round(&state, noise, &[], Some(Scope::Calendar))?;
        }
        let found = state.choice.terms.into_iter().zip(state.choice.evidence).skip(required.len());
        let found = Vec::from_iter(found.filter(|(terms, _)| terms.chain.is_special_day()));
        // Unless one is clear, they are chance, and simple data must not pay for them.
        let clear = found.iter().any(|&(_, evidence)| evidence > tuning.clear_days);
        let room = (design.rows() / 4).saturating_sub(total_count(self.required)) / 2;
        Ok(found.into_iter().map(|(terms, _)| terms).take(if clear { room } else { 0 }).collect())
    }

    fn on_required(&self) -> Result<State> {
        let (terms, noise) = (self.required.to_vec(), Noise::default());
        let model = least_squares(self.design, &terms, self.target, &noise, self.runtime)?;
        let evidence = vec![f64::INFINITY; terms.len()];
        Ok(self.state(terms, evidence, noise, model))
    }

    fn run_from_required(&self) -> Result<Choice> {
        let lines = self.on_required()?;
        let standing = standing_chains(self.design, &lines.model, &lines.residual);

        let (mut state, mut runner_up) = (self.grow(lines, &standing)?, None);
        for rivals in challenge::RIVALS.into_iter().filter(|_| self.in_time) {
            if let Some((winner, narrowly)) = self.best_challenger(&state, rivals)? {
                if narrowly {
                    runner_up = Some(Arc::new(self.finished(state)?));
                }
                state = self.grow(winner, &standing)?;
            }
        }
        Ok(Choice { runner_up, ..self.finished(state)? })
    }

    fn finished(&self, state: State) -> Result<Choice> {
        if self.follows {
            return Ok(state.choice);
        }
        let mut surplus = [self.near_misses(&state)?, self.link(&state)?].concat();
        surplus.extend(self.echoes(state.choice.terms.iter().chain(&surplus)));
        Ok(Choice { surplus, ..state.choice })
    }

    /// Runs rounds until one changes nothing.
    fn grow(&self, mut state: State, standing: &[Terms]) -> Result<State> {
        for _ in 0..self.tuning.rounds {
            if state.choice.exact {
                break;
            }
            let refit = if self.reweight { Noise::refitted } else { Noise::refiltered };
            let noise = refit(&state.choice.noise, &state.residual, self.design, self.tuning);
            state = self.round(
                &state,
                noise,
                standing,
                Some(if self.in_time { Scope::All } else { Scope::Covariates }),
            )?;
            if state.settled {
                break;
            }
        }
        Ok(state)
    }

    /// Selects again under `noise`, among the present terms and what a screen of `scope` adds.
    fn round(
        &self,
        state: &State,
        noise: Noise,
        standing: &[Terms],
        scope: Option<Scope>,
    ) -> Result<State> {
        let Self { design, tuning, .. } = *self;
        let shocks = noise.shocks(&state.residual, design);
        let weights = noise.weights().unwrap_or_else(|| design.ones.clone());
        let residual = state.residual.times(&weights);
        let leftover = dot(&residual, &residual) / dot(&weights, &weights);
        let penalties = Penalties::new(design, tuning, self.pooled, self.hidden_power)
            .beside(&state.choice.terms, self.required)
            .after(&shocks);
        // A challenger gets its credit when it is judged, and a walk's large steps are noise.
        let growing = matches!(scope, Some(Scope::All)) && !noise.filter.walks();
        let penalties =
            if growing { penalties.among_breaks(&state.choice.terms) } else { penalties };
        let mut offered = state.choice.terms.clone();
        if let Some(scope) = scope.filter(|_| tuning.uses(Part::Search)) {
            let screen = Screen {
                design,
                tuning,
                penalties: &penalties,
                model: &state.model,
                weights: &weights,
                residual: &residual,
                noise: &noise,
                shocks: &shocks,
                variance: root_mean_square(&shocks).powi(2),
                leftover,
            };
            let screened = screen.run(scope, self.runtime)?;
            let new =
                standing.iter().cloned().chain(screened).filter(|terms| self.allows(&terms.chain));
            offered = candidates(
                design,
                tuning,
                offered,
                new,
                matches!(scope, Scope::All | Scope::Covariates | Scope::Waves),
            );
        }
        self.select(&state.choice.terms, offered, noise, &penalties)
    }

    fn allows(&self, chain: &Chain) -> bool {
        let part = match chain.family {
            Family::Step { .. } => Part::Steps,
            Family::Bump { .. } => Part::Bumps,
            Family::Pulse { .. } => Part::Shifts,
            Family::Power { .. } => Part::Powers,
            Family::Levels { .. } => Part::Levels,
            Family::Index { .. } => Part::Index,
            _ => Part::Search,
        };
        self.tuning.uses(part)
            && (self.in_time || !chain.variables().contains(&TIME))
            && (self.local || !chain.is_local_in_time())
            && (chain.parent.is_none() || self.tuning.uses(Part::Products))
    }

    /// The best subset of `offered`, whose first chains are those of `present`.
    fn select(
        &self,
        present: &[Terms],
        offered: Vec<Terms>,
        noise: Noise,
        penalties: &Penalties<'_>,
    ) -> Result<State> {
        let Self { design, required, .. } = *self;
        let Gram { swept, powers } =
            Gram::new(design, &offered, self.target, &noise, self.runtime)?;
        let count_in =
            |list: &[Terms], index: usize| list.get(index).map_or(0, |terms| terms.count);
        let (mut slots, mut first) = (Vec::new(), 0);
        for (index, Terms { chain, count }) in offered.iter().enumerate() {
            let (length, free) = (count_in(present, index), count_in(required, index));
            // A fitted effect is one term, so it could stand in for its own parts at a fraction
            // of their penalty. They have to stay while something may be built on them.
            let built_on = offered.iter().any(|terms| terms.chain.builds_on(chain));
            // A season that is missed is shared, and one that is invented takes little away.
            let penalty = if chain.repeats_often(design) {
                penalties.of(chain).lenient()
            } else {
                penalties.of(chain)
            };
            let penalties = penalty.schedule(free, &powers[first..first + count]);
            slots.push(Slot {
                first,
                length,
                least: if built_on { length } else { free },
                penalties,
            });
            first += count;
        }
        let rows = design.rows();
        let most_terms = total_count(required) + self.tuning.most_terms.min(rows / 4);
        let mut subset = Subset { swept, slots, rows, most_terms };
        let settled = subset.settle() < 1.0;

        let (mut terms, mut evidence, mut model) = (Vec::new(), Vec::new(), Vec::new());
        let (coefficients, mut passed_over) = (subset.swept.coefficients(), Vec::new());
        for (index, Terms { chain, .. }) in offered.into_iter().enumerate() {
            let Slot { first, length, .. } = subset.slots[index];
            if length > 0 {
                model.push((chain.clone(), coefficients[first..first + length].to_vec()));
                let penalty =
                    penalties.of(&chain).schedule(0, &powers[first..first + length])[length];
                evidence.push(subset.gain(index) / penalty.max(self.tuning.least_reported));
                terms.push(Terms { chain, count: length });
            } else {
                passed_over.push(chain);
            }
        }
        let state = self.state(terms, evidence, noise, Shape(model));
        Ok(State { passed_over, penalty: subset.penalty(), settled, ..state })
    }

    fn state(&self, terms: Vec<Terms>, evidence: Vec<f64>, noise: Noise, model: Shape) -> State {
        let residual = model.residual(self.design, self.target);
        let (exact, follows) = (root_mean_square(&residual) <= self.rounding, self.follows);
        let choice =
            Choice { terms, evidence, surplus: Vec::new(), noise, exact, follows, runner_up: None };
        State { choice, model, residual, passed_over: Vec::new(), penalty: 0.0, settled: false }
    }
}
