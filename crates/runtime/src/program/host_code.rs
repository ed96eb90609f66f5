//! Leaves out the host's half of a `.cu` file that also launches its kernels, as nvcc does when it compiles for a GPU.

use std::collections::{BTreeMap, BTreeSet};

use super::standard;
use super::tokens::{code_and_directives, is_name, span, tokens, with_macros};

const FOR_DEVICE: [&str; 5] = ["__global__", "__device__", "__constant__", "__shared__", "__managed__"];
/// Words that show a constant or an alias to be the host's.
const OF_HOST: &str =
    "vector string map chrono cout cerr cin endl ostream ifstream ofstream mt19937 FILE timeval timespec";

/// If any of the files has host code, blanks that in all of them. Lines keep their numbers.
pub(crate) fn remove(mut files: Vec<&mut String>, kernels: &[String], is_found: impl Fn(&str) -> bool) {
    let parsed: Vec<_> = files.iter().map(|text| code_and_directives(text)).collect();
    if !parsed.iter().any(|(code, _)| runs_on_host(code)) {
        return;
    }
    let directives = || parsed.iter().flat_map(|(_, directives)| directives);
    let marks = with_macros(&FOR_DEVICE, directives());
    let is_marked = |words: &[&str]| words.iter().any(|word| marks.contains(word));
    let all = || parsed.iter().flat_map(|(code, _)| declarations(code));

    let own_types = BTreeSet::from_iter(all().filter(|words| defines_type(words)).flat_map(names));
    let is_shared = |words: &[&str]| is_shared(words, &own_types);

    // What the device's code names, directly or through macros, types and constants.
    let mut bodies: BTreeMap<&str, Vec<&[&str]>> = BTreeMap::new();
    for directive in directives() {
        if let ["#", "define", name, body @ ..] = &directive[..] {
            bodies.entry(name).or_default().push(body);
        }
    }
    for words in all().filter(|words| is_shared(words)) {
        names(words).into_iter().for_each(|name| bodies.entry(name).or_default().push(words));
    }
    let mut used = BTreeSet::new();
    let mut pending = Vec::from_iter(all().filter(|words| is_marked(words)).flatten().copied());
    pending.extend(kernels.iter().flat_map(|name| tokens(name)));
    while let Some(word) = pending.pop() {
        used.insert(word);
        pending.extend(bodies.remove(word).into_iter().flatten().flatten());
    }
    let is_kept = |words: &[&str]| match words {
        ["using", "namespace", "std", ":", ..] => false,
        ["using", "namespace", ..] => true,
        _ => {
            is_marked(words)
                || is_shared(words)
                    && names(words).iter().any(|name| used.contains(name) || *name == "operator")
        }
    };
    let blank = |(text, (code, directives)): (&&mut String, &(Vec<&str>, Vec<Vec<&str>>))| {
        let is_hosts_header = |directive: &&Vec<&str>| match &directive[..] {
            ["#", "include", "<", name @ .., ">"] => {
                !is_found(&name.concat()) && !standard::is_vendors(&name.concat())
            }
            _ => false,
        };
        let headers = directives.iter().filter(is_hosts_header).map(Vec::as_slice);
        let mut bytes = text.as_bytes().to_vec();
        for token in declarations(code).filter(|words| !is_kept(words)).chain(headers).flatten() {
            bytes[span(text, token)].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        }
        String::from_utf8_lossy(&bytes).into_owned()
    };
    let blanked: Vec<String> = files.iter().zip(&parsed).map(blank).collect();
    files.iter_mut().zip(blanked).for_each(|(file, text)| **file = text);
}

