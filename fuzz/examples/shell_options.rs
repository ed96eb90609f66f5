//! The options that define a problem, one a line, through `shell count`: the nucleus, J and M, bounds, the names of
//! orbits and of built-in interactions.
#![cfg_attr(feature = "libfuzzer", no_main)]

deuteron_fuzz::target!(seeds, check);

/// The first character of a line chooses one.
const OPTIONS: [&str; 9] =
    ["m", "j", "parity", "hw", "occupy", "beta-cm", "mass-scaling", "core", "interaction"];

fn seeds() -> Vec<Vec<u8>> {
    let lines = [
        "Si28\n0-2\n2+\n41,4=6:12\n4n:0d3/2=0:1",
        "27-al\n15/2\n30:2\n510\n618,-0.3\n8qq",
        "Ni60\n12.0\n2negative\n4g9/2=1\n6none\n8PAIRING",
        "o_18\n7O16\n78,8",
    ];
    lines.map(Vec::from).into()
}

fn check(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let (nucleus, lines) = text.split_once('\n').unwrap_or((&text, ""));
    let options = lines.lines().filter_map(|line| {
        let (option, value) = (*OPTIONS.get(line.get(..1)?.parse::<usize>().ok()?)?, &line[1..]);
        // With a slash, the interaction could be any file of this machine.
        (option != "interaction" || !value.contains('/')).then(|| format!("--{option}={value}"))
    });
    let words = ["deuteron", "shell", "count"].map(String::from).into_iter().chain(options);
    assert!(matches!(deuteron::main(words.chain(["--".into(), nucleus.into()]).map(Into::into)), 0 | 2));
}
