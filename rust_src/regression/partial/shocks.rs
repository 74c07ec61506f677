//! A slope's equations on the scale of the shocks.

use std::sync::Arc;

use super::Equation;
use crate::error::Result;
use crate::regression::chunk::Padded;
use crate::regression::design::Design;
use crate::regression::noise::Noise;
use crate::regression::shocks::{Shocks, horizon, is_mild};

/// X is slow if its memory spans this share of a series.
const SLOW: f64 = 0.035;

#[derive(Clone)]
pub(crate) struct Filtered {
    /// X and Y pass through one filter. The instrument is X's own shocks: the filtered X would
    /// also hold its earlier ones, which a lagged effect has left in the noise.
    pub equation: Equation,
    /// How X and the filter respond to a shock.
    pub responses: Arc<[Shocks; 2]>,
}

#[derive(Default)]
pub(crate) struct InShocks {
    /// Under the noise's filter, unless that has no memory to take out.
    pub efficient: Option<Filtered>,
    /// If X is slow, under a filter that takes out its memory too. The terms in time would
    /// otherwise take up much of any change in the slope.
    pub local: Option<Filtered>,
}

impl InShocks {
    /// `noises` are those of X and of the equation, in series of this `length`. `shocks` refits
    /// and filters columns under one of them.
    pub(in crate::regression) fn new(
        [x, y]: [&Padded; 2],
        [own, noise]: [&Noise; 2],
        length: usize,
        shocks: impl Fn(&[&Padded], &Noise) -> Result<Vec<Vec<f64>>>,
        design: &Design,
    ) -> Result<Self> {
        let (own, horizon) = (&noise.with_filter(own.filter.clone()), horizon(length));
        let [of_x, of_noise] = [own, noise].map(|noise| noise.filter.slowness(length));
        let (slow, mild) = (of_x - 1.0 > SLOW * length as f64, is_mild(noise, horizon));
        if mild && !slow {
            return Ok(Self::default());
        }
        let instrument = shocks(&[x], own)?.remove(0);
        let under = |noise: &Noise| {
            let (mut both, instrument) = (shocks(&[x, y], noise)?, instrument.clone());
            let (x, y) = (both.remove(0), both.remove(0));
            let response = |noise: &Noise| Shocks::of(None, &noise.filter, horizon, design);
            Result::Ok(Filtered {
                equation: Equation { instrument, x, y, ..Equation::default() },
                responses: [own, noise].map(response).into(),
            })
        };
        let efficient = (!mild).then(|| under(noise)).transpose()?;
        let local = match slow {
            true if of_x > of_noise => Some(under(own)?),
            true => efficient.clone(),
            false => None,
        };
        Ok(Self { efficient, local })
    }

    pub(in crate::regression) fn equations(&mut self) -> impl Iterator<Item = &mut Equation> {
        [&mut self.efficient, &mut self.local].into_iter().flatten().map(|one| &mut one.equation)
    }
}
