//! Terms that hide in the noise.
//!
//! Many breaks look like a wandering level, and a strong season like an autoregression. Once the
//! noise is fitted to them, no one term pays. So each simple kind of structure is gathered as if
//! the noise were white, and kept only if it then beats the incumbent with its noise refitted.

use super::screen::Scope;
use super::{Search, State};
use crate::error::Result;
use crate::regression::noise::Filter;
use crate::regression::terms::total_count;
use crate::regression::tuning::Part;

/// The winner of each group is the incumbent for the next.
pub(super) const RIVALS: [&[Scope]; 2] =
    [&[Scope::Seasons], &[Scope::Breaks, Scope::Waves, Scope::Trend]];
const GATHERING_ROUNDS: usize = 3;
const PRUNING_ROUNDS: usize = 4;

impl Search<'_> {
    /// The best of `rivals` that beats `incumbent`, and whether it is breaks or waves that only just do.
    pub(super) fn best_challenger(
        &self,
        incumbent: &State,
        rivals: &[Scope],
    ) -> Result<Option<(State, bool)>> {
        let (mut best, mut best_lead) = (None, 0.0);
        for &scope in rivals.iter().filter(|&&scope| self.may_hide(incumbent, scope)) {
            let Some(challenger) = self.challenger(incumbent, scope)? else { continue };
            let lead = self.lead(&challenger, incumbent, scope);
            if lead > best_lead {
                (best, best_lead) =
                    (Some((challenger, scope.is_local() && lead < self.tuning.decisive)), lead);
            }
        }
        Ok(best)
    }

    /// Whether the noise could be standing in for terms of this `scope`.
    fn may_hide(&self, state: &State, scope: Scope) -> bool {
        let filter = &state.choice.noise.filter;
        let slow = filter.slowness(self.design.rows()) > self.tuning.hiding;
        let (part, possible) = match scope {
            Scope::Seasons => (Part::SeasonChallenge, filter.order() > 1 || slow),
            // In a series that walks, a break is one large shock, which the first search sees.
            Scope::Breaks => (Part::BreakChallenge, slow && !filter.walks() && self.local),
            Scope::Waves => (Part::WaveChallenge, slow && !filter.walks() && self.local),
            _ => (Part::TrendChallenge, slow),
        };
        possible && !state.choice.exact && self.tuning.uses(part) && self.tuning.uses(Part::Search)
    }

    /// `None` if it ends up with the terms of `incumbent`.
    fn challenger(&self, incumbent: &State, scope: Scope) -> Result<Option<State>> {
        let white = incumbent.choice.noise.with_filter(Filter::default());
        let mut state = self.round(incumbent, white.clone(), &[], Some(scope))?;
        for _ in (1..GATHERING_ROUNDS).filter(|_| scope.is_local()) {
            if state.settled || state.choice.exact {
                break;
            }
            state = self.round(&state, white.clone(), &[], Some(scope))?;
        }
        for _ in 0..PRUNING_ROUNDS {
            if state.choice.exact || state.choice.terms == incumbent.choice.terms {
                break;
            }
            let noise = white.refiltered(&state.residual, self.design, self.tuning);
            state = self.round(&state, noise, &[], None)?;
            if state.settled {
                break;
            }
        }
        Ok((state.choice.terms != incumbent.choice.terms).then_some(state))
    }

    /// By how much `challenger` beats `incumbent`, beyond what its kind must win by.
    fn lead(&self, challenger: &State, incumbent: &State, scope: Scope) -> f64 {
        if challenger.choice.exact {
            return f64::INFINITY;
        }
        // Breaks and waves that leave the level wandering have not explained it.
        let slowness = challenger.choice.noise.filter.slowness(self.design.rows());
        if scope.is_local() && slowness > self.tuning.explained {
            return 0.0;
        }
        let [new, old] = [challenger, incumbent].map(|state| &state.choice.terms);
        let margin = match scope {
            // k breaks are one set in any of k! orders, so they were picked from fewer.
            Scope::Breaks => -2.0 * libm::lgamma(new.len().saturating_sub(old.len()) as f64 + 1.0),
            Scope::Seasons => 0.0,
            _ => {
                self.tuning.smooth_margin * total_count(new).saturating_sub(total_count(old)) as f64
            }
        };
        let criterion = |state: &State| {
            state.choice.noise.deviance(&state.residual, self.design) + state.penalty
        };
        criterion(incumbent) - criterion(challenger) - margin
    }
}
