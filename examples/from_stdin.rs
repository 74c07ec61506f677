//! Tests rows of `x y z...` from standard input, and prints the statistic, p-value and interval:
//! `cargo run --release --example from_stdin -- [statistic [seed [length]]] < rows.txt`.
//! With a `length`, every so many rows are one unit of a panel. With `effects` for the statistic,
//! it prints the slope's interval, the p-value of a change, and the response's interval two rows on.

use std::error::Error;

use dgcm::ndarray::{Array1, Array2, s};
use dgcm::{Given, Options, estimate_responses, independence_test, stability_test};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let statistic = arguments.next().unwrap_or_else(|| "cusum".into());
    let seed = arguments.next().as_deref().unwrap_or("0").parse()?;
    let length: Option<usize> = arguments.next().as_deref().map(str::parse).transpose()?;

    let text = std::io::read_to_string(std::io::stdin())?;
    let values: Vec<f64> = text.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    let rows = text.lines().count().max(1);
    let data = Array2::from_shape_vec((rows, (values.len() / rows).max(2)), values)?;
    let [x, y, z] = [0..1, 1..2, 2..data.ncols()].map(|columns| data.slice(s![.., columns]));

    let options = Options { seed, ..Options::default() };
    let units = length.map(|length| Array1::from_shape_fn(rows, |row| row / length.max(1)));
    let given = Given { entity: units.as_ref().map(|units| units.view()), ..z.into() };
    if statistic == "effects" {
        let [x, y] = [0, 1].map(|column| data.column(column));
        let report = stability_test(x, y, given.clone(), None, &options)?;
        let (slope, pvalue) = (report.effect.slope, report.stability.pvalue);
        let later = estimate_responses(x, y, given, &[2], &options)?[0];
        println!("{} {} {pvalue} {} {}", slope.low, slope.high, later.low, later.high);
        return Ok(());
    }
    let options = Options { statistic: statistic.parse()?, ..options };
    let outcome = independence_test(x, y, given, &options)?.outcome;
    let effect = outcome.pairs[0].effect;
    println!("{} {} {} {}", outcome.statistic, outcome.pvalue, effect.low, effect.high);
    Ok(())
}
