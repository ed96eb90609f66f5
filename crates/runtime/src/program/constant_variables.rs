//! `__constant__` variables without values, which host code would fill with `cudaMemcpyToSymbol`.

use super::tokens::{code_and_directives, span, without_attributes};
use crate::Constants;

/// Blanks those that `constants` declares, which take their place. Returns the name of any other.
pub(crate) fn replace_unfilled(text: &mut String, constants: &Constants) -> Option<String> {
    if !text.contains("__constant__") {
        return None;
    }
    let (code, _) = code_and_directives(text);
    let is_declared =
        |name: &&str| constants.declarations.iter().any(|declaration| declaration.name == *name);
    let mut blanked = text.clone();
    let mut unfilled = None;
    for statement in code.split_inclusive(|word| matches!(*word, ";" | "{" | "}")) {
        let [words @ .., ";"] = statement else { continue };
        let words = without_attributes(words);
        if !words.contains(&"__constant__") || words.contains(&"=") {
            continue;
        }
        let names = words
            .split(|word| *word == ",")
            .filter_map(|part| part.split(|word| *word == "[").next()?.last());
        match names.copied().find(|name| *name != ")" && !is_declared(name)) {
            Some(name) => unfilled = unfilled.or(Some(name.to_owned())),
            None if words.ends_with(&[")"]) => {}
            None => statement
                .iter()
                .for_each(|word| blanked.replace_range(span(text, word), &" ".repeat(word.len()))),
        }
    }
    *text = blanked;
    unfilled
}
