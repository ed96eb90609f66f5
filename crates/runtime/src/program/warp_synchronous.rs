//! Finds warp-synchronous code, in which a lane reads what another has written to `volatile` memory, with no barrier
//! between them. It needs the lanes of a warp to move together, and on the host each runs alone to its next barrier.

use std::collections::BTreeSet;

use super::tokens::{after_group, code_and_directives, is_name, with_macros};

/// What a thread's place in its warp is computed from.
const LANE_NUMBERS: [&str; 4] = ["threadIdx", "hipThreadIdx_x", "lane32", "__lane_id"];

/// An array and its index.
type Element<'a> = (&'a str, String);

enum Step<'a> {
    Read(Element<'a>),
    /// To an element that depends on the lane.
    Write(Element<'a>),
    Barrier,
}

/// The first element that is read so, and one that was written before it.
pub(crate) fn first_exchange(source: &str) -> Option<[String; 2]> {
    if !(source.contains("volatile") && source.contains("__shared__")) {
        return None;
    }
    let (code, directives) = code_and_directives(source);
    let macros = Vec::from_iter(directives.iter().filter_map(|words| words.strip_prefix(&["#", "define"])));
    let mut names = Names { arrays: BTreeSet::new(), of_lane: with_macros(&LANE_NUMBERS, directives.iter()) };
    for words in macros.iter().copied().chain([&code[..]]) {
        words.split(|word| matches!(*word, ";" | "{" | "}")).for_each(|statement| names.learn(statement));
    }

    let kernels = with_macros(&["__global__"], directives.iter());
    let functions = with_macros(&["__device__"], directives.iter());
    let in_code = (0..code.len()).find_map(|start| {
        let steps = || names.steps(first_statement(&code[start..]));
        match code[start] {
            "for" | "while" | "do" => exchange(&steps(), 2),
            word if kernels.contains(word) => exchange(&steps(), 1),
            word if functions.contains(word) => exchange_in_calls(&steps()),
            _ => None,
        }
    });
    in_code.or_else(|| macros.iter().find_map(|words| exchange_in_calls(&names.steps(words))))
}

/// A function or a macro without a barrier is taken to be called twice in a row.
fn exchange_in_calls(steps: &[Step<'_>]) -> Option<[String; 2]> {
    exchange(steps, if steps.iter().any(|step| matches!(step, Step::Barrier)) { 1 } else { 2 })
}

/// A lane may read what it has written itself. It may also read element 0, since the first lane runs first.
fn exchange(steps: &[Step<'_>], repeats: usize) -> Option<[String; 2]> {
    let mut written = BTreeSet::new();
    for step in std::iter::repeat_n(steps, repeats).flatten() {
        match step {
            Step::Barrier => written.clear(),
            Step::Write(element) => drop(written.insert(element)),
            Step::Read(read) if read.1 == "[0]" || written.contains(read) => {}
            Step::Read(read) => {
                if let Some(write) = written.iter().find(|write| write.0 == read.0) {
                    return Some([read, write].map(|(array, index)| format!("{array}{index}")));
                }
            }
        }
    }
    None
}

/// Up to a semicolon outside all brackets, or to the end of the first block.
fn first_statement<'a>(words: &'a [&'a str]) -> &'a [&'a str] {
    let mut rest = words;
    while let [word, after @ ..] = rest {
        rest = if matches!(*word, "(" | "[" | "{") { after_group(rest) } else { after };
        if matches!(*word, ";" | "{" | "}") {
            break;
        }
    }
    &words[..words.len() - rest.len()]
}

struct Names<'a> {
    /// Shared arrays and pointers that are declared `volatile`, or cast so.
    arrays: BTreeSet<&'a str>,
    /// Variables that may differ from lane to lane.
    of_lane: BTreeSet<&'a str>,
}

impl<'a> Names<'a> {
    fn learn(&mut self, statement: &[&'a str]) {
        for after in statement.split(|word| *word == "volatile").skip(1) {
            let end = after.iter().position(|word| matches!(*word, "[" | "=" | "," | "(" | ")"));
            let name = match after.split_at(end.unwrap_or(after.len())) {
                ([.., "*"], [")", name, ..]) | ([.., "*", ">"], ["(", name, ..]) => name,
                (kind @ [.., name], _) if kind.contains(&"*") || statement.contains(&"__shared__") => name,
                _ => continue,
            };
            self.arrays.extend(Some(*name).filter(|name| is_name(name)));
        }
        // A function that takes such an array is told its lane by a parameter.
        let is_function = statement.contains(&"volatile") && statement.contains(&"__device__");
        for (place, pair) in statement.windows(2).enumerate().filter(|(_, pair)| is_name(pair[0])) {
            let value = statement[place + 2..].split(|word| *word == ",").next().unwrap_or_default();
            let is_of_lane = match pair[1] {
                "=" => value.first() != Some(&"=") && self.depends_on_lane(value),
                "," | ")" => is_function && !self.arrays.contains(pair[0]),
                _ => false,
            };
            self.of_lane.extend(is_of_lane.then_some(pair[0]));
        }
    }

    fn depends_on_lane(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.of_lane.contains(word))
    }

    /// A statement's writes come after its reads.
    fn steps(&self, words: &[&'a str]) -> Vec<Step<'a>> {
        let mut steps = vec![];
        for statement in words.split(|word| matches!(*word, ";" | "{" | "}")) {
            let mut writes = vec![];
            for (place, &word) in statement.iter().enumerate() {
                if is_barrier(word) {
                    steps.push(Step::Barrier);
                }
                let Some((index, rest)) = self.access(statement, place) else { continue };
                if !assigns(rest) {
                    steps.push(Step::Read((word, index.concat())));
                } else if self.of_lane.contains(word) || self.depends_on_lane(index) {
                    writes.push(Step::Write((word, index.concat())));
                }
            }
            steps.append(&mut writes);
        }
        steps
    }

    /// If an element of one of the arrays is named at this place: its index, and the words after it.
    fn access<'b>(&self, statement: &'b [&'a str], place: usize) -> Option<(&'b [&'a str], &'b [&'a str])> {
        let (before, [name, after @ ..]) = statement.split_at(place) else { return None };
        let follows_type =
            before.last().is_some_and(|word| is_name(word) && !matches!(*word, "else" | "return"));
        if !self.arrays.contains(name) || follows_type {
            return None;
        }
        // The bracket that ends a cast.
        let indexed = after.strip_prefix(&[")"]).unwrap_or(after);
        let mut rest = indexed;
        while rest.first() == Some(&"[") {
            rest = after_group(rest);
        }
        match (before, &indexed[..indexed.len() - rest.len()]) {
            (["*"] | [.., "=" | ")", "*"], []) => Some((&["[", "0", "]"], after)),
            (_, []) => None,
            (_, index) => Some((index, rest)),
        }
    }
}

/// Collectives count too: on the host the lanes wait for each other there.
fn is_barrier(word: &str) -> bool {
    let word = word.to_lowercase();
    ["sync", "barrier", "shfl", "shuffle", "ballot"].iter().any(|part| word.contains(part))
}

fn assigns(rest: &[&str]) -> bool {
    match rest {
        ["=", "=", ..] => false,
        _ => matches!(rest, ["=", ..] | ["+" | "-" | "*" | "/" | "&" | "|" | "^", "=", ..]),
    }
}

#[cfg(test)]
mod tests {
    fn read_in(before: &str, body: &str) -> Option<String> {
        let source = format!(
            "{before}
             __global__ void k(int* out, int x) {{
               __shared__ int own[64];
               volatile int* v = own;
               const int i = 2 * blockIdx.x, t = threadIdx.x, lane = t % 32;
               {body}
             }}"
        );
        super::first_exchange(&source).map(|[read, _]| read)
    }

    #[test]
    fn an_exchange_is_found_however_it_is_written() {
        for (before, body, read) in [
            ("", "for (int h = 16; h; h /= 2) v[t] += v[t + h];", "v[t+h]"),
            ("", "for (int h = 16; h; h /= 2) { const int y = v[t + h]; v[t] += y; }", "v[t+h]"),
            ("", "do { x = v[t + h]; __syncwarp(); v[t] += x; } while (h /= 2);", "v[t+h]"),
            ("", "v[lane] = x; x += v[lane ^ 16];", "v[lane^16]"),
            (
                "",
                "__syncthreads(); v[t] = x = x + v[t + 2]; v[t] = x = x + v[t + 1]; __syncthreads();",
                "v[t+1]",
            ),
            ("", "v[t] = x; if (t == 0) *out = v[31];", "v[31]"),
            ("", "volatile int* p = own + t; *p += p[2]; *p += p[1];", "p[1]"),
            ("", "((volatile int*)own)[t] = x; x = static_cast<volatile int*>(own)[t + 1];", "own[t+1]"),
            ("", "__shared__ volatile int w[4][32]; w[i][t] = x; x = w[i][t + 1];", "w[i][t+1]"),
            ("__device__ void step(volatile int* s, int n, int h) { s[n] += s[n + h]; }", "", "s[n+h]"),
            ("#define STEP(h) { int y = v[t + h]; v[t] += y; }", "STEP(2) STEP(1)", "v[t+h]"),
        ] {
            assert_eq!(read_in(before, body).as_deref(), Some(read), "{before} {body}");
        }
    }

    #[test]
    fn ordered_uses_are_let_be() {
        for body in [
            "for (int h = 16; h; h /= 2) { if (t < h) v[t] += v[t + h]; __syncthreads(); }",
            "for (int h = 16; h; h /= 2) { x = v[t + h]; __syncwarp(); v[t] += x; __syncwarp(); }",
            "v[t] = x; v[t + 32] = v[t]; *out = v[t + 32] + v[0];",
            "if (t == 0) for (int n = 1; n < 64; n++) v[n] += v[n - 1];",
            "v[t] = x; { __shared__ volatile int v[8]; }",
        ] {
            assert_eq!(read_in("", body), None, "{body}");
        }
    }
}
