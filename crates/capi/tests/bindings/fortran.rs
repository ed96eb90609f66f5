//! The C header as a Fortran module of constants, types and interfaces.

use std::fmt::Write;

/// A field, a parameter or a function, as C declares it.
struct Declared<'a> {
    base: &'a str,
    is_const: bool,
    is_pointer: bool,
    name: &'a str,
    extent: Option<&'a str>,
}

impl<'a> Declared<'a> {
    fn new(text: &'a str) -> Self {
        let (head, extent) =
            text.split_once('[').map_or((text, None), |(head, rest)| (head, rest.split(']').next()));
        let words = head.split([' ', '*', '\n']).filter(|word| !matches!(*word, "" | "const" | "struct"));
        let [base, name] = Vec::from_iter(words)[..] else { panic!("cannot read `{text}`") };
        Self { base, is_const: head.contains("const "), is_pointer: head.contains('*'), name, extent }
    }

    /// The type of a value, and its zero.
    fn value(&self, structs: &[&str]) -> (String, String) {
        let (kind, zero) = match self.base {
            "int32_t" | "deuteron_status" => ("integer(c_int32_t)", "0"),
            "double" => ("real(c_double)", "0"),
            "bool" => ("logical(c_bool)", ".false."),
            "deuteron_text" => ("type(c_ptr)", "c_null_ptr"),
            "deuteron_progress" | "deuteron_preconditioner" => ("type(c_funptr)", "c_null_funptr"),
            name if structs.contains(&name) => return (format!("type({name})"), format!("{name}()")),
            name => {
                assert!(name == "int64_t" || name.starts_with("deuteron_"), "no Fortran type for {name}");
                ("integer(c_int64_t)", "0")
            }
        };
        (kind.to_owned(), zero.to_owned())
    }
}

fn field(text: &str, structs: &[&str]) -> String {
    if let Some((_, rest)) = text.split_once("(*") {
        return format!("type(c_funptr) :: {} = c_null_funptr", rest.split(')').next().unwrap());
    }
    let field = Declared::new(text);
    let (kind, zero) = if field.is_pointer {
        ("type(c_ptr)".to_owned(), "c_null_ptr".to_owned())
    } else {
        field.value(structs)
    };
    format!(
        "{kind} :: {}{} = {zero}",
        field.name,
        field.extent.map(|extent| format!("({extent})")).unwrap_or_default()
    )
}

/// A pointer that a count follows is to an array, and any other may be left out for null.
fn parameter(own: &Declared<'_>, next: Option<&Declared<'_>>, structs: &[&str]) -> String {
    let name = own.name;
    match (own.base, own.is_pointer) {
        ("deuteron_text", false) => format!("character(kind=c_char), intent(in), optional :: {name}(*)"),
        ("void" | "deuteron_scorer", true) => format!("type(c_ptr), value :: {name}"),
        (_, false) => format!("{}, value :: {name}", own.value(structs).0),
        _ if next.is_some_and(|next| next.name.ends_with("_count")) => {
            format!("{}, intent(in) :: {name}(*)", own.value(structs).0)
        }
        _ => format!(
            "{}, intent({}), optional :: {name}",
            own.value(structs).0,
            if own.is_const { "in" } else { "inout" }
        ),
    }
}

fn interface(text: &str, structs: &[&str]) -> String {
    let (head, list) = text.split_once('(').unwrap();
    let function = Declared::new(head);
    let parameters = Vec::from_iter(
        list.trim_end_matches(')').split(',').filter(|text| *text != "void").map(Declared::new),
    );
    let names = Vec::from_iter(parameters.iter().map(|parameter| parameter.name)).join(", ");
    let result = if function.is_pointer { "type(c_ptr)".to_owned() } else { function.value(structs).0 };
    let mut lines = format!("    function {}({names}) bind(C)\n      import\n", function.name);
    for (index, own) in parameters.iter().enumerate() {
        writeln!(lines, "      {}", parameter(own, parameters.get(index + 1), structs)).unwrap();
    }
    lines + &format!("      {result} :: {}\n    end function\n", function.name)
}

pub fn module(header: &str) -> String {
    let code = Vec::from_iter(
        header.split_once("*/").unwrap().1.lines().filter(|line| !line.trim().starts_with("//")),
    );
    let mut text = "! deuteron.h in Fortran, generated from the library's source.\n\
        module deuteron_c\n  use, intrinsic :: iso_c_binding\n  implicit none\n\n"
        .to_owned();
    for (name, value) in code.iter().filter_map(|line| line.strip_prefix("#define ")?.split_once(' ')) {
        writeln!(text, "  integer(c_int32_t), parameter :: {name} = {value}").unwrap();
    }
    let code = Vec::from_iter(code.into_iter().filter(|line| !line.starts_with('#'))).join("\n");
    let (types, functions) = code.split_once("extern \"C\" {").unwrap();

    let mut structs = vec![];
    for definition in types.split("typedef struct ").skip(1) {
        let (name, rest) = definition.split_once(" {").unwrap();
        writeln!(text, "\n  type, bind(C) :: {name}").unwrap();
        for declared in rest.split('}').next().unwrap().split(';').filter(|text| !text.trim().is_empty()) {
            writeln!(text, "    {}", field(declared, &structs)).unwrap();
        }
        text += "  end type\n";
        structs.push(name);
    }
    let interfaces =
        functions.split(';').filter(|text| text.contains('(')).map(|text| interface(text, &structs));
    text + "\n  interface\n" + &Vec::from_iter(interfaces).join("\n") + "  end interface\nend module\n"
}
