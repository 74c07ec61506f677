//! Step 4: the window over which local covariances are estimated.

mod auto;
mod published;

use crate::error::{Result, require};
use crate::numeric::argmax;
use crate::products::Products;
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

impl Window {
    pub(crate) fn choose(self, products: &Products, runtime: &Runtime) -> Result<usize> {
        match self {
            Self::Auto => auto::choose(products, runtime),
            Self::Published => published::choose(products, runtime),
            Self::Fixed(window) => {
                let longest = products.rows() / 2;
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
