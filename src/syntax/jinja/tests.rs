use super::*;

fn source(text: &str) -> String {
    Template::parse(text).unwrap().source()
}

#[test]
fn valid_source_is_kept_as_written() {
    for text in [
        "a {b} {{ x['}}'] | default({'a': {'b': \"\\\"\"}}) }}",
        "{% for k, v in x.items() %}\n{{ k }}\n{% else %}{% endfor %}\n",
        "{% if a %}{% elif b %}{% else %}{% endif %}",
        "{% set a = 1 %}{% set b %}x{% endset %}",
        "{% raw %}{{.Names}} ${#a[@]}{% endraw %}",
        "a \r\n{#- {{ -#}\r\n b",
    ] {
        assert_eq!(source(text), text);
    }
}

#[test]
fn what_only_jinja2_knows_passes() {
    for text in [
        "{{ 1, 2 }}{{ a[1, 2] }}{{ +1 }}{{ größe }}",
        r"{{ '\d \N{BULLET}' }}",
        "{{ 1000000000000000000000000000000000000000000 }}",
        "{% if a: %}{% print a %}{% do a %}{% endif %}",
        "{% for a in 1, 2 %}{% endfor %}",
        "{% for in in a %}{{ 1. real }}{{ a[] }}{% endfor %}",
    ] {
        assert_eq!(source(text), text);
    }
}

#[test]
fn errors_give_the_line_and_the_fault() {
    for (text, line, fault) in [
        ("\n{{.Names}}", 2, Fault::Expression),
        ("{{ }}", 1, Fault::Expression),
        ("{{ $labels.a }}", 1, Fault::Expression),
        ("{{ a) }}", 1, Fault::Expression),
        ("{% for a %}{% endfor %}", 1, Fault::Expression),
        ("{{ a", 1, Fault::Missing("}}")),
        ("{{ 'a }}", 1, Fault::OpenString),
        ("${#array[@]}", 1, Fault::Missing("#}")),
        ("{% raw %}", 1, Fault::Missing("endraw")),
        ("\n{% if a %}\n\n", 2, Fault::Missing("endif")),
        ("{% if a %}\n{% endfor %}", 2, Fault::StrayStatement),
        ("{% if a %}{% else %}{% else %}{% endif %}", 1, Fault::StrayStatement),
        ("{% break %}", 1, Fault::UnknownStatement),
    ] {
        assert_eq!(Template::parse(text).err(), Some(Error { line, fault }), "{text}");
    }
}

#[test]
fn only_wanted_expressions_stay_live() {
    let template = Template::parse_only("{{ a }} {% {{{ b }}\r", |start| start.starts_with('b'));
    let expected = r#"{{ "{{" }} a }} {{ "{" }}% {{ "{" }}{{ b }}{{ "\r" }}"#;
    assert_eq!(template.unwrap().source(), expected);
}

#[test]
fn long_and_deep_code_does_not_exhaust_the_stack() {
    for count in [12, 60, 120, 250, 100_000] {
        for (before, after) in [("(", ")"), ("-", ""), ("not ", ""), ("", ".a"), ("", "+1")] {
            let text = format!("{{{{ {}a{} }}}}", before.repeat(count), after.repeat(count));
            let fault = Template::parse(&text).err().map(|error| error.fault);
            let expected = (before == "(" && count > grammar::DEEPEST).then_some(Fault::TooDeep);
            assert_eq!(fault, expected, "{before}a{after} {count} times");
        }
    }
}

#[test]
fn blocks_nest_up_to_a_limit() {
    let nested = |depth| "{% with %}".repeat(depth) + &"{% endwith %}".repeat(depth);
    assert!(Template::parse(&nested(grammar::DEEPEST)).is_ok());
    let error = Error { line: 1, fault: Fault::TooDeep };
    assert_eq!(Template::parse(&nested(grammar::DEEPEST + 1)).err(), Some(error));
}
