//! Step 4: the window over which local covariances are estimated.

mod auto;
mod published;

use std::str::FromStr;

use crate::error::{Error, Result, require, unknown_name};
use crate::inference::moments::{Coordinate, Moments};
use crate::math::sums::argmax;
use crate::runtime::Runtime;

/// How the window is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Window {
    /// Minimum volatility on a grid that the residuals' persistence centres.
    #[default]
    Auto,
    /// The paper's minimum-volatility rule. It costs n^1.75 and tends to pick long windows.
    Published,
    /// This many rows, from 1 to half the series.
    Fixed(usize),
}

impl FromStr for Window {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "auto" => Ok(Self::Auto),
            "published" => Ok(Self::Published),
            _ => Err(unknown_name("window", "'auto', 'published', or a number of rows", name)),
        }
    }
}

impl Window {
    /// The window of some `coordinates`, all of one kind.
    pub(super) fn choose(
        self,
        moments: &Moments,
        coordinates: &[Coordinate],
        runtime: &Runtime,
    ) -> Result<usize> {
        match self {
            Self::Published if coordinates[0].short_run.is_none() => {
                published::choose(moments, runtime)
            }
            Self::Auto | Self::Published => auto::choose(moments, coordinates, runtime),
            Self::Fixed(window) => {
                let longest = moments.rows() / 2;
                let expected = format_args!("between 1 and {longest}, half the rows");
                require((1..=longest).contains(&window), "window", expected, window)?;
                Ok(window)
            }
        }
    }
}

fn first_minimiser(volatilities: impl IntoIterator<Item = f64>) -> usize {
    argmax(volatilities.into_iter().map(|volatility| -volatility))
}