/// What a declaration may declare, and sometimes more: the words outside brackets that a declarator can end with.
fn names<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let is_enum = words.contains(&"enum");
    let mut depth = 0;
    let mut names = vec![];
    for (place, &word) in words.iter().enumerate() {
        let next = words.get(place + 1).copied().unwrap_or(";");
        let ends = matches!(next, "=" | "(" | "[" | "{" | ";" | "," | "<" | "}" | "final");
        let is_outer = depth == 0 && (ends || next == ":" && words.get(place + 2) != Some(&":"));
        let is_inner = is_enum && ends || next == ")" && words[place.saturating_sub(1)] == "*";
        if is_name(word)
            && (is_outer || is_inner || word == "operator" && depth == 0)
            && !matches!(word, "template" | "struct")
        {
            names.push(word);
        }
        depth += i32::from(matches!(word, "(" | "[" | "{")) - i32::from(matches!(word, ")" | "]" | "}"));
    }
    // What follows a lone `=` is a value.
    let value =
        words.iter().position(|word| *word == "=").filter(|_| !words.contains(&",") && !words.contains(&"{"));
    names.retain(|name| value.is_none_or(|start| words[..start].contains(name)));
    names
}

fn runs_on_host(code: &[&str]) -> bool {
    code.windows(4).any(|words| match words {
        [before, "<", "<", "<"] => *before != "operator",
        ["int", "main", "(", _] | ["cudaMalloc" | "hipMalloc" | "hipLaunchKernelGGL", "(", ..] => true,
        _ => false,
    })
}

/// Those at the scope of a namespace. A function ends with its body, and anything else with a semicolon.
fn declarations<'a>(mut code: &'a [&'a str]) -> impl Iterator<Item = &'a [&'a str]> {
    std::iter::from_fn(move || {
        loop {
            let opening =
                || code.iter().position(|word| matches!(*word, "{" | ";")).map_or(1, |place| place + 1);
            code = match code {
                ["namespace", ..] | ["inline", "namespace", ..] | ["extern", _, "{", ..] => {
                    &code[opening()..]
                }
                ["}" | ";", rest @ ..] => rest,
                [] => return None,
                _ => break,
            };
        }
        let mut depth = 0;
        let mut is_function = false;
        let ends = |place: &usize| {
            match code[*place] {
                "{" if depth == 0 => is_function = has_parameters(&code[..*place]),
                ";" => return depth == 0,
                _ => {}
            }
            depth += i32::from(code[*place] == "{") - i32::from(code[*place] == "}");
            depth <= 0 && is_function
        };
        let declaration;
        (declaration, code) = code.split_at((0..code.len()).find(ends).map_or(code.len(), |last| last + 1));
        Some(declaration)
    })
}

/// Whether these words, before a brace or a semicolon, are the head of a function.
fn has_parameters(head: &[&str]) -> bool {
    matches!(head, [.., ")"] | [.., ")", "const" | "noexcept"])
        || head.windows(3).any(|words| words == [")", "-", ">"])
}

fn head<'a>(words: &'a [&'a str]) -> &'a [&'a str] {
    words.split(|word| matches!(*word, "{" | ";" | "=")).next().unwrap_or_default()
}

/// Whether it is no function. `const int TWO(2);` is none.
fn is_variable(words: &[&str]) -> bool {
    let has_value =
        matches!(head(words), [.., number, ")"] if number.starts_with(|c: char| c.is_ascii_digit()));
    !has_parameters(head(words)) || has_value && !words.contains(&"{")
}

fn defines_type(words: &[&str]) -> bool {
    is_variable(words)
        && head(words).iter().any(|word| matches!(*word, "struct" | "class" | "union" | "enum"))
        && (words.contains(&"{") || head(words).len() == 2)
}

/// Whether the device could use it too: a type, an alias or a constant.
fn is_shared(words: &[&str], own_types: &BTreeSet<&str>) -> bool {
    let has = |among: &[&str]| head(words).iter().any(|word| among.contains(word));
    let is_type = defines_type(words);
    let is_hosts = |word: &&str| {
        let after_prefix = word.strip_prefix("cuda").or(word.strip_prefix("hip"));
        let is_api = after_prefix
            .is_some_and(|rest| rest.starts_with(char::is_uppercase) && !rest.ends_with("Complex"));
        is_api || !is_type && !own_types.contains(word) && OF_HOST.split(' ').any(|known| known == *word)
    };
    (is_type || has(&["constexpr", "typedef", "using"]) || is_variable(words) && has(&["const"]))
        && !words.iter().any(is_hosts)
}
