//! Steps 3 to 10: from residuals to a decision.
//!
//! [`Moments`] says what is tested, a [`Statistic`] which sums of it are compared, and [`test`]
//! runs the steps in order.

mod band;
mod blocks;
mod bootstrap;
mod calibration;
mod correction;
mod design_effect;
mod moments;
mod norms;
mod options;
mod outcome;
mod procedure;
mod short_run;
mod slope;
mod spread;
mod statistic;
mod tail;
mod window;

pub(crate) use self::moments::{Moments, Null};
pub use self::options::Options;
pub use self::outcome::{Effect, Episode, MixedLink, Outcome, Pair, Unit};
pub(crate) use self::procedure::{covariance_factors, test};
pub(crate) use self::slope::Estimator;
pub use self::slope::{Change, ChangeKind, CurvePoint, Date, Regime, Slope, Stability};
pub use self::statistic::Statistic;
pub use self::window::Window;
