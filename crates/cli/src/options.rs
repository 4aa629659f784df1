//! The library's options as arguments, with the library's names, help and defaults.

use clap::builder::{BoolValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use houghly::registry::{Kind, Options, Setting, Span, Value};

/// An argument for each option, except where the command already has one of that name.
pub struct OptionArgs<O>(pub O);

impl<O: Options> Args for OptionArgs<O> {
    fn augment_args(command: Command) -> Command {
        O::defaults().into_iter().fold(command, |command, setting| {
            let is_taken = command.get_arguments().any(|taken| taken.get_id() == setting.name);
            if is_taken { command } else { command.arg(argument(setting)) }
        })
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<O: Options> FromArgMatches for OptionArgs<O> {
    fn from_arg_matches(given: &ArgMatches) -> Result<Self, clap::Error> {
        let mut options = Self(O::default());
        options.update_from_arg_matches(given).map(|()| options)
    }

    fn update_from_arg_matches(&mut self, given: &ArgMatches) -> Result<(), clap::Error> {
        // The command's own argument of the same name has another type.
        self.0.edit(&mut |setting| given.try_get_one(setting.name).ok()?.copied());
        Ok(())
    }
}

fn argument(Setting { name, help, group, kind, value: default }: Setting) -> Arg {
    let argument = Arg::new(name)
        .long(name.replace('_', "-"))
        .help(help.replace('\n', "").trim().trim_end_matches('.').to_owned())
        .help_heading(group.map_or_else(|| "Search".into(), |group| group[..1].to_uppercase() + &group[1..]));
    let argument = match kind {
        Kind::Flag => {
            let flag = argument.value_parser(BoolValueParser::new().map(Value::Flag));
            if default == Some(Value::Flag(false)) {
                return flag.action(ArgAction::SetTrue);
            }
            flag.value_name("BOOL")
        }
        Kind::Count { max } => argument
            .value_name("N")
            .allow_negative_numbers(true)
            .value_parser(value_parser!(u64).range(..=max).map(Value::Count)),
        Kind::Number => argument.value_name("NUMBER").allow_negative_numbers(true).value_parser(|text: &str| {
            text.parse().map(Value::Number).map_err(|_| "expected a number with no unit, such as 0.5")
        }),
        Kind::Range => argument.value_name("A:B").allow_hyphen_values(true).value_parser(span.map(Value::Span)),
        Kind::Vector => {
            argument.value_name("X,Y,Z").allow_hyphen_values(true).value_parser(numbers::<3>.map(Value::Vector))
        }
        Kind::Choice(names) => {
            let named = move |text: String| names.iter().find(|name| name.eq_ignore_ascii_case(&text));
            let choice = move |text| Value::Choice(named(text).expect("clap has checked the name"));
            argument.value_name("NAME").ignore_case(true).value_parser(PossibleValuesParser::new(names).map(choice))
        }
    };
    argument.default_values(default.map(spelled))
}

fn spelled(value: Value) -> String {
    match value {
        Value::Flag(flag) => flag.to_string(),
        Value::Count(count) => count.to_string(),
        Value::Number(number) => number.to_string(),
        Value::Range((from, to)) => format!("{from}:{to}"),
        Value::Span(_) => unreachable!("a default is a whole range"),
        Value::Vector([x, y, z]) => format!("{x},{y},{z}"),
        Value::Choice(name) => name.into(),
    }
}

fn span(text: &str) -> Result<Span, &'static str> {
    let end = |text: &str| (!text.is_empty()).then(|| text.parse()).transpose();
    let span = match text.split_once(':') {
        Some((first, last)) => end(first).and_then(|first| Ok(Span::Ends(first, end(last)?))),
        None => text.parse().map(Span::One),
    };
    span.map_err(|_| "expected two numbers with a colon between them, such as 80:100; or 80:, :100 or 90")
}

pub fn list(text: &str) -> Option<Vec<f64>> {
    text.split(',').map(|number| number.trim().parse().ok()).collect()
}

pub fn numbers<const COUNT: usize>(text: &str) -> Result<[f64; COUNT], String> {
    let numbers = list(text).and_then(|numbers| numbers.try_into().ok());
    numbers.ok_or_else(|| format!("expected {COUNT} numbers with commas between them"))
}
