//! Steps 3 to 10: from residuals to a decision.
//!
//! [`Moments`] says what is tested, a [`Statistic`] which sums of it are compared, and [`test`]
//! runs the steps in order.

mod blocks;
mod bootstrap;
mod calibration;
mod correction;
mod effect;
mod moments;
mod norms;
mod options;
mod outcome;
mod procedure;
mod statistic;
mod tail;
mod window;

pub use self::effect::Effect;
pub(crate) use self::moments::Moments;
pub use self::options::Options;
pub use self::outcome::{Episode, Outcome, Pair};
pub(crate) use self::procedure::{covariance_factors, test};
pub use self::statistic::Statistic;
pub use self::window::Window;
