//! What a program's source defines, as far as its words show without a compiler.

use std::collections::BTreeSet;

use super::tokens::{after_group, code_and_directives, is_name, tokens, with_macros, without_attributes};

/// Lets a caller that is asked for one kernel at a time load those that share variables together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outline {
    /// The source with its includes.
    pub source: String,
    /// The `__global__` functions that are not templates, with their namespaces.
    pub kernels: Vec<String>,
    /// Whether it has a variable that keeps its value from one launch to the next.
    pub has_variables: bool,
    /// Whether `source` is all that the compiler reads, besides the headers of a GPU's maker.
    pub is_whole: bool,
}

impl Outline {
    pub(crate) fn of(source: String, is_whole: bool) -> Self {
        let (words, directives) = code_and_directives(&source);
        let words = without_attributes(&words);
        let lasting = with_macros(&["__device__", "__managed__", "static"], directives.iter());
        let global = with_macros(&["__global__"], directives.iter());
        let macros = BTreeSet::from_iter(directives.iter().filter_map(|words| match words[..] {
            ["#", "define", name, "(", ..] => Some(name),
            _ => None,
        }));
        let mut kernels = Vec::new();
        let mut has_variables = false;
        // For each open brace, what it puts before a name.
        let mut scopes: Vec<String> = Vec::new();
        for statement in words.split_inclusive(|word| matches!(*word, ";" | "{" | "}")) {
            has_variables |= is_lasting_variable(statement, &lasting);
            if let Some(name) = kernel_name(statement, &global, &macros) {
                kernels.push(scopes.concat() + &name);
            }
            match statement {
                ["namespace", name @ .., "{"] if !name.is_empty() => scopes.push(name.concat() + "::"),
                [.., "{"] => scopes.push(String::new()),
                [.., "}"] => drop(scopes.pop()),
                _ => {}
            }
        }
        Self { kernels, has_variables, is_whole, source }
    }
}

/// Whether no directive is left that makes a compiler open a file.
pub(crate) fn is_whole(source: &str) -> bool {
    let mut previous = "";
    tokens(source).all(|word| {
        let is_directive = previous == "#" && matches!(word, "include" | "include_next" | "import" | "embed");
        previous = word;
        !is_directive && word != "__has_include"
    })
}

/// The last name that brackets follow, unless it is one of the `macros` that take arguments.
fn kernel_name(statement: &[&str], global: &BTreeSet<&str>, macros: &BTreeSet<&str>) -> Option<String> {
    let mut rest = statement.strip_suffix(&["{"])?;
    if !rest.iter().any(|word| global.contains(word) && !macros.contains(word)) || rest.contains(&"template")
    {
        return None;
    }
    let mut name = None;
    while let Some(open) = rest.iter().position(|word| *word == "(") {
        let mut before = &rest[..open];
        if before.last().is_some_and(|word| is_name(word) && !macros.contains(word)) {
            while let [outer @ .., ":", ":", _] = before {
                before = outer;
            }
            name = Some(rest[before.len().saturating_sub(1)..open].concat());
        }
        rest = after_group(&rest[open..]);
    }
    name
}

fn is_lasting_variable(statement: &[&str], keywords: &BTreeSet<&str>) -> bool {
    let declarator = statement.split(|word| matches!(*word, "=" | "[")).next().unwrap_or_default();
    let has = |word| declarator.contains(&word);
    // A number in the brackets is a value.
    let opens_parameters = |words: &[&str]| {
        words[1] == "(" && words[0] != "(" && !words[2].starts_with(|c: char| c.is_ascii_digit() || c == '-')
    };
    let is_function = has("operator") || declarator.windows(3).any(opens_parameters);
    let is_constant = has("constexpr") || has("__constant__") || (has("const") && !has("*"));
    declarator.iter().any(|word| keywords.contains(word))
        && !has("__shared__")
        && !is_function
        && !is_constant
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_are_named_with_their_namespaces() {
        let source = r#"
            __global__ void later(int);
            namespace a::b { struct S { int x; }; __global__ void __launch_bounds__(64) first() { if (1) {} } }
            template <int N> __global__ void instance() {}
            // __global__ void gone() {}
            extern "C" { __global__ void later(int) {} }"#;
        assert_eq!(Outline::of(source.into(), true).kernels, ["a::b::first", "later"]);
    }

    #[test]
    fn nothing_else_is_taken_for_a_name() {
        for (head, expected) in [
            ("__global__ void __launch_bounds__(1024 / sizeof(double), least(1, 2)) k(int)", "k"),
            ("__global__ void __launch_bounds__(int{64}) k(void (*f)(int)) noexcept(true)", "k"),
            ("[[gnu::aligned(64)]] __global__ __attribute__((amdgpu_waves_per_eu(1, 2))) void __k()", "__k"),
            ("__global__ void BOUNDS_FROM_AN_OPTION(sizeof(int)) k()", "k"),
            ("#define BOUNDS(n) __launch_bounds__(n)\n__global__ void k() BOUNDS(64)", "k"),
            ("#define KERNEL extern \"C\" __global__\nKERNEL void k()", "k"),
            ("__global__ auto a::b::k() -> void", "a::b::k"),
            ("#define NAMED(name) name##_f64\n__global__ void NAMED(k)(int)", ""),
        ] {
            assert_eq!(Outline::of(format!("{head} {{}}"), true).kernels.concat(), expected, "{head}");
        }
    }

    #[test]
    fn variables_are_told_from_functions_and_constants() {
        for (source, expected) in [
            ("__device__ int count;", true),
            ("__managed__ int count;", true),
            ("__device__ int count(0);", true),
            ("#define KEPT __device__\nKEPT __attribute__((aligned(16))) int count;", true),
            ("__device__ alignas(16) double sums[size(4)] = {};", true),
            ("__device__ __align__(sizeof(double)) int count;", true),
            ("__device__ decltype(f(x)) count;", true),
            ("__device__ const double* next = f();", true),
            ("__device__ int f() { static int calls = 0; }", true),
            ("#define INLINE __device__ inline\nstruct S { __device__ S& operator=(int); };", false),
            ("__device__ const double table[] = {1}; static constexpr int N = 2;", false),
            ("static __device__ int f(int x[2]) { static __shared__ int own[4]; }", false),
        ] {
            assert_eq!(Outline::of(source.into(), true).has_variables, expected, "{source}");
        }
    }
}
