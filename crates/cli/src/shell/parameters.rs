//! ħω, charges and g-factors: their options, and their fields in a document.

use clap::Args;
use deuteron_shell::{Analyzer, Multipole, OperatorParameters, Origin, ProblemBuilder};
use deuteron_support::with;

#[derive(Args)]
#[command(next_help_heading = "Moments and transitions")]
pub struct OperatorOptions {
    /// The oscillator energy of the radial functions, and of a no-core file that lacks the kinetic energy [default: the result's; else the file's, else 41 A^(-1/3)]
    #[arg(long, value_name = "MEV", allow_negative_numbers = true)]
    pub hbar_omega: Option<f64>,
    /// Effective charges [default: the result's; else the file's, else 1.5,0.5, or 1,0 with no core. E1 has N/A,-Z/A
    /// unless they are given with it]
    #[arg(long, value_name = "P,N", value_parser = per_species, allow_hyphen_values = true)]
    charges: Option<[f64; 2]>,
    /// Orbital g-factors [default: the result's; else the file's, else 1,0]
    #[arg(long, value_name = "P,N", value_parser = per_species, allow_hyphen_values = true)]
    gl: Option<[f64; 2]>,
    /// Spin g-factors [default: the result's; else the file's, else 5.585,-3.826]
    #[arg(long, value_name = "P,N", value_parser = per_species, allow_hyphen_values = true)]
    gs: Option<[f64; 2]>,
}

impl OperatorOptions {
    pub fn for_problem(&self, mut builder: ProblemBuilder) -> ProblemBuilder {
        builder = with(builder, self.hbar_omega, ProblemBuilder::hbar_omega);
        builder = with(builder, self.charges, ProblemBuilder::charges);
        builder = with(builder, self.gl, ProblemBuilder::gl);
        with(builder, self.gs, ProblemBuilder::gs)
    }

    pub fn for_analyzer(&self, mut analyzer: Analyzer) -> Analyzer {
        analyzer = with(analyzer, self.hbar_omega, Analyzer::hbar_omega);
        analyzer = with(analyzer, self.charges, Analyzer::charges);
        analyzer = with(analyzer, self.gl, Analyzer::gl);
        with(analyzer, self.gs, Analyzer::gs)
    }
}

fn per_species(text: &str) -> Result<[f64; 2], &'static str> {
    let numbers = text
        .split_once(',')
        .and_then(|(proton, neutron)| Some([proton.trim().parse().ok()?, neutron.trim().parse().ok()?]));
    numbers.ok_or("write the proton's and the neutron's, like 1.5,0.5")
}

/// The line that says what applied to these operators. Those of allowed β decay have no parameters.
pub fn describe(parameters: &OperatorParameters, operators: &[Multipole]) -> Option<String> {
    let has_own_charges = operators.contains(&Multipole::E1) && parameters.charges.origin != Origin::Option;
    let remark = if has_own_charges { "; E1 has the charges N/A,-Z/A" } else { "" };
    (!operators.iter().all(|operator| operator.is_allowed_beta())).then(|| format!("{parameters}{remark}"))
}
