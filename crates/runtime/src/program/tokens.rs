//! The words of C++ source, as far as they show without a compiler.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Words, quoted literals and punctuation, without comments.
pub(crate) fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            text = text.trim_start();
            let skipped = [("//", "\n"), ("/*", "*/")];
            let after = skipped.into_iter().find_map(|(start, end)| {
                Some(text.strip_prefix(start)?.split_once(end).map_or("", |(_, after)| after))
            });
            let Some(after) = after else { break };
            text = after;
        }
        let word = || text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
        let length = quoted(text.as_bytes()).unwrap_or_else(word);
        let token;
        (token, text) = text.split_at(length.max(text.chars().next()?.len_utf8()));
        Some(token)
    })
}

/// The length of the string or character at the start, if there is one.
fn quoted(text: &[u8]) -> Option<usize> {
    match text {
        [b'\'', b'\\', _, b'\'', ..] => Some(4),
        [b'\'', _, b'\'', ..] => Some(3),
        [b'"', ..] => {
            let mut place = 1;
            while !matches!(text.get(place), None | Some(b'"' | b'\n')) {
                place += if text[place] == b'\\' { 2 } else { 1 };
            }
            Some(text.len().min(place + 1))
        }
        _ => None,
    }
}

/// Where a token of `text` lies in it.
pub(crate) fn span(text: &str, token: &str) -> Range<usize> {
    let start = token.as_ptr() as usize - text.as_ptr() as usize;
    start..start + token.len()
}

pub(crate) fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// What follows the bracket that closes the one at the start.
pub(crate) fn after_group<'a, 'b>(words: &'b [&'a str]) -> &'b [&'a str] {
    let mut depth = 0;
    let closes = |word: &&str| {
        depth += i32::from(matches!(*word, "(" | "[" | "{")) - i32::from(matches!(*word, ")" | "]" | "}"));
        depth == 0
    };
    words.iter().position(closes).map_or(&[], |last| &words[last + 1..])
}

/// Words whose brackets hold neither parameters nor an initial value.
const ATTRIBUTES: &str = "__attribute__ __align__ alignas __launch_bounds__ __maxnreg__ __cluster_dims__ \
    __block_size__ decltype noexcept";

/// The code without its attributes, which may hold any expression.
pub(crate) fn without_attributes<'a>(mut code: &[&'a str]) -> Vec<&'a str> {
    let mut kept = vec![];
    loop {
        code = match code {
            [] => return kept,
            ["[", "[", ..] => after_group(code),
            [word, "(", ..] if ATTRIBUTES.split(' ').any(|known| known == *word) => after_group(&code[1..]),
            [word, rest @ ..] => {
                kept.push(*word);
                rest
            }
        };
    }
}

/// These keywords, and the macros that stand for them.
pub(crate) fn with_macros<'a>(
    keywords: &[&'a str],
    directives: impl Iterator<Item = &'a Vec<&'a str>>,
) -> BTreeSet<&'a str> {
    let mut users: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for directive in directives {
        if let ["#", "define", name, body @ ..] = &directive[..] {
            body.iter().for_each(|word| users.entry(word).or_default().push(name));
        }
    }
    let mut found = BTreeSet::new();
    let mut pending = keywords.to_vec();
    while let Some(word) = pending.pop() {
        found.insert(word);
        pending.extend(users.remove(word).unwrap_or_default());
    }
    found
}

/// The tokens of the code, and those of each of the preprocessor's directives.
pub(crate) fn code_and_directives(text: &str) -> (Vec<&str>, Vec<Vec<&str>>) {
    let mut code = vec![];
    let mut directives: Vec<Vec<&str>> = vec![];
    let mut is_directive = false;
    let mut previous = &text[..0];
    for token in tokens(text) {
        let starts_line =
            previous.is_empty() || text[span(text, previous).end..span(text, token).start].contains('\n');
        if starts_line && previous != "\\" {
            is_directive = token == "#";
            directives.extend(is_directive.then(Vec::new));
        }
        directives.last_mut().filter(|_| is_directive).unwrap_or(&mut code).push(token);
        previous = token;
    }
    (code, directives)
}
