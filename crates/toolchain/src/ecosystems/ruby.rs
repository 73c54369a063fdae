//! Bundler, RSpec, minitest and test-unit.

use std::mem::take;

use crate::detect::Search;
use crate::ecosystem::{Ecosystem, Marks, Runner, Signs};
use crate::pattern::matches_path;
use crate::results::{Line, Reader, Roll, Summary, number_first, out_of};
use crate::{Made, Places, Status, TestSettings};

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    sources: &["rb"],
    is_interpreted: true,
    locks: &[(&["Gemfile.lock"], &["Gemfile"])],
    manifests: &["*.gemspec"],
    dependencies: |path, text| {
        let gem = |line: &str| {
            let mut parts = line.trim().strip_prefix("gem ")?.split(['"', '\'']).skip(1).step_by(2);
            Some((parts.next()?.into(), parts.next().unwrap_or_default().into()))
        };
        matches_path("Gemfile", path).then(|| text.lines().filter_map(gem).collect())
    },
    detect,
    folders: &[(Made::Packages, "bundle", "../../vendor/bundle/ruby")],
    places: Places {
        toolchains: &["$XDG_DATA_HOME/gem/ruby", "~/.rbenv", "~/.rvm", "~/.rubies", "~/.gem/ruby"],
        found_from_below: &["~/.ruby-version", "~/.rubocop.yml", "~/.rspec"],
        search_paths: &["GEM_PATH", "GEM_HOME", "RBENV_ROOT"],
        settings: &["~/.bundle/config", "~/.gemrc"],
        logins: &["~/.gem/credentials"],
        ..Places::NONE
    },
    test_files: &["*_spec.rb", "*.feature"],
    test_settings: &[
        (".rspec*", TestSettings::Whole),
        ("rakefile*", TestSettings::TasksOf("rake")),
    ],
    marks: Marks {
        declares: &["def test", "it '", "it \"", "test \""],
        asserts: &["assert", "refute", "expect(", ".should"],
        skips: &["xit ", "xdescribe", "exit 0", "exit(0)"],
    },
    lint_settings: &[(".rubocop.yml", &[])],
    linters: &["rubocop", "standardrb"],
    runners: &[Runner {
        name: "rspec",
        hurry: &["--fail-fast"],
        filters: &["-e", "--example"],
        groups: &["-t", "--tag"],
        valued: &["-I", "-r", "--require"],
        choose: |path| path.ends_with("_spec.rb").then(|| vec![path.to_owned()]),
        ..Runner::BLANK
    }],
    signs: Signs {
        absent: &["Don't know how to build task *"],
        not_loaded: &["An error occurred while loading *"],
        code_errors: &["* (LoadError)*", "* (NameError)*", "LoadError:", "NameError:"],
        lint: &["* inspected, * offense* detected*"],
        ..Signs::NONE
    },
    reader: Some(|| Box::<Ruby>::default()),
    ..Ecosystem::BLANK
};

fn detect(search: &mut Search) {
    if !search.has("Gemfile") {
        return;
    }
    // The system's folder of gems is read-only in the sandbox.
    search.found.env.push(("GEM_HOME".into(), "$HOME/.cache/gems".into()));
    search.install("bundle check || bundle install");
    if search.has_any(&[".rspec", "spec/spec_helper.rb"]) {
        search.check("bundle exec rspec");
    } else if search.has("Rakefile") {
        search.check("bundle exec rake test");
    }
    if search.has(".rubocop.yml") {
        search.check("bundle exec rubocop");
    }
}

#[derive(Default)]
struct Ruby {
    /// The last line was minitest's heading of a failure.
    is_below_heading: bool,
}

impl Reader for Ruby {
    fn read(&mut self, &Line { text, words, .. }: &Line, roll: &mut Roll) -> Option<Summary> {
        match *words {
            _ if take(&mut self.is_below_heading) && text.contains("#test_") => {
                roll.add(text.split(" [").next()?.trim_end_matches(':'), Status::Failed);
            }
            ["rspec", _, "#", ..] => roll.add(text.split_once(" # ")?.1, Status::Failed),
            [.., "s", "=", mark] if text.contains("#test_") => {
                let status = match mark {
                    "." => Status::Passed,
                    "S" => Status::Skipped,
                    _ => Status::Failed,
                };
                roll.add(text.rsplitn(3, " = ").last()?, status);
            }
            ["Failure:" | "Error:"] | [_, "Failure:" | "Error:"] => self.is_below_heading = true,
            // Elixir's ExUnit sums up in the same way.
            [
                count,
                "example" | "examples" | "runs" | "test" | "tests",
                _,
                "failure" | "failures" | "assertions",
                ..,
            ] => {
                return out_of(count, number_first(words));
            }
            _ => {}
        }
        None
    }
}
